package fit

import (
	"fmt"
	"slices"
	"strings"
)

// Tally condenses the failures and warnings of many fits into a few lines.
// Fits must be added in a fixed order, so that the examples are always the same.
type Tally struct {
	Fits           int
	Failed, Warned Examples
}

// Examples counts fits, and keeps their first few different messages.
type Examples struct {
	Count int
	// Texts are the messages, each with the place where it first came.
	Texts    []string
	messages []string
}

// Add counts a fit. where names it, and is called only for an example.
func (t *Tally) Add(where func() string, failure string, warnings []string) {
	t.Fits++
	if failure != "" {
		t.Failed.add(where, failure)
	} else if len(warnings) > 0 {
		t.Warned.add(where, warnings...)
	}
}

func (e *Examples) add(where func() string, messages ...string) {
	const most = 3
	e.Count++
	for _, message := range messages {
		if len(e.messages) < most && !slices.Contains(e.messages, message) {
			e.messages = append(e.messages, message)
			e.Texts = append(e.Texts, fmt.Sprintf("%s (%s)", message, where()))
		}
	}
}

// Warnings words the tally. It calls the fits what, and says what became of the failed ones.
func (t *Tally) Warnings(what, consequence string) (lines []string) {
	if t.Failed.Count > 0 {
		lines = append(lines, fmt.Sprintf("%d of %d %s failed %s: %s", t.Failed.Count, t.Fits, what, consequence, strings.Join(t.Failed.Texts, "; ")))
	}
	if t.Warned.Count > 0 {
		lines = append(lines, fmt.Sprintf("%d of %d %s gave warnings: %s", t.Warned.Count, t.Fits, what, strings.Join(t.Warned.Texts, "; ")))
	}
	return lines
}
