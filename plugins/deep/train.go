package deep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var errDiverged = errors.New("the loss is no longer finite; lower lr")

// trainer fits all views' networks together.
type trainer struct {
	req      sdk.FitRequest
	networks []*network
	scores   []*mat.Dense
	loss     numeric.EY
}

func newTrainer(req sdk.FitRequest) *trainer {
	t := &trainer{req: req, scores: make([]*mat.Dense, len(req.Views))}
	for i, x := range req.Views {
		t.networks = append(t.networks, newNetwork(x, layerWidths(req.Params), numeric.NewRand(req.Seed, "layers", i)))
	}
	return t
}

// evaluate returns the loss on a batch, and leaves the networks ready for backward.
func (t *trainer) evaluate(batch []int) float64 {
	for i, n := range t.networks {
		t.scores[i] = n.forward(batch)
	}
	t.loss.Set(t.scores)
	return t.loss.Loss()
}

func (t *trainer) run(ctx context.Context) error {
	rows, _ := t.req.Views[0].Dims()
	size, rate := t.req.Params.Int(batchSize), t.req.Params.Float(learningRate)
	for epoch := range t.req.Params.Int(maxEpochs) {
		for _, batch := range numeric.Batches(numeric.NewRand(t.req.Seed, "batches", epoch), rows, size) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if !finite(t.evaluate(batch)) {
				return errDiverged
			}
			for _, n := range t.networks {
				n.optimizer.advance(rate)
				n.backward(&t.loss, n.optimizer.update)
			}
		}
	}
	return nil
}

// finish folds the centring, canonical rotation and signs of the training
// scores into each network's last layer.
func (t *trainer) finish(ctx context.Context) (sdk.Model, error) {
	fitted := state{Dimensions: t.req.Params.Dimensions()}
	for i, n := range t.networks {
		scores, err := n.encode(ctx, n.x)
		if err != nil {
			return nil, err
		}
		numeric.Axpy(n.last().Bias, -1, numeric.CenterScores(scores))
		t.scores[i] = scores
		fitted.Encoders = append(fitted.Encoders, n.encoder)
	}
	t.loss.Set(t.scores)
	if !finite(t.loss.Loss()) {
		return nil, errDiverged
	}
	if err := t.checkRanks(); err != nil {
		return nil, err
	}
	rotation, mu, err := t.loss.Rotation()
	if err != nil {
		return nil, fmt.Errorf("%w; lower latent_dimensions or lr, or widen hidden_layers", err)
	}
	numeric.ScaleColumns(rotation, numeric.Signs(numeric.Loadings(t.req.Views[0], numeric.Mul(t.scores[0], rotation))))
	for _, e := range fitted.Encoders {
		last := e.last()
		last.Weights = numeric.Mul(last.Weights, rotation)
		last.Bias = numeric.Mul(mat.NewDense(1, len(last.Bias), last.Bias), rotation).RawRowView(0)
	}
	fitted.Outcome = sdk.Diagnostics{Objective: new(numeric.EYOptimum(mu)), Iterations: t.req.Params.Int(maxEpochs)}
	return &model{fitted}, nil
}

// checkRanks finds a view whose scores have collapsed, which V, being a sum
// over the views, does not show.
func (t *trainer) checkRanks() error {
	for i, scores := range t.scores {
		if slices.Max(t.networks[i].Scales) == 0 {
			return sdk.ConstantViewError(t.req.Names[i])
		}
		basis, err := numeric.NewBasis(scores, true)
		if err != nil {
			return err
		}
		if basis.Rank() < t.req.Params.Dimensions() {
			return fmt.Errorf("%w: view %q gave %d; lower latent_dimensions or lr, or widen hidden_layers",
				numeric.ErrTooFewComponents, t.req.Names[i], basis.Rank())
		}
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
