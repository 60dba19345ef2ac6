package sparse

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// chain links each view to the next, by weights that differ.
func chain(views int) (pairs []any) {
	for i := 1; i < views; i++ {
		pairs = append(pairs, []any{fmt.Sprint(i - 1), fmt.Sprint(i), 1 / float64(i)})
	}
	return pairs
}

// shrinkageByPairs is Schäfer and Strimmer's own form: the correlations' summed variances over their summed squares.
func shrinkageByPairs(x *mat.Dense) float64 {
	a := mat.DenseCopyOf(x)
	standardize(a)
	rows, p := a.Dims()
	n := float64(rows)
	var variances, squares float64
	for j := range p {
		for l := range j {
			products := floats.MulTo(make([]float64, rows), mat.Col(nil, j, a), mat.Col(nil, l, a))
			variances += n / ((n - 1) * (n - 1)) * stat.Variance(products, nil)
			squares += math.Pow(floats.Sum(products)/(n-1), 2)
		}
	}
	return min(1, variances/squares)
}

// naiveUpdate returns B⁻¹X'u with w'Bw = 1, by the pseudo-inverse of the whole B.
func naiveUpdate(t *testing.T, x *mat.Dense, u []float64, shrinkage float64) []float64 {
	t.Helper()
	n, p := x.Dims()
	b := numeric.Mul(x.T(), x)
	b.Scale((1-shrinkage)/float64(n-1), b)
	for j := range p {
		b.Set(j, j, b.At(j, j)+shrinkage)
	}
	var svd mat.SVD
	require.True(t, svd.Factorize(b, mat.SVDThin))
	var w mat.VecDense
	svd.SolveVecTo(&w, numeric.Mul(x.T(), mat.NewVecDense(n, u)).ColView(0), svd.Rank(1e-10))
	w.ScaleVec(1/math.Sqrt(mat.Inner(&w, b, &w)), &w)
	return w.RawVector().Data
}

func TestRGCCAEndsAtAFixedPointOfTheNaiveUpdate(t *testing.T) {
	slopes := map[string]func(float64) float64{
		"factorial": func(x float64) float64 { return 2 * x },
		"centroid":  func(x float64) float64 { return x / math.Abs(x) },
		"horst":     func(float64) float64 { return 1 },
	}
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		n, _ := views[0].Dims()
		for at, name := range slices.Sorted(maps.Keys(slopes)) {
			taus := []any{0.3, auto, 0.0, 1.0, 0.05}[at:][:len(views)]
			model := fit(t, rgcca{}, views, given{sdk.LatentDimensions: 3, schemeName: name, tau: taus, viewLinks: chain(len(views)), tol: 1e-11})
			z := scores(t, model, views)
			for i, view := range views {
				x := centred(view)
				for d := range 3 {
					own, u := mat.Col(nil, d, z[i]), make([]float64, n)
					for l := range views {
						if other := mat.Col(nil, d, z[l]); l == i-1 || l == i+1 {
							floats.AddScaled(u, slopes[name](stat.Covariance(own, other, nil))/float64(max(i, l)), other)
						}
					}
					shrinkage, stated := taus[i].(float64)
					if !stated {
						shrinkage = shrinkageByPairs(x)
					}
					direction := mat.Col(nil, d, model.(sdk.Directed).Directions(i))
					require.InDeltaSlice(t, naiveUpdate(t, x, u, shrinkage), direction, 1e-6, "%s, view %d, dimension %d", name, i, d)
					score := mat.NewDense(n, 1, own)
					require.True(t, mat.EqualApprox(score, numeric.Mul(x, mat.NewVecDense(len(direction), direction)), 1e-8))
					explained := numeric.Mul(score, numeric.Mul(score.T(), x))
					explained.Scale(1/floats.Dot(own, own), explained)
					x.Sub(x, explained)
				}
			}
		}
	})
}

func TestRGCCAObjectiveNeverFalls(t *testing.T) {
	views := signalViews(3, 30, 12, 50, 9, 10)
	for name := range schemes {
		for _, bounds := range []any{1.0, []any{0.5, 0.3, 1.0, 0.6}} {
			var objectives []float64
			for sweeps := 1; sweeps <= 12; sweeps++ {
				params := given{schemeName: name, sparsity: bounds, tau: []any{1.0, 1.0, 0.1, 1.0}, viewLinks: chain(4), maxIter: sweeps}
				objectives = append(objectives, *fit(t, rgcca{}, views, params).Diagnostics().Objective)
			}
			for at := 1; at < len(objectives); at++ {
				require.GreaterOrEqual(t, objectives[at], objectives[at-1]*(1-1e-12), name)
			}
			require.Greater(t, objectives[11], objectives[0], name)
		}
	}
}

func TestRGCCAOfTwoDenseViewsStartsWithRidgeCCA(t *testing.T) {
	views, c := signalViews(4, 40, 9, 70), []float64{0, 0.4}
	bases := make([]*numeric.Basis, len(views))
	for i, x := range views {
		var err error
		bases[i], err = numeric.NewBasis(x, true)
		must(t, err)
	}
	ridge, err := numeric.NewMultiview(bases).MCCA(c, 1)
	must(t, err)
	want := sdk.Solution{Coordinates: ridge.Coordinates}.Model(bases, sdk.Params{sdk.Center: true})
	for name := range schemes {
		model := fit(t, rgcca{}, views, given{schemeName: name, tau: []any{c[0], c[1]}})
		for i := range views {
			require.True(t, mat.EqualApprox(want.Weights(i), model.Weights(i), 1e-7), "%s, view %d", name, i)
		}
	}
}

func TestRGCCAOfTwoSparseViewsIsPMDCCA(t *testing.T) {
	views := signalViews(5, 40, 20, 70)
	want := fit(t, pmdCCA, views, given{sdk.LatentDimensions: 2, tau: 0.4, tol: 1e-10})
	got := fit(t, rgcca{}, views, given{sdk.LatentDimensions: 2, sparsity: 0.4, tol: 1e-10})
	for i := range views {
		require.True(t, mat.EqualApprox(want.Weights(i), got.Weights(i), 1e-7))
	}
}

func TestRGCCADoesNotDependOnTheOrderOfViews(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		reversed := slices.Clone(views)
		slices.Reverse(reversed)
		for name := range schemes {
			for setting, value := range (given{tau: auto, sparsity: 0.6}) {
				params := given{sdk.LatentDimensions: 2, schemeName: name, setting: value, tol: 1e-10}
				want := numeric.Correlations(scores(t, fit(t, rgcca{}, views, params), views))
				require.InDeltaSlice(t, want, numeric.Correlations(scores(t, fit(t, rgcca{}, reversed, params), reversed)), 1e-7, params)
			}
		}
	})
}

func TestScaledViewsDoNotDependOnTheirUnits(t *testing.T) {
	views := signalViews(6, 40, 9, 70, 12)
	params := given{sdk.LatentDimensions: 2, scaleViews: true, tau: []any{0.5, 1.0, auto}, sparsity: []any{1.0, 0.4, 1.0}}
	want := scores(t, fit(t, rgcca{}, views, params), views)
	for i, x := range views {
		x.Scale(math.Pow(100, float64(i))/7, x)
	}
	for i, z := range scores(t, fit(t, rgcca{}, views, params), views) {
		require.True(t, mat.EqualApprox(want[i], z, 1e-8))
	}
}

func TestRGCCAWithoutShrinkageDoesNotDependOnFeaturesUnits(t *testing.T) {
	views := signalViews(7, 40, 8, 7, 9)
	want := scores(t, fit(t, rgcca{}, views, given{sdk.LatentDimensions: 4, tau: 0, tol: 1e-11}), views)
	numeric.ScaleColumns(views[0], []float64{1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1e4})
	for _, shrinkage := range []float64{0, 1e-18, 1e-30} {
		for i, z := range scores(t, fit(t, rgcca{}, views, given{sdk.LatentDimensions: 4, tau: shrinkage, tol: 1e-11}), views) {
			require.True(t, mat.EqualApprox(want[i], z, 1e-6), "tau %g, view %d", shrinkage, i)
		}
	}
}

func TestRGCCAConforms(t *testing.T) {
	for _, params := range []given{
		{sdk.LatentDimensions: 2, tau: auto},
		{sdk.LatentDimensions: 2, tau: []any{0.0, 1.0}, sparsity: []any{1.0, 0.6}, scaleViews: true},
		{sdk.LatentDimensions: 2, tau: 0.5, sdk.Center: false},
	} {
		t.Run(fmt.Sprint(params), func(t *testing.T) { conformance.Test(t, rgcca{}, params) })
	}
}
