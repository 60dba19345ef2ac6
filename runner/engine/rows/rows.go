// Package rows is the engine that sends the preprocessed rows to an estimator's plugin.
package rows

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Engine implements [fit.Engine].
type Engine struct{ *host.Host }

// view is a view whose matrices the host can send.
type view struct {
	host.SharedView
	// train is kept for a view of all rows, which tasks may shuffle.
	train *mat.Dense
	bytes int64
}

// Load implements [fit.Engine]. The plugin keeps what it prepares from a reused view.
func (e Engine) Load(from *fit.PreparedView, use fit.Use) (_ fit.Loaded, err error) {
	send := func(x *mat.Dense) (matrix *host.Matrix) {
		switch {
		case x == nil || err != nil:
		case use.Reused:
			matrix, err = e.Share(x)
		default:
			matrix = host.Transient(x)
		}
		return matrix
	}
	v := &view{SharedView: host.SharedView{Train: send(from.Train), Test: send(from.Test), Grid: send(from.Grid), Annotations: from.Annotations}}
	if err != nil {
		v.Release()
		return nil, err
	}
	v.bytes = fit.Bytes(from.Train, from.Test, from.Grid)
	if from.Split == nil {
		v.train = from.Train
	}
	return v, nil
}

// Bytes implements [fit.Loaded].
func (v *view) Bytes() int64 { return v.bytes }

// Release implements [fit.Loaded].
func (v *view) Release() {
	v.Train.Release()
	v.Test.Release()
	v.Grid.Release()
}

// shuffled sends a mere order beside the rows, and any other shuffle as a copy of them.
func (v *view) shuffled(shuffle resample.Shuffle) host.SharedView {
	sent := v.SharedView
	if order, plain := shuffle.Order(); plain {
		sent.Order = order
	} else {
		sent.Train = host.Transient(shuffle.ApplyWithGaps(v.train))
	}
	return sent
}

// Fit implements [fit.Engine].
func (e Engine) Fit(ctx context.Context, batch fit.Batch, each func(int, *fit.Result) error) error {
	return batch.InParts(copied(batch.Tasks), func(part fit.Batch, first int) error {
		sent := host.Batch{
			Estimator: part.Estimator, ViewNames: part.ViewNames, SpareCores: work.SpareCores(ctx),
			Want: host.Want{TrainScores: part.Want.Training(), Weights: part.Want.Weights, Details: part.Want.Details},
		}
		outcomes := map[*mat.Dense]*host.Matrix{nil: nil}
		for _, task := range part.Tasks {
			if _, known := outcomes[task.Target]; !known {
				outcomes[task.Target] = host.Transient(task.Target)
			}
			views := make([]host.SharedView, len(task.Views))
			for i, loaded := range task.Views {
				views[i] = loaded.(*view).shuffled(task.Shuffle(i))
				if !part.Estimator.TakesAnnotations {
					views[i].Annotations = nil // They are for another estimator of the search.
				}
			}
			sent.Tasks = append(sent.Tasks, host.Task{Views: views, Params: task.Params, Seed: task.Seed, Outcome: outcomes[task.Target]})
		}
		return e.Run(ctx, sent, func(i int, result host.Result) error { return each(first+i, outcome(result, sent.Tasks[i])) })
	})
}

// copied counts the numbers that the last task's shuffles copy. All but the observed one are alike in that.
func copied(tasks []fit.Task) (values int) {
	task := tasks[len(tasks)-1]
	for i, shuffle := range task.Shuffles {
		if _, plain := shuffle.Order(); !plain {
			values += len(task.Views[i].(*view).train.RawMatrix().Data)
		}
	}
	return values
}

func outcome(result host.Result, task host.Task) *fit.Result {
	o := &fit.Result{Failure: result.Failure, Diagnostics: result.Diagnostics, State: result.State}
	for i, view := range result.Views {
		if view.Train != nil {
			// The plugin scores the rows as they are stored.
			o.Train = append(o.Train, numeric.Rows(view.Train, task.Views[i].Order))
		}
		if view.Test != nil {
			o.Test = append(o.Test, view.Test)
		}
		o.Weights = append(o.Weights, view.Weights)
		o.Details = append(o.Details, fit.Details{
			Directions: view.Directions, Importance: view.Importance, Shapes: view.Shapes,
			TrainDeviation: view.TrainDeviation, TestDeviation: view.TestDeviation, Shares: view.Shares,
		})
	}
	return o
}
