package sparse

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// solution is what a solver found.
type solution struct {
	// weights hold, for each view, a row per dimension and a column per feature.
	weights []*mat.Dense
	// directions have the same shape, or are nil without deflation.
	directions []*mat.Dense
	// keepSigns is for weights that are constrained to be positive.
	keepSigns bool
	// remedy says how to weaken the penalty, as in "lower alpha".
	remedy string
	sdk.Diagnostics
}

// stoppedEarly records that a part of the fit, such as "dimension 2", reached max_iter.
func (s *solution) stoppedEarly(part string, limit int) {
	s.Unconverged = true
	s.warnf("%s had not converged at max_iter = %d; raise max_iter or tol", part, limit)
}

func (s *solution) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// finish signs the dimensions, warns of emptied views and builds the model.
func (pr *problem) finish(s *solution) sdk.Model {
	signs := slices.Repeat([]float64{1}, pr.k)
	z := make([]float64, pr.views[0].length())
	for d := range pr.k {
		signed := s.keepSigns || pr.anySign
		for i, x := range pr.views {
			w := s.weights[i].RawRowView(d)
			x.score(z, w)
			switch {
			case isZero(x.norms):
				s.warnf("view %s keeps no features in dimension %d, as all are constant on the training rows; leave the view out or check its preprocessing", pr.names[i], d+1)
			case isZero(z):
				s.warnf("view %s keeps no features in dimension %d, so its correlations count as 0; %s", pr.names[i], d+1, s.advice(d))
			case !signed:
				signs[d], signed = pr.sign(i, w, z), true
			}
		}
	}
	model := sdk.LinearModel{Views: make([]sdk.LinearView, len(pr.views)), Outcome: s.Diagnostics}
	for i, state := range pr.states {
		weights := mat.DenseCopyOf(s.weights[i])
		numeric.ScaleColumns(weights, state.factors)
		model.Views[i] = sdk.LinearView{Means: state.means, Weights: byFeature(weights, signs)}
		if s.directions != nil {
			model.Views[i].Directions = byFeature(s.directions[i], signs)
		}
	}
	if s.directions != nil {
		return &sdk.DirectedModel{LinearModel: model}
	}
	return &model
}

// advice allows for the other causes: an emptied view leaves the others
// nothing to match, and deflation can use up a view.
func (s *solution) advice(d int) string {
	advice := s.remedy + " (one view's value can empty them all)"
	if d > 0 {
		return "lower latent_dimensions, or " + advice
	}
	return advice
}

// sign makes the largest loading of view i's score z = Xw positive.
func (pr *problem) sign(i int, w, z []float64) float64 {
	x, state := pr.views[i], pr.states[i]
	if !state.centred {
		weights := mat.NewDense(len(w), 1, floats.MulTo(make([]float64, len(w)), w, state.factors))
		return numeric.Signs(numeric.Loadings(state.x, numeric.Mul(state.x, weights)))[0]
	}
	loadings := make([]float64, len(w))
	x.project(loadings, z)
	floats.Mul(loadings, numeric.Reciprocals(1, x.norms))
	return numeric.Signs(mat.NewDense(len(w), 1, loadings))[0]
}

// byFeature transposes and signs the weights, without making negative zeros.
func byFeature(weights *mat.Dense, signs []float64) *mat.Dense {
	k, p := weights.Dims()
	out := make([]float64, p*k)
	for d, sign := range signs {
		for j, weight := range weights.RawRowView(d) {
			out[j*k+d] += sign * weight // -0 + 0 is 0.
		}
	}
	return mat.NewDense(p, k, out)
}
