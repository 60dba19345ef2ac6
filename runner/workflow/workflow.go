// Package workflow turns a YAML file into a checked graph of data sets and steps.
package workflow

import (
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/prep"
)

// Workflow is a checked workflow with every default filled in.
type Workflow struct {
	// Path is the file as the user named it.
	Path string
	// Name is the file's base name without its extension.
	Name string
	Seed uint64
	// Data are in written order.
	Data []*Data
	// Steps are in written order, except that each follows its inputs.
	Steps []*Step
}

// Step returns the step with a name, or nil if there is none.
func (w *Workflow) Step(name string) *Step {
	for _, step := range w.Steps {
		if step.Name == name {
			return step
		}
	}
	return nil
}

// Data is a named data set.
type Data struct {
	Name string
	Spec dataset.Spec

	origin origin
}

// Step is a node of the graph.
type Step struct {
	Name string
	Type string `key:"type" custom:"true" required:"true" help:"what the step does"`
	// Inputs are names of data sets or steps. Only a report may have several.
	Inputs []string `key:"input" custom:"true" help:"the data set or step that this one takes"`
	// Data is the data set that the step descends from; nil for a report.
	Data *Data
	// Settings is a *Preprocess, *Fit, *Search, *Permtest or *Report.
	Settings any

	origin origin
}

// Preprocess takes a data set or another preprocess step.
type Preprocess struct {
	Ops    []prep.Op `key:"ops" custom:"true" required:"true" help:"the operations, in order"`
	Export bool      `key:"export" help:"write the preprocessed views as CSV files"`
}

// Model is an estimator with parameters.
type Model struct {
	Estimator *catalog.Estimator `key:"estimator" custom:"true" help:"the estimator's name"`
	// Params are those that were written, each checked, for sdk.Spec.Resolve.
	// Per-view names such as c__gene are already merged into per-view lists.
	Params map[string]any `key:"params" custom:"true" help:"the estimator's parameters"`
}

// Fit takes a data set, a preprocess step or a search.
type Fit struct {
	// Model is zero when the input is a search, whose winner is fitted.
	Model
}

// Search takes a data set or a preprocess step.
type Search struct {
	Model
	Method string `key:"method" default:"grid" choices:"grid" help:"how candidates are chosen"`
	// Grids hold the checked values of each name as it was written (c, c__0,
	// c__gene), in written order. A value has its parameter's Go type, or is
	// an []any for a per-view list.
	Grids            []map[string][]any `key:"param_grid" custom:"true" required:"true" help:"the values to try for each parameter"`
	CV               CV                 `key:"cv" help:"the number of folds, or how to make them"`
	Refit            bool               `key:"refit" default:"true" help:"fit the winner to all training rows"`
	ReturnTrainScore bool               `key:"return_train_score" help:"also score each fold's training rows"`
	// RandomState is the workflow's seed unless the step sets it.
	RandomState uint64 `key:"random_state" help:"seed of the folds; by default the workflow's"`
}

// CV says how rows are split into folds.
type CV struct {
	Folds   int  `key:"folds" default:"5" min:"2" max:"10000" help:"the number of folds"`
	Shuffle bool `key:"shuffle" default:"true" help:"shuffle the rows before splitting them"`
}

// Permtest takes a fit or a search.
type Permtest struct {
	Method           string `key:"method" default:"simple" choices:"simple" help:"the kind of test"`
	Permutations     int    `key:"n_permutations" default:"1000" min:"1" max:"10000000" help:"the number of permutations"`
	SaveNullLoadings bool   `key:"save_null_loadings" help:"write every permutation's loadings"`
	RandomState      uint64 `key:"random_state" help:"seed of the permutations; by default the workflow's"`
}

// Report takes any steps but reports.
type Report struct {
	Title string `key:"title" help:"the report's heading"`
}
