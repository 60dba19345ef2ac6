package sdk

import (
	"encoding"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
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
		b.encoder.bulky = b.isLarge(task)
		b.encoder.releaseGarbage()
		if result.State, err = m.MarshalBinary(); err != nil {
			return nil, fmt.Errorf("it could not save its model: %w", err)
		}
		b.encoder.releaseGarbage()
	}
	return result, nil
}

func (b *batchRun) isLarge(task *wire.Task) bool {
	const large = 4 << 20
	values := 0
	for _, view := range task.Views {
		rows, columns := b.matrices[view.Train].X.Dims()
		values += rows * columns
	}
	return values > large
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
	if m, ok := model.(Factored); ok {
		each, total := m.Shares(i)
		r.Shares = out.matrix(mat.NewDense(1, len(each)+1, append(slices.Clone(each), total)))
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

// spoolBytes is the size from which a matrix goes faster through a file.
const spoolBytes = 8 << 10

// encoder copies a model's answers, which may point into an input or be
// overwritten by the next fit. Its methods return nil for a nil matrix or a
// part that the model lacks. Its zero value puts everything in the message.
type encoder struct {
	spool     *os.File
	next, end uint64
	// bulky is set once a model of large views has been saved.
	bulky bool
}

// openSpool gives an encoder that uses the spool if it can.
func openSpool(spool *wire.Spool) encoder {
	file, err := os.OpenFile(spool.GetPath(), os.O_WRONLY, 0)
	if err != nil {
		return encoder{}
	}
	return encoder{spool: file, next: spool.Start, end: spool.End}
}

func (e *encoder) close() {
	if e.spool != nil {
		_ = e.spool.Close() // the runner has read, or will read, from the page cache
	}
	e.releaseGarbage()
}

// releaseGarbage hands a large final fit's working memory back to the system. Otherwise
// this process would sit on it while the runner needs as much for the results.
func (e *encoder) releaseGarbage() {
	if e.bulky {
		debug.FreeOSMemory()
	}
}

func (e *encoder) matrix(x *mat.Dense) *wire.Matrix {
	if x == nil {
		return nil
	}
	raw := x.RawMatrix()
	m, size := &wire.Matrix{Rows: uint32(raw.Rows), Columns: uint32(raw.Cols)}, uint64(8*raw.Rows*raw.Cols)
	if size >= spoolBytes && e.next+size <= e.end && raw.Stride == raw.Cols {
		// On a full disk the message still serves.
		if _, err := e.spool.WriteAt(numeric.Bytes(raw.Data[:size/8]), int64(e.next)); err == nil {
			m.SpooledAt, e.next = new(e.next), e.next+size
			return m
		}
	}
	m.Data = appendRows(make([]byte, 0, size), x)
	return m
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
		if j == 0 {
			shapes.Columns = uint32(curve.RawMatrix().Cols)
			shapes.Data = make([]byte, 0, 8*points*features*curve.RawMatrix().Cols)
		}
		shapes.Data = appendRows(shapes.Data, curve)
	}
	return shapes, nil
}
