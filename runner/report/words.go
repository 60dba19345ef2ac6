package report

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// notAvailable stands for a number that does not exist.
const notAvailable = "n/a"

// at is NaN beyond the end of the values.
func at(values []float64, i int) float64 {
	if i >= len(values) {
		return math.NaN()
	}
	return values[i]
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func decimal(v float64) string {
	if !finite(v) {
		return notAvailable
	}
	return strings.Replace(strconv.FormatFloat(v, 'f', 3, 64), "-0.000", "0.000", 1)
}

// pValue keeps three significant digits, so that no p-value reads as 0.
func pValue(p float64) string {
	if !finite(p) {
		return notAvailable
	}
	return strconv.FormatFloat(max(p, math.SmallestNonzeroFloat64), 'g', 3, 64)
}

func integer(n int) string { return humanize.Comma(int64(n)) }

func counted(n int, noun string) string { return integer(n) + " " + english.PluralWord(n, noun, "") }

func significant(v float64) string {
	if !finite(v) {
		return notAvailable
	}
	return strconv.FormatFloat(v+0, 'g', 3, 64) // -0 + 0 is 0.
}

func percent(share float64) string {
	if !finite(share) {
		return notAvailable
	}
	if share > 0 && share < 0.005 {
		return "under 1%"
	}
	return strconv.FormatFloat(100*share, 'f', 0, 64) + "%"
}

// readable is [results.FormatParams] with drawn numbers rounded.
func readable(params map[string]any) string {
	rounded := map[string]any{}
	for name, value := range params {
		rounded[name] = readableValue(value)
	}
	return results.FormatParams(rounded)
}

func readableValue(value any) string {
	switch v := value.(type) {
	case nil:
		return "unset"
	case float64:
		return strconv.FormatFloat(v, 'g', 4, 64)
	case []any:
		return "[" + strings.Join(lists.Map(v, readableValue), ", ") + "]"
	}
	return results.FormatValue(value)
}

// quoted sets a name apart from the sentence around it, since many names are common words.
func quoted(name string) string { return "“" + name + "”" }

func theViews(names []string) string {
	return "the " + english.PluralWord(len(names), "view", "") + " " + series(lists.Map(names, quoted))
}

func series(words []string) string { return english.WordSeries(words, "and") }

// paramsInWords gives each setting as "shrinkage was 0.1" or "penalty was 1 for a and 2 for b". It leaves out those that are unset.
func paramsInWords(params []Param, views []ViewSummary) (clauses []string) {
	for _, param := range params {
		values := lists.Map(param.ByView, func(value any) string { return strings.ReplaceAll(valueInWords(value), listSeparator, " then ") })
		text := values[0]
		if len(slices.Compact(slices.Clone(values))) > 1 {
			text = series(lists.Map(lists.Range(len(values)), func(v int) string { return values[v] + " for " + views[v].Name }))
		}
		if text != valueInWords(nil) {
			clauses = append(clauses, param.Words+" was "+text)
		}
	}
	return clauses
}

const listSeparator = " / "

func valueInWords(value any) string {
	list := reflect.ValueOf(value)
	switch {
	case value == nil:
		return "automatic"
	case list.Kind() == reflect.Slice:
		items := lists.Map(lists.Range(list.Len()), func(i int) string { return valueInWords(list.Index(i).Interface()) })
		return cmp.Or(strings.Join(items, listSeparator), "none")
	case list.Kind() == reflect.Map:
		return readable(value.(map[string]any))
	case value == true:
		return "on"
	case value == false:
		return "off"
	}
	return strings.ReplaceAll(readableValue(value), "_", " ")
}

func (r Range) inWords() string {
	const mostValues = 12
	values := lists.Map(r.Values, valueInWords)
	text := english.WordSeries(values, "or")
	switch {
	case r.Drawn != "":
		text = fmt.Sprintf("drawn %s from %s to %s", r.Drawn, values[0], values[1])
	case len(values) > mostValues:
		slices.SortFunc(values, compareLabels)
		text = fmt.Sprintf("%d values from %s to %s", len(values), values[0], values[len(values)-1])
	}
	return fmt.Sprintf("the %s (%s)", r.Words, text)
}
