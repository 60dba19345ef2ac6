package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// gaussianProcess minimises the Eckart-Young loss plus sum_i alpha_i |f_i|²/2,
// in the norm of a squared-exponential kernel (Rasmussen and Williams, 2006).
type gaussianProcess struct{}

func (gaussianProcess) Spec() sdk.Spec {
	return sdk.Spec{
		Name:     "GaussianProcessCCA",
		Title:    "Gaussian-process canonical correlation analysis",
		Summary:  "Fits smooth functions of whole views, and says how far each row lies from the training data.",
		Citation: "Rasmussen, C. E. and Williams, C. K. I. (2006). Gaussian Processes for Machine Learning. MIT Press.",
		Params: []sdk.Param{{
			Name: alpha, Title: "penalty", Type: sdk.Float, Default: 0.001, PerView: true, Range: sdk.Above(0),
			Help: "penalty on a function's kernel norm; higher is smoother",
		}, {
			Name: lengthScale, Title: "length scale", Type: sdk.Float, PerView: true, Range: sdk.Above(0),
			Help: "distance over which scores change; if unset, the root of half the sum of the view's column variances",
		}, inducingParam, sdk.SeedParam},
		PrepareUses: []string{lengthScale, nInducing, sdk.RandomState},
	}
}

func (e gaussianProcess) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (gaussianProcess) Prepare(ctx context.Context, req sdk.PrepareRequest) (any, error) {
	f := function{Kind: rbf} // The default gamma, 1/v, is the default length scale, sqrt(v/2).
	if req.Params.Has(lengthScale) {
		scale := req.Params.Float(lengthScale)
		if f.Gamma = 1 / (2 * scale * scale); !isPositive(f.Gamma) {
			return nil, fmt.Errorf("length_scale %g is too large or too small to square; leave it unset for a scale that suits the view", scale)
		}
	}
	return newFeatures(ctx, req, f, true)
}

func (gaussianProcess) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	p, err := newProblem(ctx, req)
	if err != nil {
		return nil, err
	}
	alphas := perView(req, alpha)
	components, err := p.multiview().EY(0, alphas, req.Params.Dimensions())
	if errors.Is(err, numeric.ErrTooFewComponents) {
		return nil, fmt.Errorf("%w; lower alpha or latent_dimensions", err)
	}
	if err != nil {
		return nil, err
	}
	m := &processModel{*p.model(components)}
	m.Outcome.Objective = new(numeric.EYOptimum(components.Values))
	for i := range m.Views {
		m.Views[i].Noise = alphas[i]
	}
	return m, ctx.Err()
}

func (gaussianProcess) Load(state []byte) (sdk.Model, error) {
	m := &processModel{}
	err := m.load(state, func(e *encoder) error {
		if e.Kernel.Kind != rbf || !isPositive(e.Noise) {
			return errors.New("is not a Gaussian process")
		}
		return e.check()
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// processModel is a model with a posterior deviation.
type processModel struct{ model }

// Deviation implements [sdk.Uncertain], as the root of
// 1 - K(x,U) (K(U,U) + alpha I)^-1 K(U,x).
func (m *processModel) Deviation(view int, x *mat.Dense) ([]float64, error) {
	e, err := m.encoderFor(view, x)
	if err != nil {
		return nil, err
	}
	whitener, err := e.inverseFactor()
	if err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	deviations := make([]float64, rows)
	err = e.project(context.Background(), x, whitener, func(i int, whitened []float64) {
		deviations[i] = math.Sqrt(max(0, 1-numeric.Dot(whitened, whitened)))
	})
	return deviations, err
}

// inverseFactor returns R^-1, where R'R = K(U,U) + alpha I. Only a final model
// is asked for deviations, so fits do not pay for it.
func (e *encoder) inverseFactor() (*mat.Dense, error) {
	covariance, err := e.gram()
	if err != nil {
		return nil, err
	}
	for i := range covariance.SymmetricDim() {
		covariance.SetSym(i, i, covariance.At(i, i)+e.Noise)
	}
	var cholesky mat.Cholesky
	var inverse mat.TriDense
	if !cholesky.Factorize(covariance) || inverse.InverseTri(cholesky.RawU()) != nil {
		return nil, fmt.Errorf("alpha %g is too small to give a posterior deviation; raise it", e.Noise)
	}
	return mat.DenseCopyOf(&inverse), nil
}
