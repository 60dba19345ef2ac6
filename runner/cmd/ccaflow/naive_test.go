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

func TestNaiveEachPermutationRepeatsTheSearch(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	views := p.runNaiveStudy("", `
  model: {type: search, estimator: rCCA, param_grid: {c: [0, 0.5, 1]}, cv: 3}`+naivePermtest+", method: cv, features: false}")
	folds := p.testFolds("out/model/folds.csv")
	winners := map[int]bool{}
	search := func(views viewPair) float64 {
		var scores []float64
		for _, c := range []float64{0, 0.5, 1} {
			scores = append(scores, views.crossValidate(folds, c, 1)[0])
		}
		winners[floats.MaxIdx(scores)] = true
		return floats.Max(scores)
	}
	var null []float64
	for _, order := range p.permutedOrders(naiveRows) {
		null = append(null, search(views.permute(order)))
	}
	if len(winners) < 3 {
		t.Fatal("some candidate never wins, so these data test too little")
	}
	observed := search(views)
	p.agree("observed", p.result("test").Correlations, []float64{observed})
	p.agree("null", p.column("out/test/null_correlations.csv", "dim1"), null)
	p.agree("p-values", p.result("test").PValues, []float64{naivePValue(observed, null)})
}

func TestNaiveCVNullIsTheLargestDimension(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	views := p.runNaiveStudy("", `
  model: {type: fit, estimator: rCCA, params: {latent_dimensions: 3, c: 0.3}, cv: 3}`+naivePermtest+", method: cv, features: false}")
	folds := p.testFolds("out/model/folds.csv")
	var largest []float64
	for _, order := range p.permutedOrders(naiveRows) {
		largest = append(largest, floats.Max(views.permute(order).crossValidate(folds, 0.3, 3)))
	}
	observed := views.crossValidate(folds, 0.3, 3)
	var pValues []float64
	for _, r := range observed {
		pValues = append(pValues, naivePValue(r, largest))
	}
	p.agree("observed", p.result("test").Correlations, observed)
	p.agree("null", p.lastColumn("out/test/null_largest.csv"), largest)
	p.agree("p-values", p.result("test").PValues, naiveRunningMax(pValues))
}

func TestNaiveHoldoutRemovesConfounds(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	views := p.runNaiveStudy("holdout: 0.5", `
  clean: {type: preprocess, ops: [{regress_out: age}]}
  model: {type: fit, input: clean, estimator: rCCA, params: {c: 0.3}}`+naivePermtest+", method: holdout, features: false}")
	train, test := p.rowsIn("out/model/scores_a.csv"), p.rowsIn("out/model/holdout_scores_a.csv")
	age := mat.NewDense(naiveRows, 1, p.column("design.csv", "age"))
	trainAge, testAge := pickRows(age, train), pickRows(age, test)
	weights := views.rows(train).residuals(trainAge).fit(0.3, 1)
	scores := views.rows(test).times(weights).residuals(testAge)
	var null []float64
	for _, order := range p.permutedOrders(len(test)) {
		null = append(null, scores.permute(order).residuals(testAge).correlations()[0])
	}
	observed := scores.correlations()
	p.agree("observed", p.result("test").Correlations, observed)
	p.agree("null", p.column("out/test/null_correlations.csv", "dim1"), null)
	p.agree("p-values", p.result("test").PValues, []float64{naivePValue(observed[0], null)})
}

func TestNaivePValuesNeverFall(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	views := p.runNaiveStudy("holdout: 0.5", `
  model: {type: fit, estimator: rCCA, params: {latent_dimensions: 5, c: 0.3}}`+naivePermtest+", method: holdout, features: false}")
	train, test := p.rowsIn("out/model/scores_a.csv"), p.rowsIn("out/model/holdout_scores_a.csv")
	scores := views.rows(test).times(views.rows(train).fit(0.3, 5))
	var pValues []float64
	for d, observed := range scores.correlations() {
		var null []float64
		for _, order := range p.permutedOrders(len(test)) {
			null = append(null, scores.permute(order).correlations()[d])
		}
		pValues = append(pValues, naivePValue(observed, null))
	}
	if slices.IsSorted(pValues) {
		t.Fatal("the raw p-values never fall, so these data test too little")
	}
	p.agree("p-values", p.result("test").PValues, naiveRunningMax(pValues))
}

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

// rowsIn returns the rows of the views that a table of results lists.
func (p project) rowsIn(name string) (rows []int) {
	all, _ := p.table("a.csv")
	listed, _ := p.table(name)
	for _, id := range listed {
		rows = append(rows, slices.Index(all, id))
	}
	return rows
}

// testFolds returns the test rows of each fold.
func (p project) testFolds(name string) [][]int {
	assigned := p.lastColumn(name)
	folds := make([][]int, 1+int(floats.Max(assigned)))
	for row, fold := range assigned {
		folds[int(fold)] = append(folds[int(fold)], row)
	}
	return folds
}

func (p project) lastColumn(name string) []float64 {
	headers := p.rows(name)[0]
	return p.column(name, headers[len(headers)-1])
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

// residuals regresses each column on an intercept and the confound.
func (v viewPair) residuals(confound *mat.Dense) (left viewPair) {
	z := mat.Col(nil, 0, confound)
	for i, x := range v {
		left[i] = &mat.Dense{}
		left[i].Apply(func(row, j int, value float64) float64 {
			intercept, slope := stat.LinearRegression(z, mat.Col(nil, j, x), nil, false)
			return value - intercept - slope*z[row]
		}, x)
	}
	return left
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

// correlations pairs the two views' columns.
func (v viewPair) correlations() (r []float64) {
	for d := range v[0].RawMatrix().Cols {
		r = append(r, stat.Correlation(mat.Col(nil, d, v[0]), mat.Col(nil, d, v[1]), nil))
	}
	return r
}

// crossValidate returns each dimension's test correlation, averaged over the folds.
func (v viewPair) crossValidate(folds [][]int, c float64, k int) []float64 {
	mean := make([]float64, k)
	for f, test := range folds {
		train := slices.Concat(slices.Concat(folds[:f], folds[f+1:])...)
		scores := v.rows(test).times(v.rows(train).fit(c, k))
		floats.AddScaled(mean, 1/float64(len(folds)), scores.correlations())
	}
	return mean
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

func naiveRunningMax(p []float64) (raised []float64) {
	for d := range p {
		raised = append(raised, floats.Max(p[:d+1]))
	}
	return raised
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
