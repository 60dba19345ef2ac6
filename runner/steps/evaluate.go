package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var evaluateType = &workflow.StepType{
	Name: "evaluate", Gives: workflow.Results,
	Ports:    []workflow.Port{{Key: "input", Takes: workflow.FittedModel}, {Key: "data", Takes: workflow.DataSet}},
	Settings: func(seed uint64) any { return &Evaluate{RandomState: seed} },
	Result:   results.EvaluationJSON{},
}

// Evaluate applies a model, as it was fitted, to another data set.
type Evaluate struct {
	Data         string   `key:"data" custom:"true" help:"the data set to apply the model to, which must be given"`
	Predict      []string `key:"predict" help:"the views to predict from the others"`
	Permutations int      `key:"n_permutations" default:"1000" min:"1" max:"10000000" help:"the number of permutations"`
	RandomState  uint64   `key:"random_state" help:"seed of the permutations; by default the workflow's"`

	node *step.Node
	// The shuffler's source has the other data set as its held-out rows.
	shuffler
	predicted []int
}

// Bind implements [step.Step].
func (e *Evaluate) Bind(n *step.Node, problems *step.Problems) {
	e.node = n
	if problems.Any() {
		return
	}
	cohort := n.Flow.DataSet(n.Ports["data"][0])
	e.Data = cohort.Name
	data, err := n.Source.Data.WithCohort(n.Sources[e.Data].Data, cohort.Spec.MatchIDs)
	if err != nil {
		problems.Add("data", fmt.Errorf("data set %q: %w", e.Data, err))
		return
	}
	e.shuffler = shuffler{
		source: step.Source{Data: data, Recipes: n.Source.Recipes}, exchange: cohort.Exchange, seed: e.RandomState, cohort: true,
		test: infer.Test{Method: infer.HeldOut{}, Reason: "the model has not seen these samples", Permutations: e.Permutations},
	}
	present := data.Holdout.Present()
	for _, view := range present {
		problems.Add("data", checkConfounds(data, view, e.source.Recipes[view]))
		problems.Add("data", checkComplete(e.source, view, !takesGaps(n.Model)))
		if !problems.Any() {
			problems.Add("data", checkRange(e.source, view))
		}
	}
	for _, name := range e.Predict {
		view, err := tune.FindView(name, data.ViewNames())
		if err == nil && slices.Equal(present, []int{view}) {
			err = fmt.Errorf("a view is predicted from the others, and data set %q has only %s", e.Data, name)
		}
		problems.Add("predict", err)
		if !slices.Contains(e.predicted, view) {
			e.predicted = append(e.predicted, view)
		}
	}
	if problems.Any() {
		return
	}
	problems.Add("data", e.checkRelations(cohort))
	// Samples too few to test can still be scored and predicted.
	if err := e.shuffleHeldOutViews(); err != nil {
		e.warnings = append(e.warnings, fmt.Sprint("the views' correlations are not tested: ", err))
	}
	e.shuffleHeldOutOutcome()
}

// checkRelations looks at the new samples as they would be if the model's recipes were learnt on them.
func (e *Evaluate) checkRelations(cohort *workflow.Data) error {
	own := step.Source{Data: e.node.Sources[e.Data].Data}
	for _, name := range own.Data.ViewNames() {
		own.Recipes = append(own.Recipes, e.source.Recipes[slices.Index(e.source.Data.ViewNames(), name)])
	}
	outcome := e.source.Data.HoldoutTarget
	if outcome != nil && len(outcome.Known()) == 0 {
		outcome = nil
	}
	switch {
	case outcome == nil && len(own.Recipes) < 2:
		return nil // Nothing is tested.
	case e.source.Data.Blocks != "" || e.source.Data.Time != "":
		return checkStationary(own, e.exchangeOf(e.source.Data.Holdout))
	}
	return checkRelated(cohort, own, outcome)
}

// Names lists the scores and all predictions.
func (*Evaluate) Names(views []string) []string {
	return append(perView(views, "scores", "deviation", "predicted", "q2"), "factors.csv", "predictions.csv", "confusion.csv")
}

// Memory implements [step.Large].
func (e *Evaluate) Memory() local.Need {
	null := float64(e.Permutations) * nullNumbers(e.node)
	return withRepeats(float64(e.node.Sources[e.Data].Data.Values()), 0, null, "lower n_permutations")
}

// Blank implements [step.Step].
func (e *Evaluate) Blank() results.Result { return &results.Evaluation{} }

// Describe implements [step.Step].
func (e *Evaluate) Describe(d cache.Description) (cache.Description, error) {
	d, err := describeModel(d, e.node)
	return e.source.DescribeHoldout(d), err
}

// Run implements [step.Step].
func (e *Evaluate) Run(ctx context.Context, env step.Env) (results.Result, error) {
	m, err := fittedModel(ctx, e.node.Parents[0], env)
	if err != nil {
		return nil, err
	}
	if m.Fit.Model == nil {
		return nil, fmt.Errorf("the model of %s could not be saved, so it scores only the rows that it is fitted with; give those of %q as the holdout instead", m.Fit.Estimator, e.Data)
	}
	saved, err := model.Decode(m.Fit.Model)
	if err != nil {
		return nil, err
	}
	for i, view := range saved.Views {
		view.Recipe.Reconnect(m.Pipeline.Recipes[i])
	}
	data := e.source.Data
	result := &results.Evaluation{Data: e.Data, IDs: data.Holdout.IDs}
	var scored *fit.Scored
	err = env.Runner.Do(ctx, func() (err error) {
		if scored, err = fit.Score(ctx, env.Engines, m.Pipeline.Estimator, saved, data.Dataset, data.Holdout); err != nil {
			return err
		}
		result.Views = scored.Views
		result.Factors = scored.Factors
		if saved.Outcome != nil {
			result.Predictions, result.Warnings = fit.PredictNew(saved.Outcome.Readout, scored.Scores, data.HoldoutTarget, data.ResamplingUnits(data.Holdout), result.IDs, data.ViewNames())
		}
		for _, view := range e.predicted {
			result.Predicted = append(result.Predicted, scored.PredictView(view))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if result.Test, err = e.runTest(ctx, m, scored, result.Predictions); err != nil {
		return nil, err
	}
	result.Warnings = slices.Concat(scored.Warnings, result.Warnings, result.Test.Warnings, e.warnings)
	return result, nil
}

// runTest has the new samples stand in for the model's held-out rows.
func (e *Evaluate) runTest(ctx context.Context, m infer.Model, scored *fit.Scored, predictions *results.Predictions) (*results.Permtest, error) {
	m.Session.Data = e.source.Data.Data
	m.Fit = new(*m.Fit)
	m.Fit.HoldoutPredictions = predictions
	m.Fit.Views = slices.Clone(m.Fit.Views)
	for i, scores := range scored.Scores {
		m.Fit.Views[i].HoldoutScores = scores
	}
	return e.test.Run(ctx, m)
}
