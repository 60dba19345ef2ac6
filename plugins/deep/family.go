// Package deep is the family of neural estimators: DCCAEY, which encodes each
// view with a small multilayer perceptron.
package deep

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/ccaflow/ccaflow/sdk"
)

// Family returns the neural estimators.
func Family() sdk.Family {
	return sdk.Family{Name: "deep", Estimators: []sdk.Estimator{dccaEY{}}}
}

// Names of parameters.
const (
	hiddenLayers = "hidden_layers"
	learningRate = "lr"
	maxEpochs    = "max_epochs"
	batchSize    = "batch_size"
)

// memoryLimit bounds the bytes that one fit's networks take in training.
const memoryLimit = 2 << 30

// dccaEY minimises the Eckart-Young loss of the networks' outputs with Adam on
// mini-batches (Chapman, Wells and Lawry Aguila, 2024).
type dccaEY struct{}

func (dccaEY) Spec() sdk.Spec {
	return sdk.Spec{
		Name:    "DCCAEY",
		Title:   "deep canonical correlation analysis",
		Summary: "Deep CCA: a small neural network for each view, trained on the Eckart-Young loss.",
		Citation: "Chapman, J., Wells, L. and Lawry Aguila, A. (2024). Unconstrained stochastic CCA: " +
			"unifying multiview and self-supervised learning. International Conference on Learning Representations.",
		Params: []sdk.Param{
			{
				Name: hiddenLayers, Title: "width of each hidden layer", Type: sdk.IntList, Default: []int{64, 64}, Range: sdk.AtLeast(1),
				Help: "widths of the ReLU layers, the same for all views; empty for a linear encoder",
			},
			{Name: learningRate, Title: "learning rate", Type: sdk.Float, Default: 0.001, Range: sdk.Above(0), Help: "Adam's step size"},
			{Name: maxEpochs, Title: "number of epochs", Type: sdk.Int, Default: 100, Range: sdk.AtLeast(1), Help: "passes over the rows; all are run"},
			{Name: batchSize, Title: "batch size", Type: sdk.Int, Default: 128, Range: sdk.AtLeast(2), Help: "rows in a batch, capped at the number of rows"},
			sdk.SeedParam,
		},
	}
}

func (dccaEY) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	if err := checkSize(req); err != nil {
		return nil, err
	}
	t := newTrainer(req)
	if err := t.run(ctx); err != nil {
		return nil, err
	}
	return t.finish(ctx)
}

// checkSize refuses networks too narrow for the dimensions or too large to train.
func checkSize(req sdk.FitRequest) error {
	rows, _ := req.Views[0].Dims()
	k, hidden := req.Params.Dimensions(), req.Params.Ints(hiddenLayers)
	if k >= rows {
		return fmt.Errorf("latent_dimensions is %d, but %d rows allow at most %d; lower it", k, rows, rows-1)
	}
	if len(hidden) > 0 && hidden[len(hidden)-1] < k {
		return fmt.Errorf("the last of hidden_layers has width %d, below latent_dimensions (%d); widen it", hidden[len(hidden)-1], k)
	}
	batch := float64(largestBatch(rows, req.Params.Int(batchSize)))
	var numbers float64 // an int could overflow
	for i, x := range req.Views {
		_, in := x.Dims()
		if len(hidden) == 0 && in < k {
			return fmt.Errorf("view %q has %d features, fewer than latent_dimensions (%d); lower it or add hidden_layers", req.Names[i], in, k)
		}
		for _, out := range layerWidths(req.Params) {
			// A weight has two moments and at most a gradient; an output has a gradient.
			numbers += float64(out) * (4*(float64(in)+1) + 2*batch)
			in = out
		}
	}
	if 8*numbers > memoryLimit {
		return fmt.Errorf("the networks would take %.4g GiB to train, above the limit of %s; "+
			"narrow hidden_layers, lower batch_size or use fewer features", 8*numbers/(1<<30), humanize.IBytes(memoryLimit))
	}
	return nil
}

// largestBatch is the size of the first of numeric.Batches.
func largestBatch(rows, size int) int {
	count := max(1, rows/size)
	return (rows + count - 1) / count
}

func layerWidths(params sdk.Params) []int {
	return slices.Concat(params.Ints(hiddenLayers), []int{params.Dimensions()})
}
