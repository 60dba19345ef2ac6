package principal

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var names = []string{"a", "b", "c"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// noise has columns of different spreads, far from zero.
func noise(seed, rows, columns int) *mat.Dense {
	x, random := mat.NewDense(rows, columns, nil), numeric.NewRand(0, "test", seed)
	x.Apply(func(_, j int, _ float64) float64 { return 50 + float64(1+j%4)*random.NormFloat64() }, x)
	return x
}

func viewsOf(matrices []*mat.Dense) (views []*View) {
	for _, x := range matrices {
		views = append(views, NewView(x, nil, nil))
	}
	return views
}

// solve is ridge MCCA with two dimensions.
func solve(r *Reduced, c float64) *Solved {
	m := numeric.Multiview{Cross: func(i, j int) *mat.Dense { return r.cross(i, j).(*mat.Dense) }}
	for _, axes := range r.Axes {
		m.Variances = append(m.Variances, axes.Variances())
	}
	return &Solved{r, must(m.MCCA(slices.Repeat([]float64{c}, len(r.Axes)), 2)).Coordinates}
}

func TestMeasuresMatchTheirDefinitions(t *testing.T) {
	const n = 24
	confounds, blocks := must(resample.NewConfounds(noise(9, n, 2))), slices.Repeat([]int{0, 1, 2}, n/3)
	flipping, ready := resample.Exchange{Rows: n, Blocks: blocks}.Flipping()
	within := must(resample.NewConfounds(ready(noise(9, n, 2))))
	for name, permuter := range map[string]*resample.Permuter{
		"orders":          must(resample.Exchange{Rows: n}.Permuter(make([]resample.Confounds, 3))),
		"Theil's rows":    must(resample.Exchange{Rows: n}.Permuter([]resample.Confounds{{}, {}, confounds})),
		"flips in blocks": must(flipping.Permuter([]resample.Confounds{{}, within, within})),
	} {
		features := []*mat.Dense{noise(0, n, 5), noise(1, n, 40), noise(2, n, 3)}
		features[0].SetCol(4, mat.Col(nil, 0, features[0]))
		shuffler := NewShuffler(names, viewsOf(features), features, permuter.Draw(0))
		for _, index := range []int{resample.Observed, 0, 1} {
			shuffles := permuter.Draw(index)
			solved := solve(must(shuffler.Problem(shuffles).Reduce(true)), 0.3)
			moved, scores := make([]*mat.Dense, 3), solved.Scores()
			for i, shuffle := range shuffles {
				moved[i], scores[i] = shuffle.Apply(features[i]), shuffle.Apply(scores[i])
			}
			afresh := solve(must(NewProblem(names, viewsOf(moved), nil).Reduce(true)), 0.3)
			got := shuffler.Measure(solved)
			if want := numeric.Correlations(afresh.Scores()); !floats.EqualApprox(got.Correlations, want, 1e-11) {
				t.Errorf("%s, draw %d: correlations of %v, want %v", name, index, got.Correlations, want)
			}
			checkLoadings(t, fmt.Sprint(name, ", draw ", index), got, moved, scores)
		}
	}
}

func checkLoadings(t *testing.T, what string, got *Measures, features, scores []*mat.Dense) {
	t.Helper()
	for view, x := range features {
		n, p := x.Dims()
		for d := range 2 {
			others := make([]float64, n)
			for _, other := range slices.Concat(scores[:view], scores[view+1:]) {
				z := mat.Col(nil, d, other)
				floats.AddScaled(others, 1/stat.StdDev(z, nil), z)
			}
			for j := range p {
				loading, cross := stat.Correlation(mat.Col(nil, j, x), mat.Col(nil, d, scores[view]), nil), stat.Correlation(mat.Col(nil, j, x), others, nil)
				if !(math.Abs(got.Loadings[view].At(j, d)-loading) < 1e-11 && math.Abs(got.Cross[view].At(j, d)-cross) < 1e-11) {
					t.Fatalf("%s, view %d, feature %d: got %v and %v, want %v and %v", what, view, j, got.Loadings[view].At(j, d), got.Cross[view].At(j, d), loading, cross)
				}
			}
		}
	}
}

// A null correlation just short of 1 would make an observed 1 look significant.
func TestASaturatedFitTiesWithItsPermutations(t *testing.T) {
	const n = 30
	views := []*mat.Dense{noise(0, n, 15), noise(1, n, 15)}
	for i, x := range views {
		factor := noise(2+i, n, 1) // Features that are nearly alike cost U its last digits.
		x.Apply(func(row, _ int, v float64) float64 { return v/80 + factor.At(row, 0) }, x)
	}
	permuter := must(resample.Exchange{Rows: n}.Permuter(make([]resample.Confounds, 2)))
	shuffler := NewShuffler(names, viewsOf(views), nil, permuter.Draw(0))
	for index := range 20 {
		got := shuffler.Measure(solve(must(shuffler.Problem(permuter.Draw(index)).Reduce(true)), 0))
		if !resample.Reaches(got.Correlations[0], 1) {
			t.Errorf("draw %d gives %v", index, got.Correlations)
		}
	}
}

func TestMeasureDeclinesWhatOnlyScoresCanTell(t *testing.T) {
	const n = 20
	views := []*mat.Dense{noise(0, n, 4), noise(1, n, 3)}
	shuffles := must(resample.Exchange{Rows: n}.Permuter(make([]resample.Confounds, 2))).Draw(0)
	for name, c := range map[string]struct {
		features []*mat.Dense
		center   bool
	}{"uncentred views": {nil, false}, "a feature that the model never saw": {[]*mat.Dense{views[0], noise(1, n, 4)}, true}} {
		shuffler := NewShuffler(names, viewsOf(views), c.features, shuffles)
		if shuffler.Measure(solve(must(shuffler.Problem(shuffles).Reduce(c.center)), 0.1)) != nil {
			t.Errorf("it measured %s", name)
		}
	}
}

func TestTestRowsScoreAsTheWeightsWould(t *testing.T) {
	for _, p := range []int{4, 50} {
		test := noise(1, 7, p)
		axes := must(NewView(noise(0, 20, p), test, nil).axes[true]())
		coordinates := noise(2, axes.Rank(), 2)
		if !mat.EqualApprox(axes.TestScores(coordinates), numeric.CenteredMul(test, axes.Means, axes.Expand(coordinates)), 1e-10) {
			t.Errorf("%d features: the scores differ", p)
		}
	}
}

func TestAPooledScatterIsTheTrainingRowsOwn(t *testing.T) {
	const n = 47
	views := []*mat.Dense{noise(0, n, 5), noise(1, n, 3)}
	views[0].SetCol(2, slices.Repeat([]float64{0.1}, n))
	views[1].Apply(func(_, _ int, v float64) float64 { return v + 1e8 }, views[1])
	folds := must(resample.Splitter{Folds: 4, Shuffle: true, Repeats: 2}.Split(n))
	parts := resample.Partition(folds)
	if len(parts) != 4 || resample.Partition(folds[1:]) != nil || resample.Partition(folds[:3]) != nil {
		t.Fatalf("the first repeat is not the only partition: %v", parts)
	}
	for f, fold := range folds[:4] {
		var want mat.SymDense
		stat.CovarianceMatrix(&want, numeric.Rows(resample.SideBySide(views...), fold.Train), nil)
		want.ScaleSym(float64(len(fold.Train)-1), &want)
		changed := mat.DenseCopyOf(views[1])
		changed.Set(fold.Test[0], 0, math.NaN())
		pool := NewPool(views, parts)
		for pair, at := range map[[2]int][4]int{{0, 0}: {0, 5, 0, 5}, {0, 1}: {0, 5, 5, 8}, {1, 1}: {5, 8, 5, 8}} {
			got := pool.Without(f, pair[0], pair[1])
			if !mat.EqualApprox(got, mat.DenseCopyOf(&want).Slice(at[0], at[1], at[2], at[3]), 1e-11) {
				t.Errorf("fold %d, views %v: the scatter is wrong", f, pair)
			}
			if pair[0] == 0 && floats.Norm(got.RawRowView(2), 1) != 0 {
				t.Errorf("fold %d: a constant column varies", f)
			}
			if !mat.Equal(got, pool.With([]*mat.Dense{views[0], changed}).Without(f, pair[0], pair[1])) {
				t.Errorf("fold %d, views %v: a test row changed the scatter", f, pair)
			}
		}
	}
}
