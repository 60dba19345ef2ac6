// Package moments is the engine for estimators that need only covariances. It reduces the views to
// their principal directions, and sends the plugin only the small problem that is left. Folds and
// permutations then share most passes over the rows, by shortcuts that are all exact.
package moments

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Engine implements [fit.Engine] for an [sdk.Solver].
type Engine struct {
	Host *host.Host
	// PoolFrom is the least number of products in a view's scatter for which its folds are pooled.
	PoolFrom int
}

// Load implements [fit.Engine]. Nothing is decomposed until a task needs it.
func (e Engine) Load(view *fit.PreparedView, use fit.Use) (fit.Loaded, error) {
	return load(view, use, e.PoolFrom), nil
}

// Fit implements [fit.Engine].
func (e Engine) Fit(ctx context.Context, batch fit.Batch, each func(int, *fit.Result) error) error {
	e.Host.Warm(batch.Estimator.Family)
	return batch.InParts(crossValues(batch.Tasks[0]), func(part fit.Batch, first int) error {
		return e.solve(ctx, part, func(i int, fitted *fit.Result) error { return each(first+i, fitted) })
	})
}

func (e Engine) solve(ctx context.Context, batch fit.Batch, each func(int, *fit.Result) error) error {
	reductions := make([]*reduction, len(batch.Tasks))
	failures := make([]error, len(batch.Tasks))
	err := unlessCancelled(ctx, func() {
		var current problem
		for i := 0; i < len(batch.Tasks) && ctx.Err() == nil; i++ {
			if i == 0 || !sameShuffles(batch.Tasks[i-1], batch.Tasks[i]) {
				current = problemOf(batch.Tasks[i], batch.ViewNames)
			}
			reductions[i], failures[i] = reduce(batch, batch.Tasks[i], current)
		}
	})
	if err != nil {
		return err
	}
	var (
		sent     []int
		problems []host.Problem
	)
	for i, task := range batch.Tasks {
		if failures[i] == nil {
			sent = append(sent, i)
			problems = append(problems, host.Problem{Reduced: &reductions[i].Reduced, Params: task.Params, Seed: task.Seed})
		} else if err := each(i, &fit.Result{Failure: failures[i].Error()}); err != nil {
			return err
		}
	}
	waiting := group{want: batch.Want, each: each}
	err = e.Host.Solve(ctx, batch.Estimator, batch.ViewNames, problems, func(problem int, solution host.Solution) error {
		i := sent[problem]
		if solution.Failure != "" {
			return each(i, &fit.Result{Failure: solution.Failure})
		}
		return waiting.add(solved{reduction: reductions[i], Solution: solution.Solution, task: batch.Tasks[i], index: i})
	})
	if err != nil {
		return err
	}
	return waiting.flush()
}

// reduce does the work on a task's rows. An error fails the fit, and is meant for the user.
func reduce(batch fit.Batch, task fit.Task, p problem) (*reduction, error) {
	center := batch.Estimator.Centers(task.Params)
	reduced, err := p(center)
	if err != nil {
		return nil, err
	}
	return reduced, sdk.CheckRanks(batch.ViewNames, reduced.ranks(), task.Params.Dimensions())
}

// unlessCancelled returns as soon as ctx ends. A decomposition cannot be stopped, so do may then go on unheeded.
func unlessCancelled(ctx context.Context, do func()) error {
	ended := make(chan error, 1)
	go func() {
		ended <- work.Guarded(func() error {
			do()
			return ctx.Err()
		})
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Transform implements [fit.Engine]. It needs no plugin, since the model was built here.
func (Engine) Transform(_ context.Context, e *catalog.Estimator, state []byte, view int, x *mat.Dense) (scores *mat.Dense, _ []float64, err error) {
	model, err := sdk.LinearLoader{}.Load(state)
	if err == nil {
		scores, err = model.Transform(view, x)
	}
	if err == nil && !numeric.Finite(scores) {
		err = errTooLarge
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return scores, nil, nil
}
