package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

type model struct {
	Views   []encoder
	Outcome sdk.Diagnostics
}

// encoder scores a row x as K(x,U) Coefficients - Offset.
type encoder struct {
	expansion
	Coefficients *mat.Dense
	Offset       []float64
	// Noise is a Gaussian process's alpha, and otherwise 0.
	Noise float64
}

// Transform implements [sdk.Model].
func (m *model) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	e, err := m.encoderFor(view, x)
	if err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	scores := mat.NewDense(rows, len(e.Offset), nil)
	err = e.project(context.Background(), x, e.Coefficients, func(i int, row []float64) {
		floats.SubTo(scores.RawRowView(i), row, e.Offset)
	})
	return scores, err
}

func (m *model) encoderFor(view int, x *mat.Dense) (*encoder, error) {
	if view < 0 || view >= len(m.Views) {
		return nil, fmt.Errorf("the model has %d views, so there is no view %d", len(m.Views), view)
	}
	e := &m.Views[view]
	if _, p := x.Dims(); p != len(e.Origin) {
		return nil, fmt.Errorf("view %d has %d features, but the model was fitted to %d", view, p, len(e.Origin))
	}
	return e, nil
}

// Diagnostics implements [sdk.Diagnosed].
func (m *model) Diagnostics() sdk.Diagnostics { return m.Outcome }

// modelState is a model without the methods, so that it is encoded field by field.
type modelState model

// MarshalBinary returns the state that the estimator's Load reads.
func (m *model) MarshalBinary() ([]byte, error) { return sdk.MarshalState((*modelState)(m)) }

func (m *model) load(state []byte, check func(*encoder) error) error {
	if err := sdk.UnmarshalState(state, (*modelState)(m)); err != nil {
		return err
	}
	const damaged = "the model's state is damaged (%v); restore the file or fit the model again"
	if len(m.Views) < 2 {
		return fmt.Errorf(damaged, "it lacks two views")
	}
	for i := range m.Views {
		if err := check(&m.Views[i]); err != nil {
			return fmt.Errorf(damaged, fmt.Sprintf("view %d %v", i, err))
		}
		if len(m.Views[i].Offset) != len(m.Views[0].Offset) {
			return fmt.Errorf(damaged, "its views differ in their dimensions")
		}
	}
	return nil
}

// check returns an error that reads on from the view's name.
func (e *encoder) check() error {
	f := e.Kernel
	if !slices.Contains(kinds, f.Kind) || !isPositive(f.Gamma) ||
		f.Kind == poly && (f.Degree < 1 || f.Coef0 != 0 && !isPositive(f.Coef0)) {
		return errors.New("has no valid kernel")
	}
	if !columnsMatch(e.Landmarks, e.Origin) || !columnsMatch(e.Coefficients, e.Offset) ||
		e.Landmarks.RawMatrix().Rows != e.Coefficients.RawMatrix().Rows {
		return errors.New("lacks finite landmarks and coefficients of matching sizes")
	}
	return nil
}

// columnsMatch reports whether x is whole and has a column per value, and both are finite.
func columnsMatch(x *mat.Dense, values []float64) bool {
	if x == nil || x.IsEmpty() || len(values) == 0 {
		return false
	}
	raw := x.RawMatrix()
	return raw.Cols == len(values) && len(raw.Data)/raw.Cols == raw.Rows &&
		numeric.Finite(x) && numeric.Finite(mat.NewDense(1, raw.Cols, values))
}
