// Package conformance checks that an estimator or an operation keeps the contract on which the
// runner's statistics and cache rest. In Go, call [Test] or [TestOperation]; `ccaflow plugin test`
// runs the same checks on a program in any language.
package conformance

import (
	"context"
	"encoding"
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Subject is an estimator, wherever it runs.
type Subject interface {
	Spec() sdk.Spec
	// Fit returns an error only for a fault; the estimator's own goes in Failure.
	Fit(ctx context.Context, task Task) (Outcome, error)
	// Score transforms rows with a saved model.
	Score(ctx context.Context, state []byte, view int, x *mat.Dense) (*mat.Dense, error)
}

// Task is one fit. Its lists have an entry per view, and Orders may be nil.
type Task struct {
	Train, Test []*mat.Dense
	Orders      [][]int
	Params      sdk.Params
	Seed        uint64
	// Outcome is nil unless the estimator takes it.
	Outcome *mat.Dense
	// Annotations is nil unless the estimator takes them.
	Annotations []*sdk.Annotations
}

// Outcome has the test rows' scores, and whatever else the model gives.
type Outcome struct {
	Failure         string
	Scores, Weights []*mat.Dense
	State           []byte
}

// Test runs every check as a subtest. params are given as in a workflow, and may be nil.
func Test(t *testing.T, e sdk.Estimator, params map[string]any) {
	t.Helper()
	for _, check := range Checks {
		t.Run(check.Name, func(t *testing.T) {
			if err := check.Run(t.Context(), InProcess(e), params); err != nil {
				t.Error(err)
			}
		})
	}
}

// InProcess is an estimator of this program. Tasks with orders go through Prepare, if it has that.
func InProcess(e sdk.Estimator) Subject { return local{e} }

type local struct{ estimator sdk.Estimator }

func (l local) Spec() sdk.Spec { return l.estimator.Spec() }

func (l local) Fit(ctx context.Context, task Task) (outcome Outcome, err error) {
	model, failure := l.fit(ctx, task)
	for view := 0; view < len(task.Test) && failure == nil; view++ {
		var scores *mat.Dense
		scores, failure = model.Transform(view, task.Test[view])
		weights, _ := sdk.Weights(model, view) // Nil for a nonlinear model.
		outcome.Scores, outcome.Weights = append(outcome.Scores, scores), append(outcome.Weights, weights)
	}
	if failure != nil {
		return Outcome{Failure: failure.Error()}, nil //nolint:nilerr // It is the estimator's, and no fault.
	}
	_, loads := l.estimator.(sdk.Loader)
	if saver, ok := model.(encoding.BinaryMarshaler); ok && loads {
		outcome.State, err = saver.MarshalBinary()
	}
	return outcome, err
}

func (l local) fit(ctx context.Context, task Task) (sdk.Model, error) {
	preparer, prepares := l.estimator.(sdk.Preparer)
	plain := sdk.FitRequest{Params: task.Params, Seed: task.Seed, Outcome: task.Outcome, Annotations: task.Annotations}
	var prepared []sdk.PreparedView
	for view, x := range task.Train {
		plain.Names = append(plain.Names, fmt.Sprint(view))
		if task.Orders != nil && prepares {
			params, seed := l.Spec().PrepareInputs(task.Params, view, task.Seed)
			state, err := preparer.Prepare(ctx, sdk.PrepareRequest{View: x, Params: params, Seed: seed})
			if err != nil {
				return nil, err
			}
			prepared = append(prepared, sdk.PreparedView{X: x, State: state, Order: task.Orders[view]})
		} else if task.Orders != nil {
			x = numeric.Rows(x, task.Orders[view])
		}
		plain.Views = append(plain.Views, x)
	}
	if prepared == nil {
		return l.estimator.Fit(ctx, plain)
	}
	return preparer.FitPrepared(ctx, sdk.PreparedRequest{
		Views: prepared, Names: plain.Names, Params: task.Params, Seed: task.Seed, Outcome: task.Outcome, Annotations: task.Annotations,
	})
}

func (l local) Score(_ context.Context, state []byte, view int, x *mat.Dense) (*mat.Dense, error) {
	model, err := l.estimator.(sdk.Loader).Load(state)
	if err != nil {
		return nil, err
	}
	return model.Transform(view, x)
}
