package workflow

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"

	"github.com/ccaflow/ccaflow/runner/prep"
)

// Keys lists the plain keys of a step's settings or of an operation as
// "key: value", leaving out those that are empty or off.
func Keys(settings any) (lines []string) {
	if external, ok := settings.(*prep.External); ok {
		return externalOptions(external)
	}
	cv, isCV := settings.(*CV)
	for _, f := range fieldsOf(settings) {
		value := reflect.Indirect(f.value)
		switch {
		case isCV && cv.TestFraction > 0 && f.Name == "folds":
		case f.custom || !value.IsValid() || value.IsZero() && f.defaultText == "" && value.Kind() != reflect.Uint64:
		case value.Kind() == reflect.Struct:
			lines = append(lines, f.Name+": {"+strings.Join(Keys(value.Addr().Interface()), ", ")+"}")
		case value.Kind() == reflect.Slice:
			items := lists.Map(lists.Range(value.Len()), func(i int) string { return fmt.Sprint(value.Index(i)) })
			lines = append(lines, f.Name+": "+strings.Join(items, ", "))
		default:
			lines = append(lines, fmt.Sprint(f.Name, ": ", value))
		}
	}
	return lines
}

// Words says how rows are split, given the data set's own groups.
func (cv *CV) Words(related string) string {
	if cv.Column != "" {
		return "cross-validation with folds given by " + cv.Column
	}
	text := fmt.Sprintf("%d-fold cross-validation", cv.Folds)
	if !cv.Shuffle {
		text += " in file order"
	}
	groups := cmp.Or(cv.Groups, related)
	if cv.TestFraction > 0 {
		units := "samples"
		if groups != "" {
			units = "groups"
		}
		text = fmt.Sprintf("cross-validation with %d random splits that each test %.3g%% of the %s", cv.Repeats, 100*cv.TestFraction, units)
	} else if cv.Repeats > 1 {
		text += fmt.Sprintf(", repeated %d times", cv.Repeats)
	}
	if groups != "" {
		text += ", grouped by " + groups
	}
	if cv.Stratify != "" {
		text += ", stratified by " + cv.Stratify
	}
	return text
}
