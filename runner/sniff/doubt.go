package sniff

import (
	"errors"
	"fmt"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Doubt is a guess that is too uncertain to act on without the user's word. As an error, it says how to settle it.
type Doubt struct {
	// Path is the file in doubt.
	Path string
	// Key is the key of the file's source that would settle the doubt.
	Key string
	// Values are the likely entries for the key, or for `sample_pattern` the choices. They are nil if only the user can tell.
	Values []string
	// Reasons say in a few words why those are likely, and what to check.
	Reasons []string

	sheet, text string
}

func (d *Doubt) Error() string { return d.text }

func doubtf(source table.Source, key, format string, args ...any) *Doubt {
	return &Doubt{Path: source.Path, Key: key, sheet: source.Sheet, text: fmt.Sprintf(format, args...)}
}

// propose gives the doubt its likely answer.
func (d *Doubt) propose(values []string, reasons ...string) *Doubt {
	d.Values, d.Reasons = values, reasons
	return d
}

// IsDoubtOn reports whether the first [Doubt] in err is one that the given key would settle.
func IsDoubtOn(err error, key string) bool {
	doubt, ok := errors.AsType[*Doubt](err)
	return ok && doubt.Key == key
}
