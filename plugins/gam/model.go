package gam

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// model is a fitted GAMCCA.
type model struct {
	views   []encoder
	outcome sdk.Diagnostics
}

// encoder gives one view's scores: its basis, less the means, times the weights.
type encoder struct {
	basis   basis
	means   []float64
	weights *mat.Dense
}

// offset returns what centring the given columns adds to every score.
func (e encoder) offset(start, end int) []float64 {
	offset := make([]float64, e.weights.RawMatrix().Cols)
	for c := start; c < end; c++ {
		numeric.Axpy(offset, -e.means[c], e.weights.RawRowView(c))
	}
	return offset
}

// sum adds up the curves of adjacent splines, one for each column of x.
func (e encoder) sum(splines []spline, x *mat.Dense) *mat.Dense {
	n, _ := x.Dims()
	scores := mat.NewDense(n, e.weights.RawMatrix().Cols, nil)
	offset := e.offset(splines[0].start, splines[len(splines)-1].end)
	numeric.SpreadRange(n, blockRows, func(from, to int) {
		for i := from; i < to; i++ {
			copy(scores.RawRowView(i), offset)
		}
		for first := 0; first < len(splines); first += blockFeatures {
			e.addCurves(scores, splines, first, x, from, to)
		}
	})
	return scores
}

// addCurves adds the curves of one block of features, from first on, to some rows' scores.
func (e encoder) addCurves(scores *mat.Dense, splines []spline, first int, x *mat.Dense, from, to int) {
	splines = splines[first:min(len(splines), first+blockFeatures)]
	weights := e.weights.RawMatrix()
	var values [support]float64
	for i := from; i < to; i++ {
		score := scores.RawRowView(i)
		for j, feature := range x.RawRowView(i)[first:][:len(splines)] {
			column, count := splines[j].at(feature, &values)
			if count == 0 {
				continue
			}
			// In the last gap count is 3, and values[3] is 0.
			w, step, last := weights.Data[column*weights.Stride:], weights.Stride, (count-1)*weights.Stride
			for d := range score {
				score[d] += values[0]*w[d] + values[1]*w[step+d] + values[2]*w[2*step+d] + values[3]*w[last+d]
			}
		}
	}
}

func (e encoder) scores(x *mat.Dense) *mat.Dense { return e.sum(e.basis.splines, x) }

// Transform implements [sdk.Model].
func (m *model) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	if view < 0 || view >= len(m.views) {
		return nil, fmt.Errorf("the model has %d views, so there is no view %d", len(m.views), view)
	}
	e := m.views[view]
	if _, p := x.Dims(); p != len(e.basis.splines) {
		return nil, fmt.Errorf("view %d has %d features, but the model was fitted to %d", view, p, len(e.basis.splines))
	}
	return e.scores(x), nil
}

// Shape implements [sdk.Shaped]. A curve is flat outside the training range.
func (m *model) Shape(view, feature int, x []float64) *mat.Dense {
	if len(x) == 0 {
		return &mat.Dense{}
	}
	e := m.views[view]
	return e.sum(e.basis.splines[feature:feature+1], mat.NewDense(len(x), 1, x))
}

// Diagnostics implements [sdk.Diagnosed].
func (m *model) Diagnostics() sdk.Diagnostics { return m.outcome }

type savedModel struct {
	Views   []savedView
	Outcome sdk.Diagnostics
}

type savedView struct {
	Knots   [][]float64
	Means   []float64
	Weights *mat.Dense
}

// MarshalBinary returns the state that Load reads.
func (m *model) MarshalBinary() ([]byte, error) {
	saved := savedModel{Outcome: m.outcome}
	for _, e := range m.views {
		view := savedView{Means: e.means, Weights: e.weights}
		for _, s := range e.basis.splines {
			view.Knots = append(view.Knots, s.knots)
		}
		saved.Views = append(saved.Views, view)
	}
	return sdk.MarshalState(&saved)
}

// Load implements [sdk.Loader].
func (gamCCA) Load(state []byte) (sdk.Model, error) {
	var saved savedModel
	if err := sdk.UnmarshalState(state, &saved); err != nil {
		return nil, err
	}
	if len(saved.Views) < 2 || saved.Views[0].Weights == nil {
		return nil, damaged(errors.New("it lacks the curves of two views"))
	}
	_, k := saved.Views[0].Weights.Dims()
	m := &model{outcome: saved.Outcome}
	for i, view := range saved.Views {
		e, err := view.restore(k)
		if err != nil {
			return nil, damaged(fmt.Errorf("view %d: %w", i, err))
		}
		m.views = append(m.views, e)
	}
	return m, nil
}

func damaged(cause error) error {
	return fmt.Errorf("the model's curves are damaged (%w); restore the file or fit the model again", cause)
}

func (v savedView) restore(k int) (encoder, error) {
	splines, err := newBasis(v.Knots)
	if err != nil {
		return encoder{}, err
	}
	d := splines.columns
	if d == 0 || k < 1 || len(v.Means) != d || v.Weights == nil {
		return encoder{}, errors.New("its means or coefficients are incomplete")
	}
	// gonum's decoder accepts a shape whose product overflows, so the data is measured too.
	if raw := v.Weights.RawMatrix(); raw.Rows != d || raw.Cols != k || len(raw.Data)/k != d {
		return encoder{}, errors.New("its coefficients do not match its knots")
	}
	if !numeric.Finite(v.Weights) || !numeric.Finite(mat.NewDense(1, d, v.Means)) {
		return encoder{}, errors.New("its means or coefficients are not finite")
	}
	return encoder{splines, v.Means, v.Weights}, nil
}
