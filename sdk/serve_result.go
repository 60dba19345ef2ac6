package sdk

import (
	"encoding"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// result collects what the batch wants of a model. The runner checks it.
func (b *batchRun) result(model Model, task *wire.Task) (*wire.Result, error) {
	result := &wire.Result{Views: make([]*wire.ViewResult, len(task.Views))}
	var err error
	for i, view := range task.Views {
		if result.Views[i], err = b.viewResult(model, i, view); err != nil {
			return nil, err
		}
	}
	if m, ok := model.(Diagnosed); ok {
		d := m.Diagnostics()
		result.Unconverged, result.Iterations = d.Unconverged, uint64(max(d.Iterations, 0))
		if d.Objective != nil {
			result.Objective = new(*d.Objective)
		}
		for _, warning := range d.Warnings {
			result.Warnings = append(result.Warnings, validText(warning))
		}
	}
	_, loads := b.estimator.(Loader)
	if m, ok := model.(encoding.BinaryMarshaler); ok && loads && b.Want.GetDetails() {
		if result.State, err = m.MarshalBinary(); err != nil {
			return nil, fmt.Errorf("it could not save its model: %w", err)
		}
	}
	return result, nil
}

func (b *batchRun) viewResult(model Model, i int, view *wire.View) (r *wire.ViewResult, err error) {
	r = &wire.ViewResult{}
	out, train, test := &b.encoder, b.matrices[view.Train].X, b.optional(view.Test)
	if b.Want.GetTrainScores() {
		if r.Train, err = out.scores(model, i, train); err != nil {
			return nil, err
		}
	}
	if r.Test, err = out.scores(model, i, test); err != nil {
		return nil, err
	}
	if m, ok := model.(Weighted); ok && b.Want.GetWeights() {
		r.Weights = out.matrix(m.Weights(i))
	}
	if !b.Want.GetDetails() {
		return r, nil
	}
	if m, ok := model.(Directed); ok {
		r.Directions = out.matrix(m.Directions(i))
	}
	if m, ok := model.(Ranked); ok {
		r.Importance = out.matrix(m.Importance(i))
	}
	if r.Shapes, err = out.shapes(model, i, b.optional(view.Grid)); err != nil {
		return nil, err
	}
	if r.TrainDeviation, err = out.deviation(model, i, train); err != nil {
		return nil, err
	}
	r.TestDeviation, err = out.deviation(model, i, test)
	return r, err
}

func (b *batchRun) optional(index *uint32) *mat.Dense {
	if index == nil {
		return nil
	}
	return b.matrices[*index].X
}

// encoder copies a model's answers, which may point into an input or be
// overwritten by the next fit, into a buffer that is reused once they are sent.
// Its methods return nil for a nil matrix or a part that the model lacks.
type encoder struct{ buffer []byte }

func (e *encoder) reset() { e.buffer = e.buffer[:0] }

// take returns an empty slice with room for some numbers.
func (e *encoder) take(numbers int) []byte {
	size := 8 * numbers
	if size > flushBytes {
		return make([]byte, 0, size)
	}
	if size > cap(e.buffer)-len(e.buffer) {
		e.buffer = make([]byte, 0, 2*cap(e.buffer)+size)
	}
	start := len(e.buffer)
	e.buffer = e.buffer[:start+size]
	return e.buffer[start : start : start+size]
}

func (e *encoder) matrix(x *mat.Dense) *wire.Matrix {
	if x == nil {
		return nil
	}
	rows, columns := x.Dims()
	return &wire.Matrix{Rows: uint32(rows), Columns: uint32(columns), Data: appendRows(e.take(rows*columns), x)}
}

func appendRows(data []byte, x *mat.Dense) []byte {
	for run := range wire.Runs(x) {
		data = append(data, run...)
	}
	return data
}

func (e *encoder) scores(model Model, view int, x *mat.Dense) (*wire.Matrix, error) {
	if x == nil {
		return nil, nil
	}
	scores, err := model.Transform(view, x)
	if err != nil {
		return nil, failure{err}
	}
	return e.matrix(scores), nil
}

func (e *encoder) deviation(model Model, view int, x *mat.Dense) (*wire.Matrix, error) {
	m, ok := model.(Uncertain)
	if !ok || x == nil {
		return nil, nil
	}
	values, err := m.Deviation(view, x)
	if err != nil {
		return nil, fmt.Errorf("it could not give deviations: %w", err)
	}
	if len(values) == 0 {
		return nil, nil
	}
	return e.matrix(mat.NewDense(len(values), 1, values)), nil
}

func (e *encoder) shapes(model Model, view int, grid *mat.Dense) (*wire.Matrix, error) {
	m, ok := model.(Shaped)
	if !ok || grid == nil {
		return nil, nil
	}
	points, features := grid.Dims()
	shapes := &wire.Matrix{Rows: uint32(points * features)}
	for j := range features {
		curve := m.Shape(view, j, mat.Col(nil, j, grid))
		if curve == nil && j == 0 {
			return nil, nil
		}
		if curve == nil || curve.RawMatrix().Rows != points {
			return nil, fmt.Errorf("the shape of feature %d in view %d lacks a row for each of %d points", j, view, points)
		}
		shapes.Columns, shapes.Data = uint32(curve.RawMatrix().Cols), appendRows(shapes.Data, curve)
	}
	return shapes, nil
}
