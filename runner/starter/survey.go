package starter

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/ccaflow/ccaflow/runner/table"
)

// input is one of the user's files.
type input struct {
	table.Source
	name string
	// labels says why the file seems to describe the samples, if it does.
	labels string
	// sure is false if the file could as well be a view.
	sure bool
}

var describesSamples = regexp.MustCompile(`(?i)^(design|samples|sample.?(info|sheet)|meta.?data|labels|covariates|confound(er)?s)$`)

// survey gives each file its role.
func survey(ctx context.Context, paths []string, samples string) (*study, error) {
	s := &study{}
	if samples != "" {
		s.samples = &input{Source: table.Source{Path: samples}}
	}
	for i, path := range paths {
		if sameFile(path, samples) {
			continue // A shell's *.csv names it too.
		}
		if slices.ContainsFunc(paths[:i], func(other string) bool { return sameFile(path, other) }) {
			return nil, fmt.Errorf("%s is given twice; each view needs a file of its own", path)
		}
		in, err := inspect(ctx, path)
		if err != nil {
			return nil, err
		}
		s.views = append(s.views, in)
	}
	if s.samples == nil && len(s.views) > 2 {
		if err := s.chooseSamples(); err != nil {
			return nil, err
		}
	}
	if len(s.views) < 2 {
		return nil, fmt.Errorf("a study needs two or more files besides %s", samples)
	}
	taken := map[string]bool{}
	for _, view := range s.views {
		view.name = viewName(view.Path, taken)
	}
	return s, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (s *study) chooseSamples() error {
	for _, sure := range []bool{true, false} {
		found := slices.DeleteFunc(slices.Clone(s.views), func(in *input) bool { return in.labels == "" || in.sure != sure })
		if len(found) > 1 {
			return fmt.Errorf("both %s and %s seem to describe the samples; name one with --samples", found[0].Path, found[1].Path)
		}
		if len(found) == 1 {
			s.samples, found[0].Exclude = found[0], nil
			s.views = slices.DeleteFunc(s.views, func(in *input) bool { return in == s.samples })
			break
		}
	}
	return nil
}

// inspect finds a file's text columns. What else is wrong with it, the data set reports.
func inspect(ctx context.Context, path string) (*input, error) {
	in := &input{Source: table.Source{Path: path}}
	if describesSamples.MatchString(stem(path)) {
		in.labels = "its name suggests"
	}
	// Reading every cell as text takes far more memory, so numbers are tried first.
	numbers, errNumbers := table.Read(ctx, in.Source, table.Want{})
	if errNumbers == nil {
		if in.labels == "" && len(numbers.Names) == 1 && areCodes(numbers.Values) {
			in.labels = "its one column holds a few whole numbers"
		}
		return in, nil
	}
	text, err := table.Read(ctx, in.Source, table.Want{Frame: true})
	if err != nil {
		return nil, err
	}
	columns := text.Frame.Columns
	if c := text.Candidate; c != nil && c.Used() && c.Text && 2*c.Distinct > text.Len() {
		columns = slices.DeleteFunc(columns, func(column *table.Column) bool { return column.Name == c.Name }) // The ids.
	} else if text.IDs == nil && (c == nil || c.Distinct < text.Len()) {
		// Leaving out ids that stand further right would pair the rows by position.
		switch unique := slices.DeleteFunc(slices.Clone(columns), repeats); {
		case len(unique) > 1:
			return nil, fmt.Errorf("%s: either %q or %q may hold the ids; move that column to the front", text.File, unique[0].Name, unique[1].Name)
		case len(unique) == 1:
			in.ID, columns = unique[0].Name, slices.DeleteFunc(columns, func(column *table.Column) bool { return column == unique[0] })
		}
	}
	for _, column := range columns {
		if !column.HasNumbers() && slices.ContainsFunc(column.Text, func(cell string) bool { return cell != "" }) {
			in.Exclude = append(in.Exclude, column.Name)
		}
	}
	if len(in.Exclude) > 0 && 2*len(in.Exclude) >= len(columns) {
		in.labels, in.sure = "it is mostly labels", true
	}
	return in, nil
}

// repeats is false only of text that differs in every row.
func repeats(column *table.Column) bool {
	_, levels := column.Groups()
	return column.HasNumbers() || len(levels) < len(column.Text)
}

// areCodes reports whether numbers look like those of groups.
func areCodes(values []float64) bool {
	const mostGroups = 12
	levels := map[float64]bool{}
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if levels[v] = true; v != math.Trunc(v) || len(levels) > min(mostGroups, len(values)/3) {
			return false
		}
	}
	return true
}

func stem(path string) string {
	base := strings.TrimSuffix(filepath.Base(path), ".gz")
	return strings.TrimSuffix(base, filepath.Ext(base))
}

var (
	notInName = regexp.MustCompile(`[^\pL\pM\p{Nd}]+`)
	// A number would read as a view's position, and Windows reserves the others.
	unfitName = regexp.MustCompile(`(?i)^(\d*|con|prn|aux|nul|(com|lpt)\d)$`)
)

// viewName makes a name that is valid on every system and not yet taken.
func viewName(path string, taken map[string]bool) string {
	const longest = 28 // letters of up to four bytes, which leaves room for a number
	letters := []rune(notInName.ReplaceAllString(norm.NFC.String(stem(path)), "_"))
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
