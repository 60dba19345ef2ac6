package related

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// A view is affected if close pairs resemble each other more by leastDifference, and by leastErrors standard errors.
	leastDifference = 0.05
	leastErrors     = 4
	// fewestRepeated is the least number of a column's values that must repeat. Fewer are classes, such as sex or genotype, unless the column is named like a subject.
	fewestRepeated = 8
	// mostFeatures and mostPairs bound the work for one column. At these sizes, a difference of 0.05 is still plain.
	mostFeatures = 512
	mostPairs    = 10_000
)

// unitRows standardises the features, and scales each row to length 1, so that the inner product of two rows is their cosine.
// A wide view's features are first added up into fewer, with random signs, which keeps inner products (Weinberger et al., 2009).
func unitRows(x *mat.Dense) *mat.Dense {
	n, p := x.Dims()
	means := numeric.Means(x)
	factors := numeric.Reciprocals(1, numeric.Norms(x, means))
	random := numeric.NewRand(0, "resemblance", 0)
	for j := range factors {
		factors[j] *= float64(2*random.IntN(2) - 1)
	}
	width := min(p, mostFeatures)
	units := mat.NewDense(n, width, nil)
	for i := range n {
		row := units.RawRowView(i)
		for j, v := range x.RawRowView(i) {
			row[j%width] += (v - means[j]) * factors[j]
		}
		if length := floats.Norm(row, 2); length > 0 {
			floats.Scale(1/length, row)
		}
	}
	return units
}

type pair = [2]int

// candidate is a way in which rows may be related: by a column or, if that is "", by their order.
type candidate struct {
	column       string
	close, other []pair
	// codes has each row's group in the column. measured says that it has fractions, and so names no groups.
	codes    []int
	measured bool
}

// explains reports whether c's groups hold another's close pairs at least twice as often as its other pairs.
func (c candidate) explains(another candidate) bool {
	if c.codes == nil || c.measured {
		return false
	}
	share := func(pairs []pair) float64 {
		return float64(lists.Count(pairs, func(p pair) bool { return c.codes[p[0]] == c.codes[p[1]] })) / float64(len(pairs))
	}
	return share(another.close) > 2*share(another.other)
}

// candidates leaves out the columns whose folded names are in skipped.
func candidates(rows *dataset.Rows, skipped []string) []candidate {
	all := []candidate{byOrder(rows.Len())}
	if rows.Samples == nil {
		return all
	}
	for _, column := range rows.Samples.Columns {
		if !slices.Contains(skipped, table.Fold(column.Name)) {
			all = append(all, byColumn(column))
		}
	}
	return all
}

// byOrder sets neighbours against rows that are 6 to 10 apart. A file that is merely sorted by class has both alike.
func byOrder(n int) (c candidate) {
	for i := range n - 1 {
		c.close = append(c.close, pair{i, i + 1})
		if far := i + 6 + i%5; far < n {
			c.other = append(c.other, pair{i, far})
		}
	}
	return c
}

// byColumn sets rows with the same value against rows with different ones. For numbers those are
// adjacent values, so that a smooth effect of age does not count. Without enough repeated values there are no pairs.
func byColumn(column *table.Column) candidate {
	codes, _ := column.Groups()
	c := candidate{column: column.Name, codes: codes, measured: slices.ContainsFunc(column.Numbers, sniff.IsFraction)}
	known := slices.DeleteFunc(lists.Range(len(codes)), func(row int) bool { return codes[row] < 0 })
	if len(known) == 0 {
		return c
	}
	groups := lists.Map(resample.Members(lists.Pick(codes, known)), func(places []int) []int { return lists.Pick(known, places) })
	if lists.Count(groups, func(rows []int) bool { return len(rows) > 1 }) < fewestRepeated && !sniff.RepeatsSubjects(column) {
		return c
	}
	random := numeric.NewRand(0, "pairs", 0)
	if column.Numbers != nil {
		slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(column.Numbers[a[0]], column.Numbers[b[0]]) })
	}
	for g, rows := range groups {
		for at, row := range rows {
			if at > 0 {
				c.close = append(c.close, pair{rows[at-1], row})
			}
			partners := known
			if column.Numbers != nil {
				partners = groups[min(g+1, len(groups)-1)]
			}
			if partner := partners[random.IntN(len(partners))]; codes[partner] != codes[row] {
				c.other = append(c.other, pair{row, partner})
			}
		}
	}
	return c
}

// compare gives the close pairs at least the variance of the others. Their own is larger if a few alone raise their mean, as in sparse views.
// It passes over views that are nil.
func (c candidate) compare(views []*mat.Dense, names []string) *Evidence {
	found := &Evidence{Column: c.column}
	if min(len(c.close), len(c.other)) < fewestRepeated {
		return found
	}
	for i, x := range views {
		if x == nil {
			continue
		}
		near, far := cosines(x, c.close), cosines(x, c.other)
		if min(len(near), len(far)) < fewestRepeated {
			continue
		}
		other, variance := stat.MeanVariance(far, nil)
		mean, own := stat.MeanVariance(near, nil)
		difference := mean - other
		errors := difference / math.Sqrt(max(own, variance)/float64(len(near))+variance/float64(len(far)))
		if difference >= leastDifference && errors >= leastErrors {
			found.Views = append(found.Views, names[i])
			if errors > found.StandardErrors {
				found.Close, found.Other, found.StandardErrors = other+difference, other, errors
			}
		}
	}
	return found
}

func cosines(units *mat.Dense, pairs []pair) (all []float64) {
	for at := 0; at < len(pairs); at += 1 + len(pairs)/mostPairs {
		// NaN says that one of the two rows lacks the view.
		if cosine := numeric.Dot(units.RawRowView(pairs[at][0]), units.RawRowView(pairs[at][1])); !math.IsNaN(cosine) {
			all = append(all, cosine)
		}
	}
	return all
}
