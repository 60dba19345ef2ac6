// Package fittest fits pipelines in the caller's process, by the plainest route. It is the oracle
// of the engines' tests, and lets statistics be tested without a plugin or a cache.
package fittest

import (
	"context"
	"encoding"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk"
)

// Oracle is the [fit.Engine] that calls an estimator's Fit on the shuffled rows themselves.
type Oracle struct{ Estimator sdk.Estimator }

type view struct{ *fit.PreparedView }

func (view) Release() {}

func (v view) Bytes() int64 { return fit.Bytes(v.Train, v.Test) }

// Load implements [fit.Engine].
func (*Oracle) Load(v *fit.PreparedView, _ fit.Use) (fit.Loaded, error) { return view{v}, nil }

// Fit implements [fit.Engine].
func (o *Oracle) Fit(ctx context.Context, batch fit.Batch, each func(int, *fit.Result) error) error {
	for i, task := range batch.Tasks {
		fitted, err := o.fit(ctx, batch.ViewNames, task)
		if err != nil {
			fitted = &fit.Result{Failure: err.Error()}
		}
		if err := each(i, fitted); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (o *Oracle) fit(ctx context.Context, names []string, task fit.Task) (*fit.Result, error) {
	req := sdk.FitRequest{Names: names, Params: task.Params, Seed: task.Seed, Outcome: task.Target}
	for i, loaded := range task.Views {
		req.Views = append(req.Views, task.Shuffle(i).Apply(loaded.(view).Train))
	}
	model, err := o.Estimator.Fit(ctx, req)
	if err != nil {
		return nil, err
	}
	fitted := &fit.Result{Weights: make([]*mat.Dense, len(names)), Details: make([]fit.Details, len(names))}
	for i, loaded := range task.Views {
		scores, err := model.Transform(i, req.Views[i])
		if err != nil {
			return nil, err
		}
		fitted.Train = append(fitted.Train, scores)
		if test := loaded.(view).Test; test != nil {
			if scores, err = model.Transform(i, test); err != nil {
				return nil, err
			}
			fitted.Test = append(fitted.Test, scores)
		}
		if weighted, ok := model.(sdk.Weighted); ok {
			fitted.Weights[i] = weighted.Weights(i)
		}
		if directed, ok := model.(sdk.Directed); ok {
			fitted.Details[i].Directions = directed.Directions(i)
		}
	}
	if diagnosed, ok := model.(sdk.Diagnosed); ok {
		fitted.Diagnostics = diagnosed.Diagnostics()
	}
	if saver, ok := model.(encoding.BinaryMarshaler); ok {
		fitted.State, err = saver.MarshalBinary()
	}
	return fitted, err
}

// Transform implements [fit.Engine] for an estimator that is an [sdk.Loader].
func (o *Oracle) Transform(_ context.Context, _ *catalog.Estimator, state []byte, view int, x *mat.Dense) (*mat.Dense, []float64, error) {
	model, err := o.Estimator.(sdk.Loader).Load(state)
	if err != nil {
		return nil, nil, err
	}
	scores, err := model.Transform(view, x)
	return scores, nil, err
}

// Rows numbers the samples of some views from 0.
func Rows(views ...*mat.Dense) *dataset.Rows {
	return &dataset.Rows{IDs: lists.Map(lists.Range(views[0].RawMatrix().Rows), strconv.Itoa), X: lists.Map(views, func(x *mat.Dense) matrix.Matrix { return x })}
}

// Data names views and their features by their indices.
func Data(views ...*mat.Dense) *fit.Data {
	set := &dataset.Dataset{Train: Rows(views...)}
	for i, x := range views {
		set.Views = append(set.Views, dataset.View{Name: strconv.Itoa(i), Features: lists.Map(lists.Range(x.RawMatrix().Cols), strconv.Itoa)})
	}
	return fit.NewData(set)
}

// Session fits one estimator with the oracle, and keeps nothing.
func Session(e sdk.Estimator, data *fit.Data) fit.Session {
	oracle := &Oracle{e}
	return fit.Session{Data: data, Runner: work.Inline{}, Engines: func(*catalog.Estimator) fit.Engine { return oracle }}
}

// Pipeline gives every view the same recipe. It panics on parameters that the estimator refuses.
func Pipeline(e sdk.Estimator, views int, given map[string]any, recipe ...prep.Operation) fit.Pipeline {
	params, err := e.Spec().Resolve(given, views, 0)
	if err != nil {
		panic(err)
	}
	family := &catalog.Family{Identity: func() (string, error) { return "oracle", nil }}
	p := fit.Pipeline{Estimator: &catalog.Estimator{Spec: e.Spec(), Family: family}, Params: params}
	for range views {
		p.Recipes = append(p.Recipes, recipe)
	}
	return p
}
