package workflow

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/ccaflow/ccaflow/runner/output"
)

// namespace holds names that become file or folder names side by side.
type namespace map[string]*node

// claim checks a new name.
func (names namespace) claim(r reporter, key *node) {
	if err := checkName(key.text); err != nil {
		r.errorf(key, "the name %q %v", key.text, err)
		return
	}
	folded := output.Fold(key.text)
	switch first := names[folded]; {
	case first == nil:
		names[folded] = key
	case first.text == key.text:
		r.errorf(key, "the name %q is also used on line %d; data sets and steps need names of their own", key.text, first.line)
	default:
		r.errorf(key, "the name %q and %q on line %d are the same file name on some systems; change one",
			key.text, first.text, first.line)
	}
}

func checkName(name string) error {
	for _, char := range name {
		if !unicode.In(char, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune(" _-.", char) {
			return fmt.Errorf(`cannot hold %q; use letters, digits, spaces, "_", "-" and "."`, string(char))
		}
	}
	switch {
	case name == "":
		return errors.New("is empty")
	case len(name) > maxNameBytes:
		return fmt.Errorf("is over the limit of %d bytes", maxNameBytes)
	case strings.Trim(name, ". ") != name: // Windows drops them from the end.
		return errors.New("cannot start or end with a dot or a space")
	case output.Fold(name) == "run.json":
		return errors.New("is taken by the record of the run")
	case !filepath.IsLocal(name):
		return errors.New("is reserved by the operating system")
	}
	return nil
}
