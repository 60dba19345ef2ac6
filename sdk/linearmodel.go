package sdk

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// LinearModel is a ready-made [Model] whose scores are a view's centred rows
// times its weights. It is [Weighted] and [Diagnosed], and can be saved if its
// estimator embeds [LinearLoader].
type LinearModel struct {
	Views   []LinearView
	Outcome Diagnostics
}

// LinearView is one view's part of a [LinearModel].
type LinearView struct {
	// Means has a value per feature, all zero if the view is not centred.
	Means []float64
	// Weights has a row per feature and a column per dimension.
	Weights *mat.Dense
	// Directions has the shape of Weights in a [DirectedModel], and is otherwise nil.
	Directions *mat.Dense
}

// NewLinearView keeps the means only if center is set.
func NewLinearView(means []float64, weights *mat.Dense, params Params) LinearView {
	if !params.Bool(Center) {
		means = make([]float64, len(means))
	}
	return LinearView{Means: means, Weights: weights}
}

// Transform implements [Model].
func (m *LinearModel) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	if view < 0 || view >= len(m.Views) {
		return nil, fmt.Errorf("the model has %d views, so there is no view %d", len(m.Views), view)
	}
	v := m.Views[view]
	if _, p := x.Dims(); p != len(v.Means) {
		return nil, fmt.Errorf("view %d has %d features, but the model was fitted to %d", view, p, len(v.Means))
	}
	if features := v.few(); features != nil {
		means := numeric.Columns(mat.NewDense(1, len(v.Means), v.Means), features).RawRowView(0)
		return numeric.CenteredMul(numeric.Columns(x, features), means, numeric.Rows(v.Weights, features)), nil
	}
	return numeric.CenteredMul(x, v.Means, v.Weights), nil
}

// few lists the features with a weight, if they are so few that scores are quicker to take from a copy of those.
func (v LinearView) few() (features []int) {
	const share = 16
	raw := v.Weights.RawMatrix()
	for j := range raw.Rows {
		if slices.ContainsFunc(raw.Data[j*raw.Stride:][:raw.Cols], func(w float64) bool { return w != 0 }) {
			features = append(features, j)
		}
		if share*len(features) > raw.Rows {
			return nil
		}
	}
	return features
}

// Weights implements [Weighted].
func (m *LinearModel) Weights(view int) *mat.Dense { return m.Views[view].Weights }

// Diagnostics implements [Diagnosed].
func (m *LinearModel) Diagnostics() Diagnostics { return m.Outcome }

// linearState is a LinearModel without the methods, so that it is encoded field by field.
type linearState LinearModel

// MarshalBinary returns the state that [LinearLoader] reads.
func (m *LinearModel) MarshalBinary() ([]byte, error) { return MarshalState((*linearState)(m)) }

// DirectedModel is a [LinearModel] fitted by deflation: every view has Directions.
type DirectedModel struct{ LinearModel }

// Directions implements [Directed].
func (m *DirectedModel) Directions(view int) *mat.Dense { return m.Views[view].Directions }

// LinearLoader makes the estimator that embeds it a [Loader] of [LinearModel]
// and [DirectedModel].
type LinearLoader struct{}

// Load implements [Loader].
func (LinearLoader) Load(state []byte) (Model, error) {
	var m LinearModel
	if err := UnmarshalState(state, (*linearState)(&m)); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, damagedState(err)
	}
	if m.Views[0].Directions != nil {
		return &DirectedModel{m}, nil
	}
	return &m, nil
}

func (m *LinearModel) check() error {
	if len(m.Views) == 0 || m.Views[0].Weights == nil {
		return errors.New("it lacks its weights")
	}
	_, k := m.Views[0].Weights.Dims()
	directed := m.Views[0].Directions != nil
	for i, v := range m.Views {
		p := len(v.Means)
		if !isFiniteMatrix(v.Weights, p, k) || !numeric.Finite(mat.NewDense(1, p, v.Means)) {
			return fmt.Errorf("view %d lacks finite means and weights of matching sizes", i)
		}
		if directed != (v.Directions != nil) || directed && !isFiniteMatrix(v.Directions, p, k) {
			return fmt.Errorf("the directions of view %d do not match its weights", i)
		}
	}
	return nil
}

// isFiniteMatrix also compares the shape with the data, since gonum's decoder
// accepts a shape whose product overflows.
func isFiniteMatrix(x *mat.Dense, rows, cols int) bool {
	if x == nil || x.IsEmpty() {
		return false
	}
	raw := x.RawMatrix()
	return raw.Rows == rows && raw.Cols == cols && len(raw.Data)/cols == rows && numeric.Finite(x)
}
