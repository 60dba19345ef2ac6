package host

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/principal"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var errTooLarge = errors.New("some values are too large to score; check their units")

// reduction is a reduced problem as it travels. Tasks that share one send it once.
type reduction struct {
	*principal.Reduced
	variances []View
	crosses   []*Matrix
}

func newReduction(reduced *principal.Reduced) *reduction {
	r := &reduction{Reduced: reduced}
	for _, axes := range reduced.Axes {
		r.variances = append(r.variances, View{Train: Transient(mat.NewDense(1, axes.Rank(), axes.Variances()))})
	}
	for _, cross := range reduced.Crosses {
		r.crosses = append(r.crosses, Transient(cross))
	}
	return r
}

// solve runs the batch of an [sdk.Solver]. The work on rows is done here, and the plugin gets what is left.
func (h *Host) solve(ctx context.Context, batch Batch, each func(task int, result Result) error) error {
	numeric.Lend(batch.SpareCores)
	defer numeric.Lend(-batch.SpareCores)
	small := Batch{Estimator: batch.Estimator, ViewNames: batch.ViewNames, Want: Want{Weights: true}}
	var (
		sent     []int
		failures = make([]error, len(batch.Tasks))
		known    = map[*principal.Reduced]*reduction{}
	)
	h.warm(batch.Estimator.Family)
	err := h.unlessCancelled(ctx, func() {
		for i := 0; i < len(batch.Tasks) && ctx.Err() == nil; i++ {
			task := batch.Tasks[i]
			var reduced *principal.Reduced
			if reduced, failures[i] = task.reduce(&batch); failures[i] != nil {
				continue
			}
			if known[reduced] == nil {
				known[reduced] = newReduction(reduced)
			}
			sent = append(sent, i)
			small.Tasks = append(small.Tasks, Task{Views: known[reduced].variances, Params: task.Params, Seed: task.Seed, reduction: known[reduced]})
		}
	})
	if err != nil {
		return interrupted(batch.Estimator.Family, err)
	}
	for i, failure := range failures {
		if failure != nil {
			if err := each(i, Result{Failure: failure.Error()}); err != nil {
				return err
			}
		}
	}
	return h.send(ctx, small, func(i int, result Result) error {
		if result.Failure == "" {
			if err := result.expand(batch.Want, batch.Tasks[sent[i]], small.Tasks[i].reduction.Reduced); err != nil {
				return err
			}
		}
		return each(sent[i], result)
	})
}

func (t Task) reduce(batch *Batch) (*principal.Reduced, error) {
	problem := t.Problem
	if problem == nil {
		views := make([]*principal.View, len(t.Views))
		for i, view := range t.Views {
			views[i] = principal.NewView(numeric.Rows(view.Train.transient, view.Order), view.Test.values(), nil)
		}
		problem = principal.NewProblem(batch.ViewNames, views, nil)
	}
	reduced, err := problem.Reduce(batch.Estimator.Centers(t.Params))
	if err != nil {
		return nil, err
	}
	return reduced, sdk.CheckRanks(batch.ViewNames, reduced.Ranks(), t.Params.Dimensions())
}

// unlessCancelled returns as soon as ctx ends. A decomposition cannot be
// stopped, so do may then go on unheeded.
func (h *Host) unlessCancelled(ctx context.Context, do func()) error {
	ended := make(chan any, 1)
	go func() {
		defer func() {
			cause := recover()
			if cause != nil {
				h.opts.Log.Debug().Msg(string(debug.Stack()))
			}
			ended <- cause
		}()
		do()
	}()
	select {
	case cause := <-ended:
		if cause != nil {
			panic(cause)
		}
	case <-ctx.Done():
	}
	return ctx.Err()
}

// expand turns weights on principal directions into what was wanted of the task.
func (r *Result) expand(want Want, task Task, reduced *principal.Reduced) (err error) {
	r.Solved = &principal.Solved{Reduced: reduced}
	bases := make([]*numeric.Basis, len(r.Views))
	for i, view := range r.Views {
		r.Solved.Coordinates, bases[i] = append(r.Solved.Coordinates, view.Weights), reduced.Axes[i].Basis
	}
	clear(r.Views)
	if want.Weights || want.Details {
		err = r.takeModel(sdk.Solution{Coordinates: r.Solved.Coordinates, Outcome: r.Diagnostics}.Model(bases, task.Params), want, task)
	} else {
		r.takeScores(want, task)
	}
	for _, view := range r.Views {
		if view.Test != nil && !numeric.Finite(view.Test) {
			return errTooLarge
		}
	}
	return err
}

// takeScores leaves the dimensions unsigned, which no correlation between views can tell.
func (r *Result) takeScores(want Want, task Task) {
	for i, axes := range r.Solved.Axes {
		coordinates, part := r.Solved.Coordinates[i], &r.Views[i]
		if part.Test = axes.TestScores(coordinates); want.TrainScores {
			part.Train = axes.Scores(coordinates)
		}
		if r.Solved.Centred && !task.Params.Bool(sdk.Center) {
			// The solver saw centred views, but its model keeps their means.
			offsets := numeric.Mul(mat.NewDense(1, len(axes.Means), axes.Means), axes.Expand(coordinates))
			for _, scores := range []*mat.Dense{part.Train, part.Test} {
				if scores != nil {
					scores.Apply(func(_, d int, score float64) float64 { return score + offsets.At(0, d) }, scores)
				}
			}
		}
	}
}

// takeModel scores as the saved model will.
func (r *Result) takeModel(model *sdk.LinearModel, want Want, task Task) (err error) {
	for i, view := range task.Views {
		part, own := &r.Views[i], model.Views[i]
		if part.Weights = own.Weights; want.TrainScores {
			part.Train = numeric.CenteredMul(view.Train.transient, own.Means, own.Weights)
		}
		if view.Test != nil {
			part.Test = numeric.CenteredMul(view.Test.transient, own.Means, own.Weights)
		}
	}
	if want.Details {
		if r.State, err = model.MarshalBinary(); err != nil {
			return fmt.Errorf("saving the model: %w", err)
		}
	}
	return nil
}

// transformSolved needs no plugin, since the model was built here.
func transformSolved(state []byte, view int, x *mat.Dense) (*mat.Dense, error) {
	model, err := sdk.LinearLoader{}.Load(state)
	if err != nil {
		return nil, err
	}
	scores, err := model.Transform(view, x)
	if err == nil && !numeric.Finite(scores) {
		return nil, errTooLarge
	}
	return scores, err
}
