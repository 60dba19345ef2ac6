package workflow

import (
	"cmp"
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

func fitsName(char rune) bool {
	return unicode.In(char, unicode.Letter, unicode.Mark, unicode.Digit) || strings.ContainsRune(" _-.", char)
}

func checkName(name string) error {
	for _, char := range name {
		if !fitsName(char) {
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

// label words a value of a matrix for a name: all that is written in it, joined by "_".
func label(n *node) string {
	if n.kind == nullNode {
		return "default"
	}
	return cmp.Or(strings.TrimRight(strings.Join(words(n), "_"), "."), "none")
}

func words(n *node) (all []string) {
	if n.kind == scalarNode {
		return strings.FieldsFunc(n.text, func(char rune) bool { return char == ' ' || !fitsName(char) })
	}
	for _, item := range n.items {
		all = append(all, words(item)...)
	}
	for _, e := range n.entries {
		all = append(all, words(e.key)...)
		all = append(all, words(e.value)...)
	}
	return all
}

// distinctNames makes parts of names that differ on every file system.
type distinctNames map[string]bool

// add cuts a text to a number of bytes, and numbers it if it is taken.
func (taken distinctNames) add(text string, limit int) string {
	name := cut(text, limit)
	for i := 2; taken[output.Fold(name)]; i++ {
		number := fmt.Sprint("_", i)
		name = cut(text, limit-len(number)) + number
	}
	taken[output.Fold(name)] = true
	return name
}

// cut leaves at least one byte, so that a variant never takes its step's own name.
func cut(text string, limit int) string {
	if len(text) <= max(limit, 1) {
		return text
	}
	return strings.TrimRight(strings.ToValidUTF8(text[:max(limit, 1)], ""), ".")
}
