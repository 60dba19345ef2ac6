package sdk

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Fit runs an estimator in this process, for tests and Go programs. It checks
// the views and parameters as the runner would. The workflow's seed is 0, and
// views are named by their index.
func Fit(ctx context.Context, e Estimator, views []*mat.Dense, given map[string]any) (Model, error) {
	return FitOutcome(ctx, e, views, nil, given)
}

// FitOutcome is [Fit] for an estimator that takes the outcome, which must be as in [FitRequest].
func FitOutcome(ctx context.Context, e Estimator, views []*mat.Dense, outcome *mat.Dense, given map[string]any) (Model, error) {
	if e.Spec().TakesOutcome && outcome == nil {
		return nil, fmt.Errorf("%s needs an outcome", e.Spec().Name)
	}
	names := make([]string, len(views))
	for i, x := range views {
		names[i] = strconv.Itoa(i)
		if !e.Spec().TakesGaps && !numeric.Finite(x) {
			return nil, fmt.Errorf("view %d has missing or infinite values", i)
		}
	}
	if err := checkShapes(e.Spec(), views, names); err != nil {
		return nil, err
	}
	params, err := e.Spec().Resolve(given, len(views), 0)
	if err != nil {
		return nil, err
	}
	req := FitRequest{Views: views, Names: names, Params: params, Seed: params.Seed(0), Outcome: outcome}
	if e.Spec().TakesAnnotations {
		for _, x := range views {
			req.Annotations = append(req.Annotations, Unannotated(x.RawMatrix().Cols))
		}
	}
	return e.Fit(ctx, req)
}

func checkShapes(spec Spec, views []*mat.Dense, names []string) error {
	if len(views) == 0 || len(views) == 1 && !spec.TakesOutcome {
		return errors.New("a fit needs at least two views, or one and an outcome")
	}
	n, _ := views[0].Dims()
	for i, x := range views {
		if rows, _ := x.Dims(); rows != n {
			return fmt.Errorf("view %s has %d rows, but view %s has %d", names[i], rows, names[0], n)
		}
	}
	if n < 2 {
		return errors.New("a fit needs at least two rows")
	}
	return nil
}

// PrepareAndFit is the whole Fit method of an estimator that is a [Preparer].
func PrepareAndFit(ctx context.Context, e interface {
	Estimator
	Preparer
}, req FitRequest,
) (Model, error) {
	views := make([]PreparedView, len(req.Views))
	for i, x := range req.Views {
		params, seed := e.Spec().PrepareInputs(req.Params, i, req.Seed)
		state, err := e.Prepare(ctx, PrepareRequest{View: x, Params: params, Seed: seed})
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
		views[i] = PreparedView{X: x, State: state}
	}
	return e.FitPrepared(ctx, PreparedRequest{Views: views, Names: req.Names, Params: req.Params, Seed: req.Seed, Outcome: req.Outcome, Annotations: req.Annotations})
}
