package steps

import (
	"fmt"
	"slices"
	"strings"
)

// tally condenses the failures and warnings of many fits into a few lines.
// Fits must be added in a fixed order, so that the examples are always the same.
type tally struct {
	fits             int
	failures, warned sample
}

// sample counts fits and keeps the first few different messages.
type sample struct {
	count              int
	messages, examples []string
}

func (t *tally) add(where func() string, failure string, warnings []string) {
	t.fits++
	if failure != "" {
		t.failures.add(where, failure)
	} else if len(warnings) > 0 {
		t.warned.add(where, warnings...)
	}
}

func (s *sample) add(where func() string, messages ...string) {
	const mostExamples = 3
	s.count++
	for _, message := range messages {
		if len(s.messages) < mostExamples && !slices.Contains(s.messages, message) {
			s.messages = append(s.messages, message)
			s.examples = append(s.examples, fmt.Sprintf("%s (%s)", message, where()))
		}
	}
}

// warnings words the tally. It calls the fits what, and says what became of the failed ones.
func (t *tally) warnings(what, consequence string) []string {
	var lines []string
	if t.failures.count > 0 {
		lines = append(lines, fmt.Sprintf("%d of %d %s failed %s: %s",
			t.failures.count, t.fits, what, consequence, strings.Join(t.failures.examples, "; ")))
	}
	if t.warned.count > 0 {
		lines = append(lines, fmt.Sprintf("%d of %d %s gave warnings: %s",
			t.warned.count, t.fits, what, strings.Join(t.warned.examples, "; ")))
	}
	return lines
}
