package sparse

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// moderate returns parameters that remove some features of [eachShape], fitted tightly.
func moderate(e sdk.Estimator, changes given) given {
	params := given{sdk.LatentDimensions: 2, tol: 1e-9, maxIter: 5000}
	maps.Copy(params, map[string]given{
		"PMDCCA": {tau: 0.55}, "SpanCCA": {span: 4}, "ParkhomenkoCCA": {tau: 0.2}, "ADMMCCA": {tau: 1.0},
		"IPLSCCA": {alpha: 0.1}, "WaijenborgCCA": {alpha: 0.2}, "SAR": {nLambda: 20},
	}[e.Spec().Name])
	maps.Copy(params, changes)
	return params
}

func eachAlternating(t *testing.T, test func(*testing.T, sdk.Estimator), except ...string) {
	t.Helper()
	for _, e := range alternatingEstimators() {
		if !slices.Contains(except, e.Spec().Name) {
			t.Run(e.Spec().Name, func(t *testing.T) { test(t, e) })
		}
	}
}

func trainingCorrelations(t *testing.T, e sdk.Estimator, views []*mat.Dense, params given) []float64 {
	t.Helper()
	return numeric.Correlations(scores(t, fit(t, e, views, params), views))
}

func TestAlternatingScoresAreOrthogonal(t *testing.T) {
	eachAlternating(t, func(t *testing.T, e sdk.Estimator) {
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			model := fit(t, e, views, moderate(e, given{sdk.LatentDimensions: 3, maxIter: 3}))
			for i, z := range scores(t, model, views) {
				if r := numeric.Gram(numeric.UnitColumns(z), nil); math.Abs(r.At(0, 1))+math.Abs(r.At(0, 2))+math.Abs(r.At(1, 2)) > 1e-8 {
					t.Errorf("view %d has correlated scores: %v", i, r)
				}
				if p, _ := model.Weights(i).Dims(); !isZero(model.Weights(i).RawRowView(p - 1)) {
					t.Errorf("view %d gives its constant column a weight", i)
				}
			}
		})
	}, "SAR")
}

func TestAlternatingIgnoresRepeatedRows(t *testing.T) {
	eachAlternating(t, func(t *testing.T, e sdk.Estimator) {
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			doubled := make([]*mat.Dense, len(views))
			for i, x := range views {
				doubled[i] = new(mat.Dense)
				doubled[i].Stack(x, x)
			}
			once, twice := trainingCorrelations(t, e, views, moderate(e, nil)), trainingCorrelations(t, e, doubled, moderate(e, nil))
			if !floats.EqualApprox(once, twice, 1e-6) {
				t.Errorf("correlations %v became %v", once, twice)
			}
		})
	}, "ADMMCCA", "SAR")
}

func TestAlternatingAgreesUnderRowOrdersAndAfterLoading(t *testing.T) {
	eachAlternating(t, func(t *testing.T, e sdk.Estimator) {
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			values, preparer := moderate(e, given{maxIter: 5}), e.(sdk.Preparer)
			params, err := e.Spec().Resolve(values, len(views), 0)
			must(t, err)
			req := sdk.PreparedRequest{Params: params, Names: make([]string, len(views))}
			shuffled := make([]*mat.Dense, len(views))
			for i, x := range views {
				order := numeric.NewRand(1, "order", i/2).Perm(x.RawMatrix().Rows)
				own, _ := e.Spec().PrepareInputs(params, i, 0)
				state, err := preparer.Prepare(t.Context(), sdk.PrepareRequest{View: x, Params: own})
				must(t, err)
				req.Views, shuffled[i] = append(req.Views, sdk.PreparedView{X: x, State: state, Order: order}), numeric.Rows(x, order)
			}
			model, err := preparer.FitPrepared(t.Context(), req)
			must(t, err)
			saved, err := model.(encoding.BinaryMarshaler).MarshalBinary()
			must(t, err)
			loaded, err := e.(sdk.Loader).Load(saved)
			must(t, err)
			want := fit(t, e, shuffled, values)
			for i := range views {
				if !mat.EqualApprox(loaded.(sdk.Weighted).Weights(i), want.Weights(i), 1e-7) {
					t.Errorf("the weights of view %d differ", i)
				}
			}
		})
	})
}

func TestAlternatingRecoversPlantedFeatures(t *testing.T) {
	views := plantedSparse(t)
	tuned := map[string]given{
		"PMDCCA": {tau: []any{0.21, 0.24, 0.28}}, "SpanCCA": {span: 5}, "ParkhomenkoCCA": {tau: 0.25}, "ADMMCCA": {tau: 6.0},
		"IPLSCCA": {alpha: 0.15}, "WaijenborgCCA": {alpha: 0.3},
	}
	eachAlternating(t, func(t *testing.T, e sdk.Estimator) {
		params := given{sdk.LatentDimensions: 2}
		maps.Copy(params, tuned[e.Spec().Name])
		model := fit(t, e, views, params).(sdk.Directed)
		for i := range views {
			for d := range 2 {
				w := mat.Col(nil, d, model.Directions(i))
				planted := w[5*d : 5*d+5]
				if slices.Contains(planted, 0) || norm(planted) < 0.98*norm(w) {
					t.Errorf("view %d, dimension %d has directions %.2f", i, d+1, w)
				}
			}
		}
	})
}

func TestAlternatingWarnsAndStaysFinite(t *testing.T) {
	views, wide := signalViews(1, 60, 9, 8), signalViews(1, 10, 12, 3)
	constant := []*mat.Dense{views[0], mat.NewDense(60, 3, nil)}
	type example struct {
		e      sdk.Estimator
		views  []*mat.Dense
		params given
		want   string
	}
	const emptied = "view 1 keeps no features in dimension 1, so its correlations count as 0; "
	examples := []example{
		{iplsCCA, views, given{alpha: []any{0.0, 5.0}}, emptied + "lower alpha"},
		{admmCCA, views, given{tau: 100.0}, emptied + "lower tau"},
		{parkhomenkoCCA, []*mat.Dense{views[0], views[0]}, given{tau: 1.0}, emptied + "lower tau"},
		{sar, []*mat.Dense{mat.NewDense(4, 1, []float64{1, 1, -1, -1}), mat.NewDense(4, 1, []float64{1, -1, 1, -1.1})}, nil, emptied + "BIC found no signal"},
		{pmdCCA, views, given{tau: 0.01}, "raise tau above 0.333"},
		{pmdCCA, views, given{tau: 0.5, maxIter: 1}, "dimension 1 of view 0 and view 1 had not converged at max_iter = 1"},
		{iplsCCA, wide, given{alpha: []any{0.0, 0.01}}, "view 0 has too many features for 10 rows"},
		{iplsCCA, signalViews(1, 10, 5, 5), nil, "views 0 and 1 have too many features for 10 rows"},
	}
	for _, e := range alternatingEstimators() {
		examples = append(examples, example{e, constant, given{sdk.LatentDimensions: 2}, "all are constant"})
	}
	for _, c := range examples {
		model := fit(t, c.e, c.views, c.params)
		if got := strings.Join(model.Diagnostics().Warnings, "\n"); !strings.Contains(got, c.want) {
			t.Errorf("%s warns %q, want %q", c.e.Spec().Name, got, c.want)
		}
		if !numeric.Finite(model.Weights(0)) || !numeric.Finite(model.Weights(1)) || math.IsNaN(*model.Diagnostics().Objective) {
			t.Errorf("%s with %v is not finite", c.e.Spec().Name, c.params)
		}
	}
}

func TestAlternatingStopsWhenCancelled(t *testing.T) {
	eachAlternating(t, func(t *testing.T, e sdk.Estimator) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := sdk.Fit(ctx, e, signalViews(1, 30, 8, 8), nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

// The starts are checked against the eigenproblem written out in full.
func TestStartsSolveTheirEigenproblem(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		req := sdk.PreparedRequest{Params: sdk.Params{sdk.LatentDimensions: 2, sdk.Center: true}}
		var all *mat.Dense
		var owner []int
		for i, x := range views {
			n, p := x.Dims()
			x = mat.DenseCopyOf(x.Slice(0, n, 0, p-1))
			x.SetCol(1, floats.ScaleTo(make([]float64, n), 3, mat.Col(nil, 1, x)))
			state, err := prepare(sdk.PrepareRequest{View: x, Params: req.Params}, false)
			must(t, err)
			req.Views = append(req.Views, sdk.PreparedView{X: x, State: state})
			if owner = append(owner, slices.Repeat([]int{i}, p-1)...); i > 0 {
				joined := new(mat.Dense)
				joined.Augment(all, x)
				x = joined
			}
			all = x
		}
		pr, err := newProblem(req)
		must(t, err)
		for kind := range startKinds {
			a, b := mat.DenseCopyOf(numeric.Gram(all, nil)), mat.NewDense(len(owner), len(owner), nil)
			for j := range owner {
				for l := range owner {
					if owner[j] == owner[l] {
						b.Set(j, l, float64(kind)*a.At(j, l))
						a.Set(j, l, 0)
					}
				}
				b.Set(j, j, max(1, 2*b.At(j, j)))
			}
			must(t, a.Solve(b, mat.DenseCopyOf(a)))
			var eigen mat.Eigen
			var vectors mat.CDense
			eigen.Factorize(a, mat.EigenRight)
			eigen.VectorsTo(&vectors)
			values, ranking := make([]float64, len(owner)), make([]int, len(owner))
			for j, value := range eigen.Values(nil) {
				values[j] = -real(value)
			}
			floats.Argsort(values, ranking)
			starts, err := pr.start(t.Context(), kind, 2)
			must(t, err)
			for d := range 2 {
				want, cosines := make([][]float64, len(views)), 0.0
				for j, i := range owner {
					want[i] = append(want[i], real(vectors.At(j, ranking[d])))
				}
				for i, start := range starts.weights {
					cosines += floats.Dot(want[i], start.RawRowView(d)) / norm(want[i]) / norm(start.RawRowView(d))
				}
				if !(math.Abs(cosines) > float64(len(views))-1e-9) {
					t.Errorf("start %d, vector %d: the cosines sum to %v", kind, d, cosines)
				}
			}
		}
	})
}

func BenchmarkWidePMDCCA(b *testing.B) {
	for _, p := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(p), func(b *testing.B) {
			views := signalViews(1, 200, p, 50)
			b.ReportAllocs()
			for b.Loop() {
				b.ReportMetric(float64(fit(b, pmdCCA, views, given{sdk.LatentDimensions: 2, tau: 0.3}).Diagnostics().Iterations), "sweeps")
			}
		})
	}
}

func BenchmarkPermutedPMDCCA(b *testing.B) {
	params, err := pmdCCA.Spec().Resolve(given{tau: 0.3}, 2, 0)
	must(b, err)
	req := sdk.PreparedRequest{Params: params, Names: []string{"a", "b"}}
	for _, x := range signalViews(1, 150, 200, 184) {
		state, err := prepare(sdk.PrepareRequest{View: x, Params: params}, false)
		must(b, err)
		req.Views = append(req.Views, sdk.PreparedView{X: x, State: state})
	}
	rng := numeric.NewRand(1, "order", 0)
	b.ReportAllocs()
	for b.Loop() {
		req.Views[1].Order = rng.Perm(150)
		_, err := pmdCCA.FitPrepared(b.Context(), req)
		must(b, err)
	}
}
