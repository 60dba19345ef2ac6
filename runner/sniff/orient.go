package sniff

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Orient finds the files that have their features in rows. The samples are what the files have in common.
func Orient(inputs []*Proposal) error {
	for _, in := range inputs {
		heading, _ := in.firstColumn()
		if namesFeatures.MatchString(heading) && !namesSamples.MatchString(heading) || strings.Contains(strings.ToLower(filepath.Base(in.Path)), ".gct") {
			in.Turn("its first column names features")
		}
	}
	for _, in := range inputs {
		for _, other := range inputs {
			in.findIDsOf(other)
		}
	}
	for _, in := range inputs {
		for _, other := range inputs {
			// Without a header, a column's name is only its number.
			if in == other || !in.outline.named {
				continue
			}
			if err := in.orientBy(other); err != nil {
				return err
			}
		}
	}
	return nil
}

// findIDsOf looks for another file's ids further right, if the first column lacks them or repeats them.
func (in *Proposal) findIDsOf(other *Proposal) {
	_, rows := in.firstColumn()
	ids := other.Samples()
	if in.ID != "" || in == other || in.Transpose || areDistinct(rows) && overlap(rows, ids) || overlap(in.outline.Names, ids) {
		return
	}
	// Further right than this, numbers are measurements.
	const numberedWithin = 4
	for j, name := range in.outline.Names {
		text := in.outline.Frame != nil && !in.outline.Frame.Columns[j].HasNumbers()
		if !text && j >= numberedWithin || namesFeatures.MatchString(name) {
			continue
		}
		if cells := in.cells(j); areDistinct(cells) && overlap(cells, ids) {
			in.ID = name
			in.explain("id", "it holds another file's ids")
			return
		}
	}
}

func areDistinct(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

// Turn says that the file has its samples in columns.
func (in *Proposal) Turn(reason string) {
	if !in.Transpose {
		in.Transpose = true
		in.explain("transpose", reason)
	}
}

// Samples are the ids as far as the file's orientation is known.
func (in *Proposal) Samples() []string {
	if in.Transpose {
		return in.outline.Names
	}
	_, ids := in.firstColumn()
	return ids
}

// Features are the names of the features as far as the file's orientation is known.
func (in *Proposal) Features() []string {
	if in.Transpose {
		_, names := in.firstColumn()
		return names
	}
	return in.outline.Names
}

func (in *Proposal) orientBy(other *Proposal) error {
	heading, rows := in.firstColumn()
	columns := in.outline.Names
	_, otherRows := other.firstColumn()
	sameColumns := rows != nil && overlap(columns, other.outline.Names)
	switch {
	case overlap(columns, other.Samples()):
		in.Turn("its columns are named like another file's samples")
	case !in.Transpose && overlap(rows, other.Samples()):
		otherHeading, _ := other.firstColumn()
		if sameColumns && heading == "" && otherHeading == "" && len(columns) > 2 {
			return fmt.Errorf("%s and %s have the same rows and the same columns, so either may be the samples; "+
				"head the first column with a word such as sample or gene, or write the workflow with `transpose` yourself", in.outline.File, other.outline.File)
		}
	case sameColumns && otherRows != nil && !namesSamples.MatchString(heading):
		in.Turn("the files share their columns, and not their rows")
	default:
		in.findPattern(other.Samples())
		if in.SamplePattern == "" && !other.Transpose && !overlap(rows, other.outline.Names) {
			// Both may lie sideways.
			in.findPattern(other.outline.Names)
			if in.SamplePattern != "" {
				other.Turn("another file's columns are named after its columns")
			}
		}
	}
	return nil
}

// overlap reports whether most of the shorter list is in the other, however R may have respelt it.
func overlap(a, b []string) bool {
	known := map[string]bool{}
	for _, name := range a {
		known[looseForm(name)] = true
	}
	shared := 0
	for _, name := range b {
		if known[looseForm(name)] {
			shared++
		}
	}
	return shared > 1 && 2*shared > min(len(a), len(b))
}

func looseForm(name string) string {
	return strings.TrimPrefix(strings.Map(func(char rune) rune {
		if isBreak(char) {
			return '.'
		}
		return char
	}, table.Fold(name)), "x")
}

func isBreak(char rune) bool { return !unicode.IsLetter(char) && !unicode.IsDigit(char) }

// findPattern looks for columns whose names hold the ids, such as "LFQ intensity S01" or "aligned/S01.bam".
func (in *Proposal) findPattern(ids []string) {
	known := map[string]bool{}
	for _, id := range ids {
		// A bare number is found in too many features' names.
		known[id] = strings.ContainsFunc(id, unicode.IsLetter)
	}
	counts := map[string]int{}
	last := map[string]int{}
	for at, name := range in.outline.Names {
		for _, pattern := range patternsOf(name, known) {
			counts[pattern]++
			last[pattern] = at
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count < 2 || 2*count <= len(ids) })
	if len(counts) == 0 || in.SamplePattern != "" {
		return
	}
	patterns := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(patterns, func(a, b string) int { return last[a] - last[b] })
	in.Turn("its columns are named after another file's samples")
	in.choosePattern(patterns)
}

// choosePattern sets `sample_pattern` to the last of a file's sets of measurements, since
// tools write their normalised values after the raw ones.
// It reports false if a pattern has been chosen already.
func (in *Proposal) choosePattern(patterns []string) bool {
	if in.SamplePattern != "" {
		return false
	}
	rank := func(pattern string) int {
		if namesEvidence.MatchString(pattern) {
			return 1
		}
		return 0
	}
	slices.Reverse(patterns)
	slices.SortStableFunc(patterns, func(a, b string) int { return rank(a) - rank(b) })
	in.SamplePattern, in.OtherPatterns = patterns[0], patterns[1:]
	in.explain("sample_pattern", "the * stands for the id")
	return true
}

// patternsOf puts a * in place of each known id that stands in a name as whole words.
func patternsOf(name string, known map[string]bool) (patterns []string) {
	starts, ends := []int{0}, []int{len(name)}
	for at, char := range name {
		if isBreak(char) {
			starts = append(starts, at+len(string(char)))
			ends = append(ends, at)
		}
	}
	for _, start := range starts {
		for _, end := range ends {
			if start < end && known[name[start:end]] && !strings.Contains(name, "*") {
				patterns = append(patterns, name[:start]+"*"+name[end:])
			}
		}
	}
	return patterns
}
