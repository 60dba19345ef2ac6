package steps

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fit learns one model on all training rows, with stated settings or a search's winner.
type fit struct {
	*learner
	settings *workflow.Fit
	// search is nil if the settings are stated.
	search *search
	// folds is nil without cv.
	folds []resample.Fold
}

func newFit(n *Node, settings *workflow.Fit, problems *problems) *fit {
	f := &fit{settings: settings}
	if settings.Estimator == nil {
		f.search = n.Parents[0].kind.(*search)
		f.learner = f.search.learner
	} else {
		f.learner = newLearner(n, settings.Model, problems)
	}
	if settings.CV != nil {
		var err error
		f.folds, err = f.data.split(*settings.CV, settings.RandomState)
		problems.add("cv", err)
	}
	return f
}

func (f *fit) blank() results.Result { return &results.Fit{} }

func (f *fit) chosen() (sdk.Params, error) {
	if f.search != nil {
		return f.search.chosen()
	}
	return f.estimator.Resolve(f.settings.Params, len(f.data.Views), f.node.seed)
}

// chooser treats stated settings as a search with one candidate.
func (f *fit) chooser() (*tuning, error) {
	if f.search != nil {
		return f.search.chooser()
	}
	settings := &workflow.Search{
		Model: f.settings.Model, Strategy: tune.Strategy{Spaces: []tune.Space{{}}},
		CV: workflow.CV{Folds: 5, Shuffle: true, Repeats: 1}, ErrorScore: math.NaN(), RandomState: f.settings.RandomState,
	}
	if f.settings.CV != nil {
		settings.CV = *f.settings.CV
	}
	t, _, err := f.newTuning(settings, lists.Range(f.data.Train.Len()))
	return t, err
}

func (f *fit) describe(d cache.Description) (cache.Description, error) {
	params, err := f.chosen()
	d = describeValues(f.describeHoldout(f.learner.describe(d)), "params.", params)
	if f.folds != nil {
		d = d.With("cv", fmt.Sprint(hashOf(f.folds), f.foldDoubts()))
	}
	return d, err
}

func (f *fit) foldDoubts() []string {
	doubts := f.data.foldDoubts(f.folds)
	if f.search != nil {
		doubts = append(doubts, "these rows also chose the settings, so the cross-validated correlations are optimistic; use outer_cv on the search")
	}
	return doubts
}

func (f *fit) run(ctx context.Context, work *Work) (results.Result, error) {
	params, err := f.chosen()
	if err != nil {
		return nil, err
	}
	result, err := f.fitWhole(ctx, work, params)
	if err != nil || f.folds == nil {
		return result, err
	}
	scores, err := f.crossValidator(work)(ctx, f.folds, []sdk.Params{params}, detail{Scores: true})
	if err != nil {
		return nil, err
	}
	var troubles tally
	for i, score := range scores[0] {
		if score.Failure != "" {
			return nil, fmt.Errorf("fold %d: %s", i, score.Failure)
		}
		troubles.add(func() string { return fmt.Sprint("fold ", i) }, "", score.Warnings)
	}
	result.CV = &results.CrossValidation{Folds: f.data.recordFolds(f.folds), Correlations: meanCorrelations(scores[0], params.Dimensions())}
	result.Warnings = slices.Concat(result.Warnings, f.foldDoubts(), troubles.warnings("fits in folds", ""))
	f.gatherScores(result, scores[0][:len(f.folds)/len(result.CV.Folds.Repeats)])
	return result, nil
}

// gatherScores puts the first repeat's test scores together. Each fold signs
// its dimensions for itself, so they are flipped, in all views alike, to agree
// with the whole model.
func (f *fit) gatherScores(result *results.Fit, scores []foldScore) {
	for v := range result.Views {
		result.Views[v].CVScores = mat.NewDense(len(result.IDs), len(result.Correlations), nil)
	}
	for i, score := range scores {
		rows, signs := f.folds[i].Test, make([]float64, len(result.Correlations))
		for v, view := range result.Views {
			numeric.Axpy(signs, 1, numeric.ColumnCorrelations(score.Scores[v], numeric.Rows(view.Scores, rows)))
		}
		for v, view := range result.Views {
			numeric.ScaleColumns(score.Scores[v], lists.Map(signs, func(agreement float64) float64 { return math.Copysign(1, agreement) }))
			for at, row := range rows {
				view.CVScores.SetRow(row, score.Scores[v].RawRowView(at))
			}
		}
	}
}
