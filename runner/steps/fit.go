package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var fitType = &workflow.StepType{
	Name: "fit", Ports: workflow.Input(workflow.Rows | workflow.Pipeline), Gives: workflow.FittedModel | workflow.Results,
	Settings: func(seed uint64) any { return &Fit{RandomState: seed} },
	Result:   results.FitJSON{},
}

// Fit learns one model on all training rows, with stated settings or a search's winner.
type Fit struct {
	// Model is zero when the input is a search. It enters the key among the inputs, with its defaults.
	workflow.Model `digest:"-"`
	CV             *workflow.CV `key:"cv" help:"also cross-validate: the number of folds, or how to make them"`
	RandomState    uint64       `key:"random_state" help:"seed of the folds; by default the workflow's"`

	node *step.Node
	// folds is nil without cv.
	folds []resample.Fold `digest:"cv"`
	// related warns of rows that look so.
	related []string
}

// Read reads the custom keys.
func (f *Fit) Read(r workflow.Reader) {
	r.Folds("cv", f.CV)
	switch input := r.InputGives(); {
	case input&workflow.Pipeline != 0:
		for _, key := range []string{"estimator", "params", "outcome"} {
			if r.Has(key) {
				r.Errorf(key, "the search %q supplies the estimator, its parameters and any outcome; remove %q", r.Inputs[0], key)
			}
		}
	case input != 0 || r.Has("estimator"):
		r.Model(&f.Model)
	}
}

// Bind implements [step.Step].
func (f *Fit) Bind(n *step.Node, problems *step.Problems) {
	f.node = n
	if n.Model == nil {
		n.Model = &step.Model{Base: bindEstimator(n, f.Model, problems), Pipeline: f.pipeline, CV: f.CV}
		n.Model.Settings = tune.Settings{Strategy: tune.Strategy{Spaces: []tune.Space{{}}}, Seed: f.RandomState}
		bindNeeds(n, problems)
	}
	if f.CV != nil || n.Source.Data.Holdout != nil {
		f.related = checkRelatedInFolds(n, problems)
	}
	if f.CV == nil {
		return
	}
	n.Model = new(*n.Model)
	n.Model.TestCV = cmp.Or(n.Model.TestCV, f.CV)
	var err error
	f.folds, err = split(n.Source.Data, *f.CV, f.RandomState, nil)
	problems.Add("cv", err)
}

func (f *Fit) pipeline() (p fit.Pipeline, err error) {
	p = f.node.Model.Base
	p.Params, err = p.Estimator.Resolve(p.Params, len(p.Recipes), p.Seed)
	return p, err
}

// Names lists the files of any estimator.
func (*Fit) Names(views []string) []string {
	tables := perView(views, "scores", "holdout_scores", "cv_scores", "loadings", "weights", "directions",
		"importance", "shape", "partial_dependence", "deviation", "holdout_deviation", "selected", "feature_weights", "components")
	return append(tables, "folds.csv", "factors.csv", "holdout_factors.csv", "model.ccaflow", "cv_predictions.csv", "cv_confusion.csv", "holdout_predictions.csv", "holdout_confusion.csv")
}

// Memory implements [step.Large].
func (f *Fit) Memory() local.Need {
	own := modelFootprint(f.node)
	if f.folds != nil {
		return needOf(own.model(), own.resample(), smallerData)
	}
	return needOf(own.model(), own.working, smallerData)
}

// Blank implements [step.Step].
func (f *Fit) Blank() results.Result { return &results.Fit{} }

// Describe implements [step.Step].
func (f *Fit) Describe(d cache.Description) (cache.Description, error) {
	d, err := describeModel(d, f.node)
	return f.node.Source.DescribeHoldout(d), err
}

func (f *Fit) foldWarnings() []string {
	warnings := classWarnings(f.node.Source.Data.Target, f.folds)
	if f.node.Model.Search != nil {
		warnings = append(warnings, "these rows also chose the settings, so the cross-validated correlations are optimistic; use outer_cv on the search")
	}
	return warnings
}

// Run implements [step.Step].
func (f *Fit) Run(ctx context.Context, env step.Env) (results.Result, error) {
	pipeline, err := f.node.Model.Pipeline()
	if err != nil {
		return nil, err
	}
	session := f.node.Session(env)
	result, err := session.Final(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	result.Warnings = slices.Concat(result.Warnings, f.related)
	if f.folds == nil {
		return result, nil
	}
	warnings, err := tune.CrossValidate(ctx, session, pipeline, f.folds, result)
	if err != nil {
		return nil, err
	}
	if f.node.Model.Search != nil {
		result.CV.Predictions = nil // They would flatter the model.
	}
	result.Warnings = slices.Concat(result.Warnings, f.foldWarnings(), warnings)
	return result, nil
}

// Show implements [step.Shown].
func (f *Fit) Show(shown *report.Step) {
	showEstimator(shown, f.node)
	if f.CV != nil {
		shown.Folds = foldWords(f.node.Source.Data, *f.CV)
	}
}
