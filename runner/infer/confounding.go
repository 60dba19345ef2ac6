package infer

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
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
			if err := c.add(covariates, rows, view); err != nil {
				return c, err
			}
		}
	}
	if recipes != nil {
		c.gaps = fit.FindSharedGaps(recipes, rows.X)
	}
	slices.Sort(c.imputed)
	c.imputed = slices.Compact(c.imputed)
	return c, nil
}

func (c *confounding) add(covariates *prep.Covariates, rows *dataset.Rows, view int) error {
	if name := covariates.Grouping(); name != "" {
		codes, err := rows.Codes(name)
		c.groups = resample.Intersect(codes, c.groups)
		return err
	}
	within := covariates.Within(rows.Samples, c.absorbing)
	design, err := within.Design(rows.Samples, rows.X[view])
	if design != nil {
		c.designs = append(c.designs, design)
	}
	c.imputed = append(c.imputed, covariates.Imputed(rows.Samples)...)
	return err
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
