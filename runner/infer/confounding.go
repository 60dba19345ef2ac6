package infer

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// confounding is all that the views' recipes read about the samples. A test allows for all of it in every view.
type confounding struct {
	// designs has the confounds of each regression as numbers.
	designs []*mat.Dense
	// groups is nil, or has a code for each row, which is the same for rows that every recipe centres together.
	groups []int
	// imputed lists the rows that lack a confound. They keep its effect in every view, and so are no evidence.
	imputed []int
	gaps    fit.SharedGaps
	// absorbing is nil, or has the blocks whose means the test takes out. The designs are as [prep.Covariates.Within] leaves them.
	absorbing []int
}

func newConfounding(recipes []prep.Recipe, rows *dataset.Rows, absorbing []int) (c confounding, err error) {
	c.absorbing = absorbing
	var seen []*prep.Covariates
	for view, recipe := range recipes {
		if !rows.Has(view) {
			continue
		}
		for _, covariates := range recipe.Covariates() {
			// Totals differ from view to view.
			if slices.Contains(seen, covariates) && !covariates.Totals {
				continue
			}
			seen = append(seen, covariates)
			adjusted := fit.Adjusted(rows, recipes, covariates)
			if covariates.Totals {
				adjusted = rows.Places(nil, view)
			}
			if err := c.add(covariates, rows, view, adjusted); err != nil {
				return c, err
			}
		}
	}
	if recipes != nil {
		c.gaps = fit.FindSharedGaps(recipes, rows)
	}
	slices.Sort(c.imputed)
	c.imputed = slices.Compact(c.imputed)
	return c, nil
}

// add takes the rows whose views are adjusted for the covariates, or nil for all.
func (c *confounding) add(covariates *prep.Covariates, rows *dataset.Rows, view int, adjusted []int) error {
	if name := covariates.Grouping(); name != "" {
		codes, err := rows.Codes(name)
		c.groups = resample.Intersect(codes, c.groups)
		return err
	}
	within := covariates.Within(rows.Samples, c.absorbing)
	design, err := designOf(within, rows, view, adjusted)
	if design != nil {
		c.designs = append(c.designs, design)
	}
	for _, row := range covariates.Imputed(rows.Samples) {
		if _, found := slices.BinarySearch(adjusted, row); found || adjusted == nil {
			c.imputed = append(c.imputed, row)
		}
	}
	return err
}

// designOf has the covariates of some rows, or of all for nil, as numbers. The other rows need none, and get the means.
func designOf(covariates prep.Covariates, rows *dataset.Rows, view int, chosen []int) (*mat.Dense, error) {
	if chosen == nil {
		return covariates.Design(rows.Samples, rows.X[view])
	}
	design, err := covariates.Design(rows.Samples.Take(chosen), matrix.Rows(rows.X[view], chosen))
	return fit.SpreadDesign(design, chosen, rows.Len()), err
}

// nuisance is what a test takes out of some rows: the means of groups, and then confounds.
type nuisance struct {
	// groups has each row's code, and members each group's rows. Both are nil if no means are taken out.
	groups  []int
	members [][]int
	// confounds have lost the groups' means too.
	confounds resample.Confounds
}

func newNuisance(groups []int, designs []*mat.Dense) (n nuisance, err error) {
	n.groups = groups
	if len(groups) > 0 {
		n.members = resample.Members(groups)
	}
	n.confounds, err = resample.NewConfounds(lists.Map(designs, n.demean)...)
	return n, err
}

// demean and remove may return x itself.
func (n nuisance) demean(x *mat.Dense) *mat.Dense {
	if n.members == nil {
		return x
	}
	return resample.Demean(x, n.members)
}

func (n nuisance) remove(x *mat.Dense) *mat.Dense { return n.confounds.Remove(n.demean(x)) }
