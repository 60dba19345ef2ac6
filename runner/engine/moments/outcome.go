package moments

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var errTooLarge = errors.New("some values are too large to score; check their units")

// solved is a solver's answer to a task: each view's weights on its principal directions.
type solved struct {
	*reduction
	sdk.Solution
	task fit.Task
	// index is the task's place in its batch.
	index int
	// tested has each view's test scores about the means, unless a model is to give them.
	tested []*mat.Dense
}

func (s solved) dimensions() int { return s.Coordinates[0].RawMatrix().Cols }

func needsModel(want fit.Want) bool { return want.Weights || want.Details }

// outcome gives what is wanted, each by its cheapest way.
func (s solved) outcome(want fit.Want) (*fit.Result, error) {
	o := &fit.Result{Diagnostics: s.Outcome}
	views := viewsOf(s.task)
	var model *sdk.LinearModel
	if needsModel(want) {
		// This also signs the coordinates.
		model = s.Model(lists.Map(s.axes, func(a *axes) *numeric.Basis { return a.Basis }), s.task.Params)
		o.Weights = lists.Map(model.Views, func(v sdk.LinearView) *mat.Dense { return v.Weights })
	}
	if s.task.Shuffles != nil && (want.Correlations || want.Loadings) {
		permutationsOf(s.task).measure(s, o)
	} else if want.Loadings && !want.CrossLoadings {
		o.Loadings = s.loadings(views)
	}
	needScores := want.Scores || want.Correlations && o.Correlations == nil || want.Loadings && o.Loadings == nil
	for i, v := range views {
		if needScores {
			o.Train = append(o.Train, s.task.Shuffle(i).Apply(s.trainScores(i, v, model)))
		}
		if v.tested {
			o.Test = append(o.Test, s.testScores(i, v, model))
		}
	}
	if slices.ContainsFunc(o.Test, func(scores *mat.Dense) bool { return !numeric.Finite(scores) }) {
		return nil, errTooLarge
	}
	if !want.Details {
		return o, nil
	}
	state, err := model.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("saving the model: %w", err)
	}
	o.State = state
	o.SquaredCovariance = s.squaredCovariance()
	o.Details = make([]fit.Details, len(views))
	return o, nil
}

// loadings follow from the decomposition if the features are the very columns that were decomposed. If not, they are nil.
func (s solved) loadings(views []*view) (loadings []*mat.Dense) {
	for i, v := range views {
		if s.task.Features[i] != v.train {
			return nil
		}
		loadings = append(loadings, s.axes[i].Loadings(s.Coordinates[i]))
	}
	return loadings
}

// trainScores are those that the model gives if there is one, so that a saved model scores the same.
func (s solved) trainScores(i int, v *view, model *sdk.LinearModel) *mat.Dense {
	if model != nil {
		return numeric.CenteredMul(v.train, model.Views[i].Means, model.Views[i].Weights)
	}
	return s.withMeans(i, s.axes[i].Scores(s.Coordinates[i]))
}

func (s solved) testScores(i int, v *view, model *sdk.LinearModel) *mat.Dense {
	if model != nil {
		return numeric.CenteredMul(v.test, model.Views[i].Means, model.Views[i].Weights)
	}
	return s.withMeans(i, s.tested[i])
}

// withMeans adds the means' scores, in place, if the solver saw centred views but its model does not centre.
func (s solved) withMeans(i int, scores *mat.Dense) *mat.Dense {
	if s.centred && !s.task.Params.Bool(sdk.Center) {
		a := s.axes[i]
		offsets := numeric.Mul(mat.NewDense(1, len(a.Means), a.Means), a.Expand(s.Coordinates[i]))
		scores.Apply(func(_, d int, score float64) float64 { return score + offsets.At(0, d) }, scores)
	}
	return scores
}
