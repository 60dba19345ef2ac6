package sdk

import (
	"fmt"
	"strings"
)

// Range is an interval of numbers. The zero Range allows any.
// Build one as AtLeast(0).AtMost(1) or Above(0).Below(1).
type Range struct {
	Min, Max *float64
	// OpenMin and OpenMax exclude the bounds themselves.
	OpenMin, OpenMax bool
}

// AtLeast is the range x >= lo.
func AtLeast(lo float64) Range { return Range{Min: &lo} }

// Above is the range x > lo.
func Above(lo float64) Range { return Range{Min: &lo, OpenMin: true} }

// AtMost adds the limit x <= hi.
func (r Range) AtMost(hi float64) Range {
	r.Max, r.OpenMax = &hi, false
	return r
}

// Below adds the limit x < hi.
func (r Range) Below(hi float64) Range {
	r.Max, r.OpenMax = &hi, true
	return r
}

// Contains reports whether x lies in the range.
func (r Range) Contains(x float64) bool {
	tooLow := r.Min != nil && (x < *r.Min || r.OpenMin && x == *r.Min)
	tooHigh := r.Max != nil && (x > *r.Max || r.OpenMax && x == *r.Max)
	return !tooLow && !tooHigh
}

// String gives the range in words, such as "above 0 and at most 1".
func (r Range) String() string {
	var limits []string
	add := func(bound *float64, open bool, openWord, closedWord string) {
		if bound == nil {
			return
		}
		if open {
			closedWord = openWord
		}
		limits = append(limits, fmt.Sprintf("%s %.15g", closedWord, *bound))
	}
	add(r.Min, r.OpenMin, "above", "at least")
	add(r.Max, r.OpenMax, "below", "at most")
	return strings.Join(limits, " and ")
}
