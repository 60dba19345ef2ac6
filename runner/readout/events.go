package readout

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Survival says how a table of samples records it. Saved models hold it.
type Survival struct {
	// Time and Event name the columns.
	Time  string `cbor:"time"`
	Event string `cbor:"event"`
	// EventValue marks the event in its column, and CensoredValue a time that ends without it. That is "" if no training row's does.
	EventValue    string `cbor:"event_value"`
	CensoredValue string `cbor:"censored_value"`
}

// NewSurvival reads the training rows' survival, which may have gaps. eventValue is "" unless the workflow says what marks the event.
func NewSurvival(samples *table.Frame, ids []string, time, event, eventValue string) (*Target, error) {
	times, err := readTimes(samples, ids, time)
	if err != nil {
		return nil, err
	}
	events, err := samples.LabelsAsWritten(event)
	if err != nil {
		return nil, err
	}
	s := &Survival{Time: times.Name, Event: events.Name}
	if err := s.chooseValues(events, eventValue); err != nil {
		return nil, fmt.Errorf("%s: the event column %q %w", samples.File, s.Event, err)
	}
	t := &Target{Name: fmt.Sprintf("survival (%s, %s)", s.Time, s.Event), Survival: s}
	if t, err = t.survivalIn(samples, ids); err != nil {
		return nil, err
	}
	if !t.Take(t.Known()).Informative() {
		return nil, fmt.Errorf("%s: by %q and %q, no training sample outlasts another's event, so there is nothing to learn; check both columns", samples.File, s.Time, s.Event)
	}
	return t, nil
}

// NewSurvivalOutcome is [NewSurvival] without gaps.
func NewSurvivalOutcome(samples *table.Frame, ids []string, time, event, eventValue string) (*Target, error) {
	for _, name := range []string{time, event} {
		column, err := samples.LabelsAsWritten(name)
		if err != nil {
			return nil, err
		}
		if err := checkComplete(samples, column, ids); err != nil {
			return nil, err
		}
	}
	return NewSurvival(samples, ids, time, event, eventValue)
}

func readTimes(samples *table.Frame, ids []string, name string) (*table.Column, error) {
	column, err := samples.Column(name)
	if err != nil {
		return nil, err
	}
	for row, cell := range column.Text {
		switch {
		case column.Numbers == nil && column.IsWord(row):
			return nil, fmt.Errorf("%s: the time %q is %q for sample %q; give a plain number, such as the days from the start to the event or the last visit",
				samples.File, column.Name, cell, ids[row])
		case column.Numbers != nil && column.Numbers[row] < 0:
			return nil, fmt.Errorf("%s: the time %q is %s for sample %q, and cannot be negative; correct it, or leave the sample out with `exclude_samples` or `where`",
				samples.File, column.Name, cell, ids[row])
		}
	}
	return column, nil
}

// valueKey is the same for all spellings of a value.
func valueKey(cell string) string { return table.Fold(table.LabelKey(cell)) }

// chooseValues decides which of the column's values marks the event. Its error continues a sentence about the column.
func (s *Survival) chooseValues(column *table.Column, stated string) error {
	const mostShown = 4
	_, values := column.Groups()
	slices.SortFunc(values, func(a, b string) int { return strings.Compare(valueKey(a), valueKey(b)) })
	values = slices.CompactFunc(values, func(a, b string) bool { return valueKey(a) == valueKey(b) })
	shown := lists.Map(values[:min(len(values), mostShown)], strconv.Quote)
	if len(values) > mostShown {
		shown = append(shown, "others")
	}
	listed := english.WordSeries(shown, "and")
	meanings := lists.Map(values, s.usualMeaning)
	at := slices.Index(meanings, occurred)
	if stated != "" {
		at = slices.IndexFunc(values, func(value string) bool { return valueKey(value) == valueKey(stated) })
	}
	switch {
	case len(values) == 0:
		return errors.New("is empty; fill it in with 1 for the event, and 0 for a time that ends without it")
	case len(values) > 2:
		return fmt.Errorf("has %d values, %s, and needs two; write 1 for the event, and 0 for a time that ends without it", len(values), listed)
	case stated != "" && at < 0:
		return fmt.Errorf("has %s, but no %q, so there are no events; correct `event_value`", listed, stated)
	case stated != "":
	case len(values) == 1 && meanings[0] == censored:
		return fmt.Errorf("is %s in every training sample, so there are no events to learn from; choose another column, or more samples", listed)
	case len(values) == 1:
		return fmt.Errorf("is %s in every training sample, and needs two values; if they all had the event, add `event_value: %[1]s`", listed)
	case valueKey(values[0]) == "1" && valueKey(values[1]) == "2":
		return fmt.Errorf("has %s, and either may mark the event; add `event_value: 2` if they are coded as for R's Surv, or else `event_value: 1`", listed)
	case at < 0 || meanings[1-at] != censored:
		doubt := "and either may mark the event"
		if s.mayBeReversed() {
			doubt = "and its name suggests that it may mark the samples without the event"
		}
		return fmt.Errorf("has %s, %s; say which value is the event with `event_value: %s` or `event_value: %s`", listed, doubt, shown[0], shown[1])
	}
	s.EventValue = values[at]
	if len(values) == 2 {
		s.CensoredValue = values[1-at]
	}
	return nil
}

// What a value of the event column says. The first two are as in [Target.Events].
const (
	censored = iota
	occurred
	unclear
)

var (
	// answers say yes or no to the column's name.
	answers = map[string]int{
		"1": occurred, "true": occurred, "t": occurred, "yes": occurred, "y": occurred,
		"0": censored, "false": censored, "f": censored, "no": censored, "n": censored,
	}
	// states mean the same under any name.
	states = map[string]int{
		"event": occurred, "dead": occurred, "died": occurred, "death": occurred, "deceased": occurred,
		"relapse": occurred, "relapsed": occurred, "recurred": occurred, "recurrence": occurred, "progressed": occurred, "progression": occurred,
		"censored": censored, "censor": censored, "no event": censored, "alive": censored, "living": censored, "survived": censored,
	}
	reversedName = regexp.MustCompile(`cens|cnsr|alive|living|survive|survivor|surviving|^survival$|free|^not?[ _.]`)
)

// mayBeReversed is true of a name such as "censored" or "alive", under which people code the event either way.
func (s *Survival) mayBeReversed() bool { return reversedName.MatchString(table.Fold(s.Event)) }

// usualMeaning reads a value that leaves no doubt. Of one such as 1:DECEASED, which cBioPortal writes, either part may tell.
func (s *Survival) usualMeaning(value string) int {
	parts := lists.Map(strings.Split(value, ":"), valueKey)
	if meaning, known := states[parts[len(parts)-1]]; known {
		return meaning
	}
	if meaning, known := answers[parts[0]]; known && !s.mayBeReversed() {
		return meaning
	}
	return unclear
}

// meaning reads a value as in the training rows. Another file may have other words, if both files' leave no doubt.
func (s *Survival) meaning(value string) int {
	switch {
	case valueKey(value) == valueKey(s.EventValue):
		return occurred
	case valueKey(value) == valueKey(s.CensoredValue):
		return censored
	case s.usualMeaning(s.EventValue) == occurred && (s.CensoredValue == "" || s.usualMeaning(s.CensoredValue) == censored):
		return s.usualMeaning(value)
	}
	return unclear
}

// survivalIn is [Target.In] for survival. A row's is unknown if it lacks either the time or the event.
func (t *Target) survivalIn(samples *table.Frame, ids []string) (*Target, error) {
	s := t.Survival
	other := &Target{Name: t.Name, Survival: s, Values: slices.Repeat([]float64{math.NaN()}, len(ids)), Events: make([]int, len(ids))}
	if !hasColumn(samples, s.Time) || !hasColumn(samples, s.Event) {
		return other, nil
	}
	times, err := readTimes(samples, ids, s.Time)
	if err != nil {
		return nil, err
	}
	events, err := samples.LabelsAsWritten(s.Event)
	if err != nil {
		return nil, err
	}
	codes, values := events.Groups()
	meanings := lists.Map(values, s.meaning)
	for row, code := range codes {
		switch {
		case code < 0 || times.Numbers == nil || times.Text[row] == "":
		case meanings[code] == unclear:
			return nil, fmt.Errorf("%s: the event column %q has %q for sample %q, which no training sample has; code it as for those, where %q marks the event",
				samples.File, events.Name, values[code], ids[row], s.EventValue)
		default:
			other.Values[row] = times.Numbers[row]
			other.Events[row] = meanings[code]
		}
	}
	return other, nil
}
