package deep

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// network is an encoder in training, with the buffers that every batch reuses.
type network struct {
	*encoder
	x *mat.Dense
	// parameters backs the encoder's layers, and gradient backs layerGradients.
	parameters, gradient []float64
	layerGradients       []layer
	// outputs[l] enters layer l, and deltas[l] is the loss's gradient at its product.
	outputs, deltas []mat.Dense
	optimizer       adam
}

func newNetwork(x *mat.Dense, widths []int, rng *rand.Rand) *network {
	rows, features := x.Dims()
	size, in := 0, features
	for _, out := range widths {
		size, in = size+(in+1)*out, out
	}
	means := numeric.Means(x)
	n := &network{
		encoder:    &encoder{Means: means, Scales: numeric.Reciprocals(math.Sqrt(float64(rows-1)), numeric.Norms(x, means))},
		x:          x,
		parameters: make([]float64, size),
		gradient:   make([]float64, size),
		outputs:    make([]mat.Dense, len(widths)+1),
		deltas:     make([]mat.Dense, len(widths)),
		optimizer:  newAdam(size),
	}
	n.Layers, n.layerGradients = layersOn(n.parameters, features, widths), layersOn(n.gradient, features, widths)
	for _, layer := range n.Layers {
		in, _ := layer.Weights.Dims()
		for _, values := range [][]float64{layer.Weights.RawMatrix().Data, layer.Bias} {
			for j := range values {
				values[j] = (2*rng.Float64() - 1) / math.Sqrt(float64(in))
			}
		}
	}
	return n
}

// layersOn cuts storage into layers.
func layersOn(storage []float64, in int, widths []int) []layer {
	layers := make([]layer, len(widths))
	for l, out := range widths {
		layers[l] = layer{Weights: mat.NewDense(in, out, storage[:in*out]), Bias: storage[in*out:][:out]}
		storage, in = storage[(in+1)*out:], out
	}
	return layers
}

// forward returns the centred outputs for some rows, valid until the next call.
func (n *network) forward(batch []int) *mat.Dense {
	input := &n.outputs[0]
	input.Reset()
	input.ReuseAs(len(batch), len(n.Means))
	for i, row := range batch {
		n.standardize(input.RawRowView(i), n.x.RawRowView(row))
	}
	for l, layer := range n.Layers {
		output := &n.outputs[l+1]
		output.Reset()
		output.Mul(&n.outputs[l], layer.Weights)
		n.activate(l, output)
	}
	scores := &n.outputs[len(n.Layers)]
	numeric.CenterScores(scores)
	return scores
}

// backward sets the gradient of a loss evaluated at the last forward pass.
// The columns of dL/dZ sum to zero, so it passes through the centring unchanged.
func (n *network) backward(loss *numeric.EY) {
	top := &n.deltas[len(n.Layers)-1]
	top.Reset()
	loss.Gradient(top, &n.outputs[len(n.Layers)])
	top.Scale(loss.GradientScale(), top)
	for l, gradient := range slices.Backward(n.layerGradients) {
		input, delta := &n.outputs[l], &n.deltas[l]
		gradient.Weights.Mul(input.T(), delta)
		clear(gradient.Bias)
		for i := range delta.RawMatrix().Rows {
			numeric.Axpy(gradient.Bias, 1, delta.RawRowView(i))
		}
		if l > 0 {
			below := &n.deltas[l-1]
			below.Reset()
			below.Mul(delta, n.Layers[l].Weights.T())
			maskInactive(below.RawMatrix().Data, input.RawMatrix().Data)
		}
	}
}

// maskInactive zeroes the gradient of each ReLU whose output is zero. Choosing
// between integers compiles without a branch, which would be unpredictable.
func maskInactive(gradient, outputs []float64) {
	for j, output := range outputs {
		bits := math.Float64bits(gradient[j])
		if math.Float64bits(output) == 0 {
			bits = 0
		}
		gradient[j] = math.Float64frombits(bits)
	}
}
