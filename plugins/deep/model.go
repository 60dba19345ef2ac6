package deep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// chunkRows bounds the hidden outputs that scoring holds at once.
	chunkRows = 128
	// blockFeatures is how many features are standardized at a time, so that a wide view is never copied.
	blockFeatures = 1024
)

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

// standardize sets dst to some rows of x, in the block of features that starts at from.
func (e *encoder) standardize(dst, x *mat.Dense, rows []int, from int) {
	to := min(len(e.Means), from+blockFeatures)
	means, scales := e.Means[from:to], e.Scales[from:to]
	dst.Reset()
	dst.ReuseAs(len(rows), to-from)
	for i, row := range rows {
		out := dst.RawRowView(i)
		for j, v := range x.RawRowView(row)[from:to] {
			out[j] = (v - means[j]) * scales[j]
		}
	}
}

// feed sets outputs[l] to what enters layer l for some rows of x, and the last to their
// scores. Of the input, only the last block is left. A row has the same bits in any batch.
func (e *encoder) feed(outputs []mat.Dense, x *mat.Dense, rows []int) {
	input, first, weights := &outputs[0], &outputs[1], e.Layers[0].Weights
	_, width := weights.Dims()
	first.Reset()
	first.ReuseAs(len(rows), width)
	for from := 0; from < len(e.Means); from += blockFeatures {
		e.standardize(input, x, rows, from)
		_, count := input.Dims()
		block := weights.Slice(from, from+count, 0, width).(*mat.Dense)
		blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, input.RawMatrix(), block.RawMatrix(), 1, first.RawMatrix())
	}
	e.activate(0, first)
	for l := 1; l < len(e.Layers); l++ {
		output := &outputs[l+1]
		output.Reset()
		output.Mul(&outputs[l], e.Layers[l].Weights)
		e.activate(l, output)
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
	rows, _ := x.Dims()
	k := len(e.last().Bias)
	scores := mat.NewDense(rows, k, nil)
	outputs := make([]mat.Dense, len(e.Layers)+1)
	chunk := make([]int, chunkRows)
	for from := 0; from < rows; from += chunkRows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		chunk = chunk[:min(chunkRows, rows-from)]
		for i := range chunk {
			chunk[i] = from + i
		}
		e.feed(outputs, x, chunk)
		copy(scores.RawMatrix().Data[from*k:], outputs[len(e.Layers)].RawMatrix().Data)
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
