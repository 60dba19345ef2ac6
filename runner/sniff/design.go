package sniff

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// ManyFeatures is the width from which a view is taken for an assay's output, rather than a list of clinical items.
const ManyFeatures = 20

// areCodes reports whether numbers look like those of groups.
func areCodes(values []float64) bool {
	const mostGroups = 12
	levels := map[float64]bool{}
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		levels[v] = true
		if v != math.Trunc(v) || len(levels) > min(mostGroups, len(values)/3) {
			return false
		}
	}
	return true
}

// IsFraction is true of a number that is neither whole nor missing.
func IsFraction(v float64) bool { return !math.IsNaN(v) && v != math.Trunc(v) }

// numbersRows reports whether values are 1, 2, 3 or the like, in any order.
func numbersRows(values []float64) bool {
	const fewest = 10
	slices.Sort(values)
	for i, v := range values {
		if v != values[0]+float64(i) {
			return false
		}
	}
	return len(values) >= fewest
}

// findDesign names the features that seem to describe the samples. A name such as sex or batch above a few whole
// numbers counts anywhere. Weaker signs count only at either end of the table, where people add labels.
func findDesign(names []string, x mat.Matrix, plink bool) (design []string) {
	const mostSampled = 200
	column := func(j int) []float64 { return mat.Col(nil, j, x) }
	sampled, fractional := 0, 0
	for j := 0; j < len(names); j += 1 + len(names)/mostSampled {
		sampled++
		if slices.ContainsFunc(column(j), IsFraction) {
			fractional++
		}
	}
	// Among genotypes, counts or clinical items, a few whole numbers are nothing odd.
	measured := 3*fractional > 2*sampled
	found := make([]bool, len(names))
	for j, name := range names {
		found[j] = plink && pedigreeNames.MatchString(name) || designWords.MatchString(strings.ToLower(name)) && areCodes(column(j))
	}
	examine := func(j int) bool {
		values := slices.DeleteFunc(column(j), math.IsNaN)
		switch {
		case found[j], len(values) == 0, slices.Min(values) == slices.Max(values):
		case areCodes(values):
			found[j] = measured || len(names) >= ManyFeatures && mentionsDesign(names[j]) && !mentionsDesign(names[len(names)/2])
		case designWords.MatchString(strings.ToLower(names[j])):
			found[j] = len(names) >= ManyFeatures || measured && !slices.ContainsFunc(values, IsFraction)
		default:
			found[j] = measured && numbersRows(values)
		}
		return found[j]
	}
	for j := 0; j < len(names) && examine(j); {
		j++
	}
	for j := len(names) - 1; j >= 0 && examine(j); {
		j--
	}
	for j, name := range names {
		if found[j] {
			design = append(design, name)
		}
	}
	return design
}

// findLeftovers returns the features that count stray reads, and a glob for the lines that break such a total down, as TOTAL|PART does.
func findLeftovers(features []string) (found []string) {
	for _, name := range features {
		total, entry := name, name
		if at := strings.IndexAny(name, "|;:/"); at >= 0 {
			total, entry = strings.TrimSpace(name[:at]), name[:at+1]+"*"
		}
		if leftoverNames.MatchString(total) {
			found = lists.AppendNew(found, entry)
		}
	}
	return found
}

// NamesSubjects reports whether a column of the samples table labels many small groups, as subjects or families are.
func NamesSubjects(column *table.Column) bool {
	const fewestGroups, largestMeanSize = 5, 10
	_, levels := column.Groups()
	rows := len(column.Text)
	labels := namesSamples.MatchString(column.Name) || column.Numbers == nil && !mentionsDesign(column.Name)
	return labels && len(levels) >= fewestGroups && len(levels) < rows && rows <= largestMeanSize*len(levels)
}

// RepeatsSubjects reports whether a column is named like one of subjects or families, and has several labels, of which some repeat.
func RepeatsSubjects(column *table.Column) bool {
	codes, levels := column.Groups()
	known := lists.Count(codes, func(code int) bool { return code >= 0 })
	return subjectNames.MatchString(column.Name) && len(levels) > 1 && len(levels) < known
}

// LeaveOutNonFeatures excludes the columns of a loaded view that describe the samples or count stray reads, and
// the constant ones if they are fewer than mostListed. It reports whether there were any.
func (in *Proposal) LeaveOutNonFeatures(features, constant []string, x mat.Matrix, mostListed int) (changed bool) {
	design := findDesign(features, x, in.ID == "IID")
	constant = slices.DeleteFunc(slices.Clone(constant), func(name string) bool { return slices.Contains(design, name) })
	if len(design)+len(constant) == len(features) {
		return false // Nothing would be left.
	}
	changed = in.LeaveOut(design, "these describe the samples")
	changed = in.LeaveOut(findLeftovers(features), "reads that fit no feature") || changed
	if len(constant) < mostListed {
		changed = in.LeaveOut(constant, "constant") || changed
	}
	return changed
}
