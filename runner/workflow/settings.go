package workflow

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// Keys lists the plain keys of a step's settings or of an operation as
// "key: value", leaving out those that are empty or off.
func Keys(settings any) (lines []string) {
	for _, f := range fieldsOf(settings) {
		value := reflect.Indirect(f.value)
		switch {
		case f.custom || !value.IsValid() || value.IsZero() && f.defaultText == "" && value.Kind() != reflect.Uint64:
		case value.Kind() == reflect.Struct:
			lines = append(lines, f.Name+": {"+strings.Join(Keys(value.Addr().Interface()), ", ")+"}")
		case value.Kind() == reflect.Slice:
			lines = append(lines, f.Name+": "+strings.Join(value.Interface().([]string), ", "))
		default:
			lines = append(lines, fmt.Sprint(f.Name, ": ", value))
		}
	}
	return lines
}

// Words says how rows are split, given the data set's blocks.
func (cv *CV) Words(blocks string) string {
	if cv.Column != "" {
		return "cross-validation with folds given by " + cv.Column
	}
	text := fmt.Sprintf("%d-fold cross-validation", cv.Folds)
	if !cv.Shuffle {
		text += " in file order"
	}
	if cv.TestFraction > 0 {
		text = fmt.Sprintf("cross-validation with %d random splits that each test %.3g%% of the samples", cv.Repeats, 100*cv.TestFraction)
	} else if cv.Repeats > 1 {
		text += fmt.Sprintf(", repeated %d times", cv.Repeats)
	}
	if groups := cmp.Or(cv.Groups, blocks); groups != "" {
		text += ", grouped by " + groups
	}
	if cv.Stratify != "" {
		text += ", stratified by " + cv.Stratify
	}
	return text
}
