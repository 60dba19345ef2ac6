package prep

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// factorsOf splits a term such as age*sex into the columns that it names. A column's own name may
// hold a *, so the longest name that the table has comes first. A term with an empty part is left whole.
func factorsOf(term string, samples *table.Frame) (factors []string) {
	if samples == nil || !strings.Contains(term, "*") {
		return []string{term}
	}
	names := lists.Map(samples.Columns, func(column *table.Column) string { return column.Name })
	parts := strings.Split(term, "*")
	for len(parts) > 0 {
		count := len(parts)
		for count > 1 && !hasName(names, strings.Join(parts[:count], "*")) {
			count--
		}
		factors = append(factors, strings.TrimSpace(strings.Join(parts[:count], "*")))
		parts = parts[count:]
	}
	if len(factors) == 1 || slices.Contains(factors, "") {
		return []string{term}
	}
	return factors
}

func hasName(names []string, name string) bool {
	folded := table.Fold(name)
	return slices.ContainsFunc(names, func(other string) bool { return table.Fold(other) == folded })
}

// Names lists the columns of the table that are read: those named alone, and those in interactions.
func (c *Covariates) Names(samples *table.Frame) (names []string) {
	for _, term := range c.Columns {
		factors := factorsOf(term, samples)
		for _, name := range factors {
			if len(factors) == 1 || !hasName(names, name) && !hasName(c.Columns, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// interactions lists each product once, as increasing positions among [Covariates.Names].
// As in R's formulas, a*b*c stands for every product of two or more of its columns.
func (c *Covariates) interactions(samples *table.Frame) (all [][]int) {
	names := lists.Map(c.Names(samples), table.Fold)
	for _, term := range c.Columns {
		positions := lists.Map(factorsOf(term, samples), func(name string) int { return slices.Index(names, table.Fold(name)) })
		slices.Sort(positions)
		subsets := [][]int{nil}
		for _, position := range slices.Compact(positions) {
			for _, subset := range subsets {
				subsets = append(subsets, append(slices.Clip(subset), position))
			}
		}
		for _, subset := range subsets {
			if len(subset) > 1 && !slices.ContainsFunc(all, func(known []int) bool { return slices.Equal(known, subset) }) {
				all = append(all, subset)
			}
		}
	}
	return all
}

// learnInteraction codes a product of confounds. That of labels alone is a label for each combination,
// so that one which the training rows lack is a new level like any other.
func learnInteraction(factors Confounds, in input) (Confound, error) {
	name := strings.Join(lists.Map(factors, func(factor Confound) string { return factor.Name }), "*")
	if !slices.ContainsFunc(factors, func(factor Confound) bool { return factor.Levels == nil }) {
		column, err := factors.combinations(name, in.samples)
		if err != nil {
			return Confound{}, err
		}
		confound := learnConfound(column, true, false)
		confound.Factors = factors
		return confound, nil
	}
	products, err := factors.products(in)
	if err != nil {
		return Confound{}, err
	}
	return Confound{Name: name, Means: numeric.Means(products), Factors: factors}, nil
}

// multiplies reports whether the design columns are [Confounds.products], less their means.
func (c Confound) multiplies() bool { return c.Factors != nil && c.Levels == nil }

// combinations joins each row's labels, spelt as the training rows spell them.
func (c Confounds) combinations(name string, samples *table.Frame) (*table.Column, error) {
	const times = "×"
	var cells []string
	for _, factor := range c {
		column, err := factor.column(samples)
		if err != nil {
			return nil, err
		}
		codes, labels, known := factor.groups(column)
		spelt := make([]string, len(labels))
		for code, label := range labels {
			if known[code] >= 0 {
				label = factor.Levels[known[code]]
			}
			spelt[code] = strings.ReplaceAll(label, times, times+times) // So that no two combinations read alike.
		}
		if cells == nil {
			cells = lists.Pick(spelt, codes)
			continue
		}
		for row, code := range codes {
			cells[row] += " " + times + " " + spelt[code]
		}
	}
	return &table.Column{Name: name, Text: cells}, nil
}

// products has a column for each way of multiplying one design column of every confound.
func (c Confounds) products(in input) (*mat.Dense, error) {
	first, err := c[:1].encode(in)
	if err != nil || len(c) == 1 {
		return first, err
	}
	rest, err := c[1:].products(in)
	if err != nil {
		return nil, err
	}
	n, width := rest.Dims()
	products := mat.NewDense(n, len(c[0].Means)*width, nil)
	for i := range n {
		for j, v := range first.RawRowView(i) {
			numeric.Axpy(products.RawRowView(i)[j*width:(j+1)*width], v, rest.RawRowView(i))
		}
	}
	return products, nil
}
