package starter

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
)

var (
	notInName = regexp.MustCompile(`[^\pL\pM\p{Nd}]+`)
	// A number would read as a view's position, and Windows reserves the others.
	unfitName = regexp.MustCompile(`(?i)^(\d*|con|prn|aux|nul|(com|lpt)\d)$`)
)

// nameViews checks the names that the user gave, and names the other views after their files or, in a shared one, their sheets.
func nameViews(views []*input) error {
	taken := map[string]bool{}
	for _, view := range views {
		if view.name == "" || !view.startsView() {
			continue
		}
		plain := strings.ReplaceAll(view.name, "-", "_")
		if fit := viewName(plain, taken); fit != plain {
			return fmt.Errorf("%q cannot name the view of %s; choose another name, such as %s", view.name, view.Path, fit)
		}
	}
	for i, view := range views {
		base := sniff.Stem(view.Path)
		if view.Sheet != "" && lists.Count(views, func(other *input) bool { return other.Path == view.Path }) > 1 {
			base = view.Sheet
		}
		if !view.startsView() {
			view.name = views[i-1].name
		} else if view.name == "" {
			view.name = viewName(base, taken)
		}
	}
	return nil
}

// viewName makes a name that is valid on every system and not yet taken.
func viewName(text string, taken map[string]bool) string {
	const longest = 28 // letters of up to four bytes, which leaves room for a number
	letters := []rune(notInName.ReplaceAllString(norm.NFC.String(text), "_"))
	base := strings.Trim(string(letters[:min(len(letters), longest)]), "_")
	if unfitName.MatchString(base) {
		base = strings.TrimSuffix("view_"+base, "_")
	}
	for name, count := base, 2; ; name, count = fmt.Sprintf("%s_%d", base, count), count+1 {
		if folded := norm.NFC.String(cases.Fold().String(name)); !taken[folded] {
			taken[folded] = true
			return name
		}
	}
}
