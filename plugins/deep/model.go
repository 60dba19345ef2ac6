package deep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// chunkRows bounds the hidden outputs that scoring holds at once.
const chunkRows = 128

// layer maps x to x Weights + Bias.
type layer struct {
	Weights *mat.Dense
	Bias    []float64
}

// encoder z-scores a view and applies its layers, with a ReLU after all but the last.
type encoder struct {
	Means []float64
	// Scales are the reciprocal deviations, and 0 for a constant feature.
	Scales []float64
	Layers []layer
}

func (e *encoder) last() *layer { return &e.Layers[len(e.Layers)-1] }

func (e *encoder) standardize(dst, row []float64) {
	for j, x := range row {
		dst[j] = (x - e.Means[j]) * e.Scales[j]
	}
}

// activate turns layer l's product into its output, in place.
func (e *encoder) activate(l int, product *mat.Dense) {
	rows, _ := product.Dims()
	for i := range rows {
		numeric.Axpy(product.RawRowView(i), 1, e.Layers[l].Bias)
	}
	if l < len(e.Layers)-1 {
		values := product.RawMatrix().Data
		for j, v := range values {
			values[j] = max(v, 0)
		}
	}
}

func (e *encoder) encode(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	rows, features := x.Dims()
	scores := mat.NewDense(rows, len(e.last().Bias), nil)
	var input mat.Dense
	for from := 0; from < rows; from += chunkRows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		count := min(chunkRows, rows-from)
		input.Reset()
		input.ReuseAs(count, features)
		for i := range count {
			e.standardize(input.RawRowView(i), x.RawRowView(from+i))
		}
		output := &input
		for l, layer := range e.Layers {
			// CenteredMul gives a row the same bits in any batch.
			output = numeric.CenteredMul(output, nil, layer.Weights)
			e.activate(l, output)
		}
		copy(scores.RawMatrix().Data[from*len(e.last().Bias):], output.RawMatrix().Data)
	}
	return scores, nil
}

// wellFormed reports whether the parts are finite and lead from the features to k scores.
func (e *encoder) wellFormed(k int) bool {
	width := len(e.Means)
	if !finiteVector(e.Means, width) || !finiteVector(e.Scales, width) || len(e.Layers) == 0 {
		return false
	}
	for _, layer := range e.Layers {
		if layer.Weights == nil {
			return false
		}
		in, out := layer.Weights.Dims()
		if in != width || !finiteVector(layer.Bias, out) || !numeric.Finite(layer.Weights) {
			return false
		}
		width = out
	}
	return width == k
}

func finiteVector(values []float64, length int) bool {
	return length > 0 && len(values) == length && numeric.Finite(mat.NewDense(1, length, values))
}

type state struct {
	Dimensions int
	Encoders   []*encoder
	Outcome    sdk.Diagnostics
}

// model holds encoders whose last layers include the centring and the rotation.
type model struct{ state state }

func (m *model) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	if view < 0 || view >= len(m.state.Encoders) {
		return nil, fmt.Errorf("the model has %d views, so there is no view %d", len(m.state.Encoders), view)
	}
	e := m.state.Encoders[view]
	if _, features := x.Dims(); features != len(e.Means) {
		return nil, fmt.Errorf("view %d has %d features, but the model was fitted on %d", view, features, len(e.Means))
	}
	return e.encode(context.Background(), x)
}

func (m *model) Diagnostics() sdk.Diagnostics { return m.state.Outcome }

func (m *model) MarshalBinary() ([]byte, error) { return sdk.MarshalState(m.state) }

var errMalformed = errors.New("the model's networks are damaged; restore the file or fit the model again")

func (dccaEY) Load(data []byte) (sdk.Model, error) {
	var s state
	if err := sdk.UnmarshalState(data, &s); err != nil {
		return nil, err
	}
	malformed := func(e *encoder) bool { return e == nil || !e.wellFormed(s.Dimensions) }
	if len(s.Encoders) < 2 || slices.ContainsFunc(s.Encoders, malformed) {
		return nil, errMalformed
	}
	return &model{s}, nil
}
