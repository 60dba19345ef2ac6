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
	// parameters backs the encoder's layers.
	parameters []float64
	// batch lists the rows of the last forward pass.
	batch []int
	// gradient holds one part of the gradient at a time.
	gradient mat.Dense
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
		outputs:    make([]mat.Dense, len(widths)+1),
		deltas:     make([]mat.Dense, len(widths)),
	}
	n.optimizer = newAdam(n.parameters)
	n.Layers = layersOn(n.parameters, features, widths)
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
	n.batch = batch
	n.feed(n.outputs, n.x, batch)
	scores := &n.outputs[len(n.Layers)]
	numeric.CenterScores(scores)
	return scores
}

// backward finds the gradient of a loss evaluated at the last forward pass. It hands
// use one part at a time, with its place among the parameters, which use may then change.
// The columns of dL/dZ sum to zero, so it passes through the centring unchanged.
func (n *network) backward(loss *numeric.EY, use func(at int, gradient []float64)) {
	top := &n.deltas[len(n.Layers)-1]
	top.Reset()
	loss.Gradient(top, &n.outputs[len(n.Layers)])
	top.Scale(loss.GradientScale(), top)
	at := len(n.parameters)
	for l, layer := range slices.Backward(n.Layers) {
		input, delta := &n.outputs[l], &n.deltas[l]
		in, out := layer.Weights.Dims()
		at -= (in + 1) * out
		use(at+in*out, n.biasGradient(delta))
		if l > 0 {
			below := &n.deltas[l-1]
			below.Reset()
			below.Mul(delta, layer.Weights.T())
			maskInactive(below.RawMatrix().Data, input.RawMatrix().Data)
			use(at, n.weightGradient(input, delta))
			continue
		}
		// The forward pass left the last block in place.
		for from := (in - 1) / blockFeatures * blockFeatures; from >= 0; from -= blockFeatures {
			if from+blockFeatures < in {
				n.standardize(input, n.x, n.batch, from)
			}
			use(from*out, n.weightGradient(input, delta))
		}
	}
}

func (n *network) weightGradient(input, delta *mat.Dense) []float64 {
	n.gradient.Reset()
	n.gradient.Mul(input.T(), delta)
	return n.gradient.RawMatrix().Data
}

func (n *network) biasGradient(delta *mat.Dense) []float64 {
	rows, width := delta.Dims()
	n.gradient.Reset()
	n.gradient.ReuseAs(1, width)
	sum := n.gradient.RawRowView(0)
	for i := range rows {
		numeric.Axpy(sum, 1, delta.RawRowView(i))
	}
	return sum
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
