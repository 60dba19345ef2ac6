// Package report turns the results of steps into a page, a summary and figures.
package report

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Study is all that a report shows. The same Study gives the same bytes.
type Study struct {
	Title string
	Seed  uint64
	// Version is ccaflow's, Build the hash of its program, and Platform Go's version and target.
	Version, Build, Platform string
	// Formats are those of the figures' files, besides SVG.
	Formats []string
	Data    []Data
	// Steps are the report's inputs and all their ancestors, each after its input.
	Steps []Step
}

// data is the zero value for a name that the study lacks.
func (s Study) data(name string) Data {
	for _, d := range s.Data {
		if d.Name == name {
			return d
		}
	}
	return Data{}
}

// Data describes a data set.
type Data struct {
	Name string
	// Cohort is set if models were only applied to it. All its rows then count among Samples.
	Cohort bool
	// Samples counts the training rows, and HeldOut the others.
	Samples, HeldOut int
	// IDs are those of the training and then the held-out rows, and Dropped those of the
	// samples that a view lacks. They serve only to keep ids out of the report.
	IDs, Dropped []string
	// Names, if not nil, are what to call the same rows.
	Names []string
	// Blocks names the column of related samples, if there is one.
	Blocks string
	// Time names the column that orders a series, or is "rows". Independent is set if the workflow says that no samples are related.
	Time        string
	Independent bool
	Views       []ViewSummary
	// Patterns are nil unless some samples lack a view that others of their set have. The commonest comes first.
	Patterns []Pattern
	// Columns mark samples in figures. The first colours the score plots.
	Columns  []Column
	Warnings []string
}

// Pattern counts the training and the held-out samples that have just some views.
type Pattern struct {
	// Has has an entry for each view.
	Has              []bool
	Samples, HeldOut int
}

// Column is one of the samples table, with its text for the training and then the held-out rows.
type Column struct {
	Name  string
	Cells []string
	// Labelled is set if the cells are known to be labels, even if they look like numbers.
	Labelled bool
}

// ViewSummary describes one view of a data set.
type ViewSummary struct {
	Name     string
	Features int
	Missing  int
	// Hash and HoldoutHash are the BLAKE3 hashes of the rows as parsed, in hexadecimal.
	Hash, HoldoutHash string
}

// Step is a finished step.
type Step struct {
	Name string
	Type string
	// Inputs name data sets or steps, and Data the data set that it descends from, if there is but one.
	Inputs []string
	Data   string
	// Settings are the step's keys with their values, defaults included.
	Settings []string
	// Recipes has, for each view, the operations applied so far.
	Recipes [][]Operation
	// Estimator spells out a model's name, Citation is its paper, and Params are the settings that a paper should give.
	Estimator, Citation string
	Params              []Param
	// Links is nil unless the estimator has a design of links between views.
	Links *mat.Dense
	// Searched has what each space of a search tries.
	Searched [][]Range
	// Folds and OuterFolds say in words how rows were split, if they were.
	Folds, OuterFolds string

	Result results.Result
	// Section, if not nil, makes the step's own part of the page. model names the model that the step makes or takes, or is "".
	// It must read only its arguments, since nothing else is in the report's cache key.
	Section func(step Step, model string) Section `digest:"-"`
	// Finding, if not nil, gives paragraphs for the findings of the model that the step takes, and leaves its section unfolded. It too must read only its argument.
	Finding func(Step) []string `digest:"-"`
	// TakesGaps is set if the estimator does.
	TakesGaps bool
	// Features gives a model's training rows of one view, on the scale of their loadings.
	Features     func(view int) (matrix.Matrix, error) `digest:"-"`
	Associations []results.Association
	// Warnings are those that arose in the report itself.
	Warnings []string
}

// Operation is one entry of a recipe.
type Operation struct {
	Name    string
	Options []string
	// Words complete "Features were".
	Words, Citation string
}

// Param is a setting of an estimator, with one value or one for each view.
type Param struct {
	Words  string
	ByView []any
}

// Range is the values that a search tries. If they are drawn, Drawn says how, and Values has the two ends.
type Range struct {
	Words, Drawn string
	Values       []any
}
