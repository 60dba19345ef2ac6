package starter

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// condition is an entry of `where`, with its reasons.
type condition struct {
	dataset.Condition
	why []string
}

// outcomeColumns are those of the samples table that make up the outcome.
func (s *study) outcomeColumns() []string {
	switch {
	case s.wanted == nil:
		return nil
	case s.wanted.Time != "":
		return []string{s.wanted.Time, s.wanted.Event}
	}
	return []string{s.wanted.Column}
}

func (s *study) isOutcome(column *table.Column) bool {
	return slices.ContainsFunc(s.outcomeColumns(), func(name string) bool { return table.Fold(name) == table.Fold(column.Name) })
}

// keepLearnable leaves out the samples from whose outcome nothing can be learnt, and reports whether there were any.
func (s *study) keepLearnable() bool {
	frame := s.data.Train.Samples
	for _, name := range s.outcomeColumns() {
		column, err := frame.LabelsAsWritten(name)
		if err != nil {
			return false // Reading the outcome reports it.
		}
		statedLabels := s.wanted.Categorical != nil && *s.wanted.Categorical
		if !statedLabels && s.samples.MarkGapWordsIn(frame, name) {
			return true
		}
		gaps := lists.Count(column.Text, func(cell string) bool { return cell == "" })
		if gaps > 0 && gaps < len(column.Text) {
			s.require(dataset.Condition{Column: column.Name, Limits: dataset.Limits{Present: new(true)}}, fmt.Sprintf("leaves out %s without this outcome", english.Plural(gaps, "sample", "")))
			return true
		}
	}
	return s.wanted != nil && s.wanted.Time == "" && s.dropLoneClasses()
}

// dropLoneClasses leaves out each class of one sample, which can never be both learnt and tested.
func (s *study) dropLoneClasses() bool {
	target, _, err := s.readOutcome()
	if err != nil || !target.Labelled() {
		return false
	}
	var kept, lone []string
	for class, count := range target.Counts() {
		if count > 1 {
			kept = append(kept, target.Classes[class])
		} else {
			lone = append(lone, strconv.Quote(target.Classes[class]))
		}
	}
	if lone == nil || len(kept) < 2 {
		return false
	}
	s.require(dataset.Condition{Column: target.Name, Values: kept}, fmt.Sprintf("leaves out %s, as a class of one sample cannot be both learnt and tested", suggest.List(lone, 8)))
	return true
}

// require adds a condition, or narrows the one on its column.
func (s *study) require(c dataset.Condition, reason string) {
	at := slices.IndexFunc(s.where, func(other condition) bool { return other.Column == c.Column })
	if at < 0 {
		s.where = append(s.where, condition{c, []string{reason}})
		return
	}
	s.where[at] = condition{c, append(s.where[at].why, reason)}
}

func (w *page) where(s *study) {
	if s.where != nil {
		w.line("    where:")
	}
	for _, c := range s.where {
		value := flow(reflect.ValueOf(c.Limits))
		if c.Values != nil {
			value = list(c.Values, quote)
		}
		w.line("      %s: %s  # %s", quote(c.Column), value, printable(strings.Join(c.why, "; ")))
	}
}

// excludeOutcome leaves out the features that are named like the outcome, and reports whether there were any.
func (s *study) excludeOutcome() (changed bool) {
	for _, name := range s.outcomeColumns() {
		for v, view := range s.data.Views {
			same := slices.DeleteFunc(slices.Clone(view.Features), func(feature string) bool { return table.Fold(feature) != table.Fold(name) })
			if !s.wanted.AllowSameName && len(same) < len(view.Features) {
				changed = s.views[v].LeaveOut(same, "the outcome itself") || changed
			}
		}
	}
	return changed
}
