package tree

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// node is a leaf worth Value if Left is 0. Otherwise a row goes to node Left if
// its Feature is below Value, and to node Left+1 if not.
type node struct {
	_             struct{} `cbor:",toarray"`
	Feature, Left int32
	Value         float64
}

// tree has its root first, and children after their parents.
type tree []node

func (t tree) predict(row []float64) float64 {
	at := &t[0]
	for at.Left != 0 {
		at = &t[int(at.Left)+indicator(row[at.Feature] >= at.Value)]
	}
	return at.Value
}

// model scores a view as (its ensembles' outputs - their training means) R.
type model struct {
	Views []encoder
	// Rotation is R (k x k), row by row.
	Rotation  []float64
	Objective float64
}

type encoder struct {
	Ensembles [][]tree
	Means     []float64
	// Importance is features x k, row by row.
	Importance []float64
}

func (e *encoder) dims() (features, k int) {
	return len(e.Importance) / len(e.Means), len(e.Means)
}

// blockRows rows stay in cache while every tree passes over them.
const blockRows = 128

func (m *model) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	if view < 0 || view >= len(m.Views) {
		return nil, fmt.Errorf("the model has %d views, so there is no view %d", len(m.Views), view)
	}
	e := &m.Views[view]
	features, k := e.dims()
	n, p := x.Dims()
	if p != features {
		return nil, fmt.Errorf("view %d has %d features, but the model was fitted to %d", view, p, features)
	}
	outputs := make([]float64, n*k)
	numeric.SpreadRange(n, blockRows, func(from, to int) {
		for d, ensemble := range e.Ensembles {
			for _, t := range ensemble {
				for i := from; i < to; i++ {
					outputs[i*k+d] += t.predict(x.RawRowView(i))
				}
			}
		}
	})
	return numeric.CenteredMul(mat.NewDense(n, k, outputs), e.Means, mat.NewDense(k, k, m.Rotation)), nil
}

// Importance implements [sdk.Ranked] with each feature's share of the gain.
func (m *model) Importance(view int) *mat.Dense {
	features, k := m.Views[view].dims()
	return mat.NewDense(features, k, m.Views[view].Importance)
}

// Diagnostics counts rounds as iterations. Boosting has no test of convergence.
func (m *model) Diagnostics() sdk.Diagnostics {
	return sdk.Diagnostics{Objective: new(m.Objective), Iterations: len(m.Views[0].Ensembles[0])}
}

// state is a model without the methods, so that it is encoded field by field.
type state model

func (m *model) MarshalBinary() ([]byte, error) { return sdk.MarshalState((*state)(m)) }

// Load implements [sdk.Loader].
func (treeCCA) Load(data []byte) (sdk.Model, error) {
	var m model
	if err := sdk.UnmarshalState(data, (*state)(&m)); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("the model's state is damaged (%w); restore the file or fit the model again", err)
	}
	return &m, nil
}

func (m *model) check() error {
	if len(m.Views) < 2 {
		return errors.New("it lacks the trees of two views")
	}
	k := len(m.Views[0].Means)
	if k == 0 || len(m.Rotation) != k*k || !finite(m.Rotation...) || !finite(m.Objective) {
		return errors.New("it lacks a finite rotation and objective")
	}
	for i, e := range m.Views {
		if len(e.Ensembles) != k || len(e.Means) != k || len(e.Importance) == 0 || len(e.Importance)%k != 0 ||
			!finite(e.Means...) || !finite(e.Importance...) {
			return fmt.Errorf("view %d lacks finite parts of matching sizes", i)
		}
		features, _ := e.dims()
		if slices.ContainsFunc(slices.Concat(e.Ensembles...), func(t tree) bool { return !t.sound(features) }) {
			return fmt.Errorf("view %d has a broken tree", i)
		}
	}
	return nil
}

// sound reports whether every path stays in bounds and moves forwards, and so ends.
func (t tree) sound(features int) bool {
	for i, n := range t {
		forwards := int(n.Left) > i && int(n.Left) < len(t)-1
		if !finite(n.Value) || n.Feature < 0 || int(n.Feature) >= features || n.Left != 0 && !forwards {
			return false
		}
	}
	return len(t) > 0
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
