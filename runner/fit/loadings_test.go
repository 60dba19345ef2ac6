package fit

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The engines' oracle gets its loadings from this same function.
func TestLoadingsOfShuffledViewsMatchTheirDefinition(t *testing.T) {
	const n, p, k = 30, 4, 2
	random := numeric.NewRand(0, "test", 0)
	noise := func(columns int) *mat.Dense {
		x := mat.NewDense(n, columns, nil)
		x.Apply(func(_, j int, _ float64) float64 { return float64(j+1)*random.NormFloat64() + 5 }, x)
		return x
	}
	confounds, err := resample.NewConfounds(noise(2))
	if err != nil {
		t.Fatal(err)
	}
	// The second view's rows are reordered, and the third's Theil residuals.
	permuter, err := resample.Exchange{Rows: n}.Permuter([]resample.Confounds{{}, {}, confounds})
	if err != nil {
		t.Fatal(err)
	}
	shuffles := permuter.Draw(0)
	all := make([]*features, len(shuffles))
	scores := make([]*mat.Dense, len(shuffles))
	for i := range shuffles {
		scores[i] = noise(k)
		if all[i], err = newFeatures(&PreparedView{Train: noise(p)}); err != nil {
			t.Fatal(err)
		}
	}
	lone, second := &Result{Train: scores}, &Result{Train: scores}
	addLoadings(all, []*Result{lone}, [][]resample.Shuffle{shuffles}, false)
	addLoadings(all, []*Result{{Train: []*mat.Dense{noise(k), noise(k), noise(k)}}, second}, [][]resample.Shuffle{nil, shuffles}, true)
	alone, own, cross := lone.Loadings, second.Loadings, second.CrossLoadings

	for view, shuffle := range shuffles {
		for d := range k {
			others := make([]float64, n)
			for _, other := range slices.Concat(scores[:view], scores[view+1:]) {
				z := mat.Col(nil, d, other)
				floats.AddScaled(others, 1/stat.StdDev(z, nil), z)
			}
			for j := range p {
				feature := mat.Col(nil, j, shuffle.Apply(matrix.Dense(all[view].x)))
				loading := stat.Correlation(feature, mat.Col(nil, d, scores[view]), nil)
				want := []float64{loading, loading, stat.Correlation(feature, others, nil)}
				got := []float64{alone[view].At(j, d), own[view].At(j, d), cross[view].At(j, d)}
				if !(floats.Distance(got, want, math.Inf(1)) < 1e-12) {
					t.Errorf("view %d, feature %d, dimension %d: got %v, want %v", view, j, d, got, want)
				}
			}
		}
	}
}
