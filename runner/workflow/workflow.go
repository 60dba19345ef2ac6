// Package workflow turns a YAML file into a checked graph of data sets and steps.
package workflow

import (
	"errors"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// Workflow is a checked workflow with every default filled in.
type Workflow struct {
	Snapshot
	// Name is the file's base name without its extension.
	Name string
	Seed uint64
	// Plugins are the families that it declares.
	Plugins catalog.Catalog
	// Data are in written order.
	Data []*Data
	// Steps are in written order, except that each follows its inputs.
	Steps []*Step

	// paths has the files that it names, by their place in the text.
	paths map[place]string
}

// Snapshot is a workflow as it was read, whatever becomes of its file.
type Snapshot struct {
	// Path is the file as the user named it.
	Path      string
	Text      []byte
	Overrides []string
	// Copies maps some of [Workflow.Files] to files to read in their place.
	Copies map[string]string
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

// DataSet returns the data set with a name, or nil if there is none.
func (w *Workflow) DataSet(name string) *Data {
	for _, data := range w.Data {
		if data.Name == name {
			return data
		}
	}
	return nil
}

// Data is a named data set.
type Data struct {
	Name string
	Spec dataset.Spec
	// Exchange is how the permutation tests treat blocks, unless they say otherwise.
	Exchange string
	// OwnDesign is set if a step brings its own folds or permutations, which then say how the rows are related.
	OwnDesign bool

	origin origin
}

// Step is a node of the graph.
type Step struct {
	Name string
	// Written is its name in the file, which all variants of a step share.
	Written string
	Type    string `key:"type" custom:"true" required:"true" help:"what the step does"`
	// Inputs are the names of the data sets and steps at all its ports, and Ports has them by key.
	Inputs []string `key:"input" custom:"true" help:"the data set or step that this one takes"`
	Ports  map[string][]string
	// Matrix only declares the key: each variant has its values in place.
	Matrix any `key:"matrix" custom:"true" help:"paths inside the step, each with a list of values; makes a step of each combination"`
	// Kind is the declaration of its Type.
	Kind *StepType
	// Data is the data set that the step descends from by its first port; nil if that takes many inputs.
	Data *Data
	// Settings is what Kind.Settings returned, filled in.
	Settings any

	// files are the tables that its keys name.
	files  []string
	origin origin
}

// IsVariant reports whether a matrix made the step, be it its own or an ancestor's.
func (s *Step) IsVariant() bool { return s.Name != s.Written }

// Model is an estimator with parameters.
type Model struct {
	Estimator *catalog.Estimator `key:"estimator" custom:"true" help:"the estimator's name"`
	// Params are those that were written, each checked, for sdk.Spec.Resolve.
	// Per-view names such as c__gene are already merged into per-view lists.
	Params  map[string]any `key:"params" custom:"true" help:"the estimator's parameters"`
	Outcome *Outcome       `key:"outcome" help:"the column of samples to predict, or the time and event of survival"`
}

// Search is the keys of a search.
type Search struct {
	// Model enters the key by the search's plan, with its defaults.
	Model  `digest:"-"`
	Method string `key:"method" default:"grid" choices:"grid,random,halving-grid,halving-random" help:"how candidates are chosen"`
	// Strategy is what Method and the keys of strategyKeys amount to.
	Strategy   tune.Strategy
	CV         CV     `key:"cv" help:"the number of folds, or how to make them; by default 5"`
	OuterCV    *CV    `key:"outer_cv" help:"folds for nested cross-validation"`
	Scoring    string `key:"scoring" choices:"mean_correlation,first_correlation,sum_correlation,neg_ey_loss,balanced_accuracy,auc,q2,concordance" help:"what is maximised on test rows; by default balanced_accuracy for labels, q2 for a number, concordance for survival, and otherwise mean_correlation"`
	Sequential bool   `key:"sequential" help:"tune one dimension after another"`
	Select     string `key:"select" default:"best" choices:"best,one_se" help:"one_se takes the fewest features within a standard error of the best"`
	Refit      bool   `key:"refit" default:"true" help:"fit the winner to all training rows"`
	// ErrorScore is the score of a failed fit, unless Raise makes that stop the search.
	ErrorScore       float64
	Raise            bool
	ReturnTrainScore bool `key:"return_train_score" help:"also score each fold's training rows; on by default for halving"`
	// RandomState is the workflow's seed unless the step sets it.
	RandomState uint64 `key:"random_state" help:"seed of the folds and the draws; by default the workflow's"`

	written strategyKeys
}

func (search *Search) furtherKeys() any { return &search.written }

// CV says how rows are split into folds.
type CV struct {
	Folds        int     `key:"folds" default:"5" min:"2" max:"10000" help:"the number of folds"`
	TestFraction float64 `key:"test_fraction" above:"0" below:"1" help:"in place of folds, each repeat is one random split that tests this share"`
	Shuffle      bool    `key:"shuffle" default:"true" help:"shuffle the rows before splitting them"`
	Repeats      int     `key:"repeats" default:"1" min:"1" max:"1000" help:"the number of shuffles"`
	Groups       string  `key:"groups" help:"the column of samples whose groups stay together, in these folds and in all other splits of the data set"`
	Stratify     string  `key:"stratify" help:"the column of samples whose labels are spread evenly"`
	Column       string  `key:"column" help:"the column of samples that gives each row's test fold"`
}

// Check refuses keys that contradict each other.
func (cv *CV) Check() error {
	switch {
	case cv.Column != "" && (cv.Repeats > 1 || cv.Groups != "" || cv.Stratify != ""):
		return errors.New("column gives the folds, so repeats, groups and stratify cannot go with it")
	case cv.TestFraction > 0 && (cv.Repeats < 2 || cv.Column != ""):
		return errors.New("test_fraction needs the number of random splits, such as repeats: 50, and no column; for a single split, use a holdout")
	case cv.Repeats > 1 && !cv.Shuffle:
		return errors.New("without shuffle every repeat has the same folds; remove one of the two keys")
	}
	return nil
}
