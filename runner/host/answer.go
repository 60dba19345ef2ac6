package host

import (
	"errors"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// decodeResult checks a plugin's answer to a task, and keeps what was wanted.
func decodeResult(answer *wire.Result, spool io.ReaderAt, batch *Batch, task Task) (Result, error) {
	if answer.Failure != "" {
		return Result{Failure: answer.Failure}, nil
	}
	if len(answer.Views) != len(task.Views) {
		return Result{}, fmt.Errorf("results for %d views, not %d", len(answer.Views), len(task.Views))
	}
	if objective := answer.GetObjective(); math.IsNaN(objective) || math.IsInf(objective, 0) {
		return Result{}, fmt.Errorf("an objective of %v", objective)
	}
	result := Result{
		Views: make([]ViewResult, len(task.Views)),
		Diagnostics: sdk.Diagnostics{
			Objective: answer.Objective, Unconverged: answer.Unconverged,
			Iterations: int(answer.Iterations), Warnings: answer.Warnings,
		},
	}
	if batch.Want.Details && len(answer.State) > 0 {
		result.State = answer.State
	}
	d := decoder{spool: spool}
	d.dimensions, _ = task.Params[sdk.LatentDimensions].(int)
	for i, view := range task.Views {
		result.Views[i] = d.view(answer.Views[i], batch, view)
		if d.err != nil {
			return Result{}, fmt.Errorf("%w for view %s", d.err, batch.ViewNames[i])
		}
	}
	return result, nil
}

// decoder checks matrices, and keeps the first problem.
type decoder struct {
	spool io.ReaderAt
	// dimensions, if 0, is taken from the first matrix.
	dimensions int
	// gaps allows NaN.
	gaps bool
	err  error
}

func (d *decoder) view(answer *wire.ViewResult, batch *Batch, view SharedView) (r ViewResult) {
	samples, features := view.Train.rows, view.Train.columns
	if batch.Want.TrainScores {
		r.Train = d.required("training scores", answer.Train, samples)
	}
	if view.Test != nil {
		r.Test = d.required("test scores", answer.Test, view.Test.rows)
	}
	if batch.Want.Weights && (batch.Estimator.Linear || batch.reductions != nil || answer.Weights != nil) {
		r.Weights = d.required("weights", answer.Weights, features)
	}
	if !batch.Want.Details {
		return r
	}
	r.Directions = d.optional("directions", answer.Directions, features)
	r.Importance = d.optional("importances", answer.Importance, features)
	r.Shares = d.values("shares", answer.Shares, 1, d.dimensions+1)
	r.TrainDeviation = d.deviation(answer.TrainDeviation, samples)
	if view.Test != nil {
		r.TestDeviation = d.deviation(answer.TestDeviation, view.Test.rows)
	}
	if view.Grid != nil {
		r.Shapes = d.optional("shapes", answer.Shapes, features*view.Grid.rows)
	}
	return r
}

func (d *decoder) required(what string, m *wire.Matrix, rows int) *mat.Dense {
	if m == nil && d.err == nil {
		d.err = errors.New("no " + what)
	}
	return d.optional(what, m, rows)
}

func (d *decoder) optional(what string, m *wire.Matrix, rows int) *mat.Dense {
	if m != nil && d.dimensions == 0 {
		d.dimensions = max(int(m.Columns), 1)
	}
	values := d.values(what, m, rows, d.dimensions)
	if values == nil {
		return nil
	}
	return mat.NewDense(rows, d.dimensions, values)
}

func (d *decoder) deviation(m *wire.Matrix, rows int) []float64 {
	return d.values("deviations", m, rows, 1)
}

func (d *decoder) values(what string, m *wire.Matrix, rows, columns int) []float64 {
	switch {
	case m == nil || d.err != nil:
	case int(m.Rows) != rows || int(m.Columns) != columns:
		d.err = fmt.Errorf("%d x %d %s in place of %d x %d", m.Rows, m.Columns, what, rows, columns)
	default:
		values, err := d.read(m, rows*columns)
		if err != nil {
			d.err = fmt.Errorf("unreadable %s (%w)", what, err)
			return nil
		}
		if x := mat.NewDense(rows, columns, values); numeric.Finite(x) || d.gaps && !hasInfinity(x) {
			return values
		}
		d.err = errors.New("NaN or infinite " + what)
	}
	return nil
}

func (d *decoder) read(m *wire.Matrix, count int) ([]float64, error) {
	if m.SpooledAt != nil && d.spool != nil {
		values := make([]float64, count)
		_, err := d.spool.ReadAt(numeric.Bytes(values), int64(*m.SpooledAt))
		return values, err
	}
	if len(m.Data) != 8*count {
		return nil, fmt.Errorf("%d bytes for %d numbers", len(m.Data), count)
	}
	return wire.Floats(m.Data), nil
}
