// Package fit says what is fitted to which rows, and sees to it that nothing
// leaks: each fold learns its own preprocessing. An [Engine] does the fitting,
// and a [work.Runner] decides what is kept and where it runs.
package fit

import (
	"encoding/json"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/sdk"
)

// Pipeline is all that is learnt from rows. A search's candidates and its winner are pipelines.
type Pipeline struct {
	// Recipes has an entry per view.
	Recipes   []prep.Recipe
	Estimator *catalog.Estimator
	Params    sdk.Params
	// Seed is the workflow's, which random_state overrides.
	Seed uint64
}

// WithDimensions returns the pipeline of only the first k latent dimensions.
func (p Pipeline) WithDimensions(k int) Pipeline {
	p.Params = p.Params.Leading(k)
	return p
}

// OfDimension returns the one-dimensional pipeline with the settings of dimension d, counted from 0.
func (p Pipeline) OfDimension(d int) Pipeline {
	p.Params = p.Params.Dimension(d).Leading(1)
	return p
}

// MarshalJSON lists all that tells two pipelines apart, the plugin's code included.
func (p Pipeline) MarshalJSON() ([]byte, error) {
	code, err := p.Estimator.Family.Identity()
	if err != nil {
		return nil, err
	}
	return json.Marshal([]any{lists.Map(p.Recipes, prep.Recipe.String), p.Estimator.FullName(), code, p.Params, p.Seed})
}

// Confounds returns the regress_out operations of some views' recipes, each once.
func Confounds(recipes []prep.Recipe) (all []*prep.RegressOut) {
	for _, recipe := range recipes {
		all = lists.AppendNew(all, recipe.Confounds()...)
	}
	return all
}
