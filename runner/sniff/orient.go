package sniff

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Orient finds the files that have their features in rows. The samples are what the files have in common.
func Orient(ctx context.Context, inputs []*Proposal) error {
	for _, in := range inputs {
		if err := in.findIDsInStack(ctx, inputs); err != nil {
			return err
		}
	}
	for _, in := range inputs {
		if in.isHeadedAsFeatures() && !in.labelsLine(inputs) || strings.Contains(strings.ToLower(filepath.Base(in.Path)), ".gct") {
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
	for _, in := range inputs {
		for _, other := range inputs {
			in.trimIDsLike(other)
		}
	}
	return nil
}

// trimIDsLike cuts the ids down to those of a view with a file for each sample, whose path leaves out their fixed part: sub-*.csv has 01 for sub-01.
func (in *Proposal) trimIDsLike(other *Proposal) {
	if other.Pattern() == "" || in.SamplePattern != "" || overlap(in.Samples(), other.Samples()) {
		return
	}
	patterns, lost := findPatterns(in.Samples(), other.Samples(), true)
	if len(patterns) == 1 && lost == "" {
		in.SamplePattern = patterns[0]
		in.explain("sample_pattern", "gives the ids that the * stands for in "+other.Pattern())
	}
}

func (in *Proposal) isHeadedAsFeatures() bool {
	heading, _ := in.firstColumn()
	return namesFeatures.MatchString(heading) && !namesSamples.MatchString(heading)
}

// labelsLine reports whether the first column's heading is only the label of a line in a stack, since another file has that column's ids.
func (in *Proposal) labelsLine(others []*Proposal) bool {
	_, rows := in.firstColumn()
	return in.Names != "" && slices.ContainsFunc(others, func(other *Proposal) bool {
		return !other.isHeadedAsFeatures() && overlap(rows, other.Samples()) || other != in && overlap(rows, other.outline.Names)
	})
}

// findIDsOf looks for another file's ids further right, if the first column lacks them or repeats them.
func (in *Proposal) findIDsOf(other *Proposal) {
	_, rows := in.firstColumn()
	ids := other.Samples()
	if in.ID != "" || in.isAssembled() || in == other || in.Transpose || areDistinct(rows) && overlap(rows, ids) || overlap(in.outline.Names, ids) {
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
	if !in.Transpose && !in.upright {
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
	if !in.Transpose && !areDistinct(rows) {
		// A first column that repeats, as one of chromosomes does, may share numbers with the ids by chance.
		if err := in.findPattern(other.Samples()); err != nil || in.Transpose {
			return err
		}
	}
	switch {
	case overlap(columns, other.Samples()):
		in.Turn("its columns are named like another file's samples")
	case !in.Transpose && overlap(rows, other.Samples()):
		otherHeading, _ := other.firstColumn()
		if sameColumns && heading == "" && otherHeading == "" && len(columns) > 2 && !in.upright && !other.upright {
			return fmt.Errorf("%s and %s have the same rows and the same columns, so either may be the samples; "+
				"head the first column with a word such as sample or gene, or set `transpose` to true or false", in.outline.File, other.outline.File)
		}
	case sameColumns && otherRows != nil && !namesSamples.MatchString(heading):
		in.Turn("the files share their columns, and not their rows")
	default:
		if err := in.findPattern(other.Samples()); err != nil {
			return err
		}
		if in.SamplePattern == "" && !other.Transpose && !overlap(rows, other.outline.Names) {
			// Both may lie sideways.
			if err := in.findPattern(other.outline.Names); err != nil {
				return err
			}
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
