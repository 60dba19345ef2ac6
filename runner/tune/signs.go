package tune

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The sign of a dimension is arbitrary, so folds must agree on one before their test scores are pooled. If a test row's
// label could sway its fold's sign, the pooled scores would follow the outcome even in noise. The final model can
// therefore be the reference only if it is unsupervised. Otherwise each fold is signed by landmarks.

// Landmarks have a row for each sample.
type Landmarks struct {
	outcome *readout.Target
	// components are the views' principal ones, for dimensions that have little to do with the outcome. They may be nil.
	components *mat.Dense
}

// landmarksOf is nil unless the final model is supervised: its estimator has seen the outcome, or the outcome chose its settings.
func landmarksOf(ctx context.Context, s fit.Session, recipes []prep.Recipe, supervised bool) (*Landmarks, error) {
	if !supervised {
		return nil, nil
	}
	l := &Landmarks{outcome: s.Data.Target}
	err := s.Runner.Do(ctx, func() error {
		views, err := s.Data.Preprocess(recipes)
		if err != nil {
			return nil //nolint:nilerr // A searched option need not work as it was written, and the outcome alone will do.
		}
		l.components, err = principalComponents(lists.Map(views, func(v *fit.PreparedView) *mat.Dense { return v.Train }))
		return err
	})
	return l, err
}

// principalComponents approximates the leading ones of the views side by side, each scaled to a total variance
// of 1, by subspace iteration from a fixed start (Halko, Martinsson and Tropp, 2011).
func principalComponents(views []*mat.Dense) (components *mat.Dense, err error) {
	const wanted, iterations = 10, 5
	n := views[0].RawMatrix().Rows
	count := min(wanted, n)
	random := numeric.NewRand(0, "landmarks", 0)
	components = mat.NewDense(n, count, lists.Map(lists.Range(n*count), func(int) float64 { return random.NormFloat64() }))
	means := lists.Map(views, numeric.Means)
	norms := lists.Map(lists.Range(len(views)), func(v int) float64 { return floats.Norm(numeric.Norms(views[v], means[v]), 2) })
	scales := numeric.Reciprocals(1, norms)
	for range iterations {
		sum := mat.NewDense(n, count, nil)
		for v, x := range views {
			weights := numeric.CenteredCross(x, means[v], components)
			weights.Scale(scales[v]*scales[v], weights)
			sum.Add(sum, numeric.CenteredMul(x, means[v], weights))
		}
		if _, components, _, err = numeric.TopSVD(sum, count); err != nil {
			return nil, err
		}
	}
	return components, nil
}

// leanings gives Σ r³ for each column of some rows' scores, where r is its correlation with each landmark once the earlier
// ones are removed from that. Cubes let the strongest correlation decide, which is the least likely to differ between folds.
// The outcome's count double, since the fit itself keeps them away from zero.
func (l *Landmarks) leanings(scores *mat.Dense, rows []int) []float64 {
	const negligible, outcomeWeight = 1e-8, 2
	outcome := l.outcome.Take(rows).Columns()
	all := outcome
	if l.components != nil {
		all = &mat.Dense{}
		all.Augment(outcome, numeric.Rows(l.components, rows))
	}
	units := numeric.UnitColumns(all)
	scores = numeric.UnitColumns(scores)
	sums := make([]float64, scores.RawMatrix().Cols)
	var earlier [][]float64
	for j := range units.RawMatrix().Cols {
		landmark := mat.Col(nil, j, units)
		for _, other := range earlier {
			numeric.Axpy(landmark, -numeric.Dot(landmark, other), other)
		}
		norm := floats.Norm(landmark, 2)
		if norm < negligible {
			continue
		}
		floats.Scale(1/norm, landmark)
		earlier = append(earlier, landmark)
		for d := range sums {
			r := numeric.Dot(landmark, mat.Col(nil, d, scores))
			if j < outcome.RawMatrix().Cols {
				r *= outcomeWeight
			}
			sums[d] += r * r * r
		}
	}
	return sums
}

// referenceOf is the consensus of the final model's scores.
func referenceOf(final *results.Fit) *mat.Dense {
	return fit.Consensus(lists.Map(final.Views, func(v results.FitView) *mat.Dense { return v.Scores }))
}

// signFold has a sign for each dimension that a fold shares with the reference, from the consensus of its training rows.
// That follows the landmarks or, without them, the reference. It also gives the signed scores' correlations with the reference.
func signFold(reference *mat.Dense, rows []int, trained *mat.Dense, marks *Landmarks) (signs, agreement []float64) {
	shared := lists.Range(min(reference.RawMatrix().Cols, trained.RawMatrix().Cols))
	trained = numeric.Columns(trained, shared)
	agreement = numeric.ColumnCorrelations(trained, numeric.Columns(numeric.Rows(reference, rows), shared))
	signs = lists.Map(agreement, signOf)
	if marks != nil {
		signs = lists.Map(marks.leanings(trained, rows), signOf)
	}
	floats.Mul(agreement, signs)
	return signs, agreement
}

// Signs has a sign for each fold and dimension. It signs each fold by its training scores, and then flips all of them together to agree with
// a reference, which has scores for all rows. That changes neither a two-sided test nor how the folds lie to one another. marks may be nil.
func Signs(reference *mat.Dense, folds []resample.Fold, scores []fit.FoldScores, marks *Landmarks) [][]float64 {
	overall := make([]float64, reference.RawMatrix().Cols)
	signs := make([][]float64, len(scores))
	for f, score := range scores {
		var agreement []float64
		signs[f], agreement = signFold(reference, folds[f].Train, fit.Consensus(score.Train), marks)
		floats.Add(overall[:len(agreement)], agreement)
	}
	for _, own := range signs {
		floats.Mul(own, lists.Map(overall[:len(own)], signOf))
	}
	return signs
}

func signOf(value float64) float64 { return math.Copysign(1, value) }
