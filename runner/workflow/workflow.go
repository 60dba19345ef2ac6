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

// Data is a named data set.
type Data struct {
	Name string
	Spec dataset.Spec
}

// Step is a node of the graph.
type Step struct {
	Name string
	Type string
	// Inputs are names of data sets or steps. Only a report may have several.
	Inputs []string
	// Data is the data set that the step descends from; nil for a report.
	Data *Data
	// Settings is a *Preprocess, *Fit, *Search, *Permtest or *Report.
	Settings any
}

// Preprocess takes a data set or another preprocess step.
type Preprocess struct {
	Ops    []prep.Op
	Export bool
}

// Model is an estimator with parameters.
type Model struct {
	Estimator *catalog.Estimator
	// Params are those that were written, each checked, for sdk.Spec.Resolve.
	// Per-view names such as c__gene are already merged into per-view lists.
	Params map[string]any
}

// Fit takes a data set, a preprocess step or a search.
type Fit struct {
	// Model is zero when the input is a search, whose winner is fitted.
	Model
}

// Search takes a data set or a preprocess step.
type Search struct {
	Model
	Method string
	// Grids hold the checked values of each name as it was written (c, c__0,
	// c__gene), in written order. A value has its parameter's Go type, or is
	// an []any for a per-view list.
	Grids            []map[string][]any
	CV               CV
	Refit            bool
	ReturnTrainScore bool
	// RandomState is the workflow's seed unless the step sets it.
	RandomState uint64
}

// CV says how rows are split into folds.
type CV struct {
	Folds   int
	Shuffle bool
}

// Permtest takes a fit or a search.
type Permtest struct {
	Method           string
	Permutations     int
	SaveNullLoadings bool
	RandomState      uint64
}

// Report takes any steps but reports.
type Report struct {
	Title string
}
