package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// Fold returns the form in which names compare regardless of case and spaces.
func Fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return strings.ToLower(name)
	}
	return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(name)), " "))
}

// TextOf returns a cell's text with accents composed, since systems differ in
// how they store the same letter.
func TextOf(cell []byte) string { return string(norm.NFC.Bytes(cell)) }

// NameIndex finds columns by the names that a workflow gives them.
type NameIndex struct {
	names         []string
	exact, folded map[string][]int
	// noun and number say what and where a column is in its file.
	noun   string
	number func(j int) int
}

func newNameIndex(names []string) NameIndex {
	index := NameIndex{
		names: names, exact: make(map[string][]int, len(names)), folded: make(map[string][]int, len(names)),
		noun: "column", number: func(j int) int { return j + 1 },
	}
	for j, name := range names {
		index.exact[name] = append(index.exact[name], j)
		folded := Fold(name)
		index.folded[folded] = append(index.folded[folded], j)
	}
	return index
}

// All returns the columns with this very name or, failing that, with one like it.
func (x NameIndex) All(name string) []int {
	if found := x.exact[name]; found != nil {
		return found
	}
	return x.folded[Fold(name)]
}

// Find returns the one column that a name stands for.
func (x NameIndex) Find(name string) (int, error) {
	switch found := x.All(name); len(found) {
	case 0:
		return 0, fmt.Errorf("no %s %q; %s", x.noun, name, suggest.Hint(name, x.names))
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("%q could be %s %d (%q) or %d (%q); rename one",
			name, x.noun, x.number(found[0]), x.names[found[0]], x.number(found[1]), x.names[found[1]])
	}
}

// Namesakes returns the name that column j has in the file, and all the columns of that very name.
func (x NameIndex) Namesakes(j int) (name string, columns []int) {
	return x.names[j], x.exact[x.names[j]]
}

// findOnce is [NameIndex.Find] for a single name, and spares the usual case the index.
func findOnce(names []string, name string) (int, error) {
	if j := slices.Index(names, name); j >= 0 && !slices.Contains(names[j+1:], name) {
		return j, nil
	}
	return newNameIndex(names).Find(name)
}

// match returns the columns that a name or glob stands for. Only * and ? are
// special, since names such as "PC(34:1) [M+H]" are common.
func (x NameIndex) match(pattern string) ([]int, error) {
	if found := x.exact[pattern]; found != nil {
		return found, nil
	}
	if !isGlob(pattern) || x.All(pattern) != nil {
		j, err := x.Find(pattern)
		return []int{j}, err
	}
	glob := compileGlob(Fold(pattern))
	var found []int
	for j, name := range x.names {
		if glob.MatchString(Fold(name)) {
			found = append(found, j)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no %s matches %q; there are %s", x.noun, pattern, suggest.List(x.names, 12))
	}
	return found, nil
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// compileGlob captures what each * matches, which is as little as possible. ** matches as much as possible.
func compileGlob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\*\*`, "(.*)", `\*`, "(.*?)", `\?`, ".").Replace(quoted) + "$")
}

// numberRepeats returns the names with later uses of each told apart as R and
// pandas do: A, A.1, A.2. The index learns the new names.
func (x NameIndex) numberRepeats() []string {
	if len(x.exact) == len(x.names) {
		return x.names
	}
	unique := slices.Clone(x.names)
	counts := map[string]int{}
	for j, name := range x.names {
		if x.exact[name][0] == j {
			continue
		}
		for x.exact[unique[j]] != nil {
			counts[name]++
			unique[j] = fmt.Sprintf("%s.%d", name, counts[name])
		}
		x.exact[unique[j]] = []int{j}
	}
	return unique
}
