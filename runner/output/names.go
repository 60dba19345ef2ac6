package output

import (
	"fmt"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Fold maps names that macOS or Windows would confuse to the same text.
func Fold(name string) string {
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

// Names lists the files' names.
func Names(files []results.File) []string {
	return lists.Map(files, func(file results.File) string { return file.Name })
}

// Distinct refuses names that are one file on any system, since results get copied between them.
func Distinct(names []string) error {
	seen := map[string]string{}
	for _, name := range names {
		folded := Fold(name)
		first, taken := seen[folded]
		switch {
		case first == name:
			return fmt.Errorf("two results would both be named %s; rename a view or a step", name)
		case taken:
			return fmt.Errorf("the results %s and %s are one file on some systems; rename a view or a step", first, name)
		}
		seen[folded] = name
	}
	return nil
}
