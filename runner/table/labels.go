package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Labels are text. Only a whole number may be one label in two spellings, since
// programs turn 1 into 1.0 or 01 into 1, whereas 1.10 comes after 1.9.

// LabelKey is the same for the spellings of what may be one label.
func LabelKey(label string) string {
	// Beyond this, different whole numbers, such as barcodes, share a float64.
	const exact = 1 << 53
	value, isNumber := parseDecimal([]byte(strings.TrimSuffix(label, ",0")), '.')
	if !isNumber || value != math.Trunc(value) || math.Abs(value) >= exact {
		return label
	}
	return strconv.FormatInt(int64(value), 10)
}

// MatchLabels finds each of another file's labels among the known levels: as
// written or else in the only spelling that fits. It gives -1 if there is none.
func MatchLabels(labels, levels []string) []int {
	written, respelt := make(map[string]int, len(levels)), make(map[string]int, len(levels))
	for k, level := range levels {
		written[level] = k
		key := LabelKey(level)
		_, taken := respelt[key]
		respelt[key] = k
		if taken {
			respelt[key] = -1
		}
	}
	indices := make([]int, len(labels))
	for i, label := range labels {
		k, found := written[label]
		if !found {
			k, found = respelt[LabelKey(label)]
		}
		if !found {
			k = -1
		}
		indices[i] = k
	}
	return indices
}

// Groups numbers the column's labels in order of first appearance. A missing cell gets -1.
func (c *Column) Groups() (codes []int, levels []string) {
	codes = make([]int, len(c.Text))
	known := map[string]int{"": -1}
	for i, label := range c.Text {
		code, ok := known[label]
		if !ok {
			code = len(levels)
			known[label], levels = code, append(levels, label)
		}
		codes[i] = code
	}
	return codes, levels
}

// Twins returns the first two labels that may be one, such as 1 and 1.0, or nil.
func (c *Column) Twins() []string {
	return firstTwins(c.Text, func(i int) string { return LabelKey(c.Text[i]) })
}

// EqualNumbers returns the first two cells that spell one number differently,
// such as 1.1 and 1.10, or nil. The column must hold numbers.
// Rounding gives both -0.0 and 0.0, so those count as two numbers.
func (c *Column) EqualNumbers() []string {
	return firstTwins(c.Text, func(i int) uint64 { return math.Float64bits(c.Numbers[i]) })
}

func firstTwins[Key comparable](cells []string, keyOf func(row int) Key) []string {
	spellings := map[Key]string{}
	for i, cell := range cells {
		key := keyOf(i)
		earlier, seen := spellings[key]
		if seen && earlier != cell {
			return []string{earlier, cell}
		}
		spellings[key] = cell
	}
	return nil
}

// Find returns the label that a workflow's value stands for: the value itself,
// or else the only label that is the same but for case or a number's spelling.
func (c *Column) Find(value string) (label string, found bool) {
	if slices.Contains(c.Text, value) {
		return value, true
	}
	key := Fold(LabelKey(value))
	number, isNumber := parseDecimal([]byte(value), '.')
	byNumber := isNumber && number != math.Trunc(number)
	// Binary formats hold true and false as 1 and 0.
	if truth, ok := parseBoolean([]byte(value)); ok {
		number, byNumber = truth, true
	}
	for i, text := range c.Text {
		fits := Fold(LabelKey(text)) == key || byNumber && c.Numbers != nil && c.Numbers[i] == number
		if fits && found && text != label {
			return "", false
		}
		if fits {
			label, found = text, true
		}
	}
	return label, found
}

// Labels is [Frame.LabelsAsWritten], but also refuses two spellings of what may be one label.
func (f *Frame) Labels(name string) (*Column, error) {
	column, err := f.LabelsAsWritten(name)
	if err != nil {
		return nil, err
	}
	twins := column.Twins()
	if twins != nil {
		return nil, fmt.Errorf("%s: column %q has both %q and %q; spell them alike if they are one label, or else start each with a letter",
			f.File, column.Name, twins[0], twins[1])
	}
	return column, nil
}
