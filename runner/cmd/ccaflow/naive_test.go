package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/resample"
)

// These tests compare each statistical procedure with a naive loop in plain
// gonum, which shares only the random draws with the program. A test that is
// too liberal would still find a strong signal, and still be repeatable.

const (
	naiveRows         = 60
	naivePermutations = 40
	naiveSeed         = 7
)

var naivePermtest = fmt.Sprintf("\n  test: {type: permtest, input: model, n_permutations: %d, random_state: %d", naivePermutations, naiveSeed)

func TestNaiveLoadingQValues(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	views := p.runNaiveStudy("", `
  model: {type: fit, estimator: rCCA, params: {latent_dimensions: 2, c: 0.3}}`+naivePermtest+", method: simple}")
	observed := views.loadings(0.3, 2)
	var aligned []*mat.Dense
	for _, order := range p.permutedOrders(naiveRows) {
		// The Procrustes rotation of L to the observed O is UV', where L'O = UDV'.
		loadings := views.permute(order).loadings(0.3, 2)
		u, _, v := thinSVD(matrixProduct(loadings.T(), observed))
		aligned = append(aligned, matrixProduct(loadings, u, v.T()))
	}
	for d, header := range []string{"dim1", "dim2"} {
		var pValues []float64
		for j, loading := range mat.Col(nil, d, observed) {
			var null []float64
			for _, loadings := range aligned {
				null = append(null, math.Abs(loadings.At(j, d)))
			}
			pValues = append(pValues, naivePValue(math.Abs(loading), null))
		}
		p.agree("p-values", p.ofAllFeatures("out/test/loading_p_values", header), pValues)
		p.agree("q-values", p.ofAllFeatures("out/test/loading_q_values", header), naiveBenjaminiHochberg(pValues))
	}
}

func TestNaiveBootstrapIntervals(t *testing.T) {
	t.Parallel()
	// Of 81 sorted values, the 2.5% and 97.5% quantiles are exactly those at 2 and 78.
	const resamples, lowerIndex, upperIndex = 81, 2, 78
	p := newProject(t)
	views := p.runNaiveStudy("", fmt.Sprintf(`
  model: {type: fit, estimator: rCCA, params: {c: 0.3}}
  stability: {type: bootstrap, input: model, n_resamples: %d, random_state: %d}`, resamples, naiveSeed))
	observed := p.ofAllFeatures("out/model/loadings", "dim1")
	sampler := resample.NewSampler(naiveRows, nil, naiveSeed)
	resampled := mat.NewDense(resamples, len(observed), nil)
	for b := range resamples {
		loadings := mat.Col(nil, 0, views.rows(sampler.Bootstrap(b)).loadings(0.3, 1))
		if floats.Dot(loadings, observed) < 0 {
			floats.Scale(-1, loadings)
		}
		resampled.SetRow(b, loadings)
	}
	var lower, upper []float64
	for j := range observed {
		values := mat.Col(nil, j, resampled)
		slices.Sort(values)
		lower = append(lower, values[lowerIndex])
		upper = append(upper, values[upperIndex])
	}
	p.agree("lower bounds", p.ofAllFeatures("out/stability/loadings_lower", "dim1"), lower)
	p.agree("upper bounds", p.ofAllFeatures("out/stability/loadings_upper", "dim1"), upper)
}

// runNaiveStudy runs the steps on the simulated families, and returns their views.
func (p project) runNaiveStudy(data, steps string) (views viewPair) {
	p.Helper()
	p.families(data, steps)
	p.run("out", "--no-cache")
	for i, name := range []string{"a.csv", "b.csv"} {
		_, rows := p.table(name)
		views[i] = mat.NewDense(naiveRows, len(rows[0]), slices.Concat(rows...))
	}
	return views
}

// permutedOrders returns the second view's order of n rows in each permutation.
func (p project) permutedOrders(n int) (orders [][]int) {
	permuter, err := resample.Exchange{Rows: n, Seed: naiveSeed}.Permuter(make([]resample.Confounds, 2))
	p.check(err)
	for b := range naivePermutations {
		order, _ := permuter.Draw(b)[1].Order()
		orders = append(orders, order)
	}
	return orders
}

// ofAllFeatures joins one column of both views' tables.
func (p project) ofAllFeatures(prefix, header string) []float64 {
	return slices.Concat(p.column(prefix+"_a.csv", header), p.column(prefix+"_b.csv", header))
}

func (p project) agree(what string, got, want []float64) {
	p.Helper()
	if !floats.EqualApprox(got, want, 1e-9) {
		p.Errorf("%s:\n got %.6f\nwant %.6f", what, got, want)
	}
}

// viewPair holds a matrix for each of two views: features, weights or scores.
type viewPair [2]*mat.Dense

func (v viewPair) rows(rows []int) viewPair {
	return viewPair{pickRows(v[0], rows), pickRows(v[1], rows)}
}

func (v viewPair) permute(order []int) viewPair { return viewPair{v[0], pickRows(v[1], order)} }

func (v viewPair) times(weights viewPair) viewPair {
	return viewPair{matrixProduct(v[0], weights[0]), matrixProduct(v[1], weights[1])}
}

// fit returns k dimensions of ridge CCA's weights, R₁U and R₂V, where
// Rᵢ = ((1-c)Sᵢᵢ + cI)^(-1/2) and R₁S₁₂R₂ = UDV'.
func (v viewPair) fit(c float64, k int) viewPair {
	var both mat.Dense
	both.Augment(v[0], v[1])
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, &both, nil)
	s := mat.DenseCopyOf(&covariance)
	inverseRoot := func(from, to int) *mat.Dense {
		vectors, values, _ := thinSVD(s.Slice(from, to, from, to))
		for j, value := range values {
			values[j] = 1 / math.Sqrt((1-c)*value+c)
		}
		return matrixProduct(vectors, mat.NewDiagDense(len(values), values), vectors.T())
	}
	_, p := v[0].Dims()
	_, q := v[1].Dims()
	r1, r2 := inverseRoot(0, p), inverseRoot(p, p+q)
	left, _, right := thinSVD(matrixProduct(r1, s.Slice(0, p, p, p+q), r2))
	return viewPair{matrixProduct(r1, left.Slice(0, p, 0, k)), matrixProduct(r2, right.Slice(0, q, 0, k))}
}

// loadings fits, and correlates each feature of both views with its own view's scores.
func (v viewPair) loadings(c float64, k int) *mat.Dense {
	scores := v.times(v.fit(c, k))
	var values []float64
	for i, x := range v {
		for j := range x.RawMatrix().Cols {
			for d := range k {
				values = append(values, stat.Correlation(mat.Col(nil, j, x), mat.Col(nil, d, scores[i]), nil))
			}
		}
	}
	return mat.NewDense(len(values)/k, k, values)
}

func naivePValue(observed float64, null []float64) float64 {
	reached := floats.Count(func(value float64) bool { return value >= observed }, null)
	return float64(1+reached) / float64(1+len(null))
}

// naiveBenjaminiHochberg gives each of m p-values the least m·p₍ᵣ₎/r of any p₍ᵣ₎ that is no smaller.
func naiveBenjaminiHochberg(p []float64) (q []float64) {
	sorted := slices.Sorted(slices.Values(p))
	for _, own := range p {
		least := 1.0
		for i, other := range sorted {
			if other >= own {
				least = min(least, float64(len(p))*other/float64(i+1))
			}
		}
		q = append(q, least)
	}
	return q
}

func pickRows(x *mat.Dense, rows []int) *mat.Dense {
	picked := mat.NewDense(len(rows), x.RawMatrix().Cols, nil)
	for i, row := range rows {
		picked.SetRow(i, x.RawRowView(row))
	}
	return picked
}

func matrixProduct(factors ...mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Product(factors...)
	return &product
}

func thinSVD(x mat.Matrix) (u *mat.Dense, values []float64, v *mat.Dense) {
	var svd mat.SVD
	if !svd.Factorize(x, mat.SVDThin) {
		panic("the SVD did not converge")
	}
	u, v = &mat.Dense{}, &mat.Dense{}
	svd.UTo(u)
	svd.VTo(v)
	return u, svd.Values(nil), v
}
