package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Problem is one mistake in a workflow.
type Problem struct {
	File string
	// Line and Column count from 1, and are 0 where they are not known.
	Line, Column int
	// Subject is what the mistake lies in, such as `step "tune"`. It may be empty.
	Subject string
	Err     error

	// written is the name in the file of a step that is the subject.
	written string
}

func (p Problem) Error() string {
	where := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n > 0 {
			where += fmt.Sprintf(":%d", n)
		}
	}
	return where + ": " + p.Message()
}

// Message is the problem without its position.
func (p Problem) Message() string {
	if p.Subject == "" {
		return p.Err.Error()
	}
	return p.Subject + ": " + p.Err.Error()
}

// repeats reports whether another variant of the same step had a problem at the same place.
// Values from --set have no place, so their messages must agree.
func (p Problem) repeats(earlier Problem) bool {
	return p.written != "" && p.written == earlier.written && p.Subject != earlier.Subject &&
		p.Line == earlier.Line && p.Column == earlier.Column && (p.Line > 0 || p.Err.Error() == earlier.Err.Error())
}

func (p Problem) Unwrap() error { return p.Err }

// Problems are all the mistakes in a workflow.
type Problems []Problem

// Error gives one problem a line, in order of position.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps.Sorted() {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Sorted returns the problems in order of position.
func (ps Problems) Sorted() Problems {
	return slices.SortedStableFunc(slices.Values(ps), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}
