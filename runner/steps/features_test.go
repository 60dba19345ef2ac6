package steps

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestLoadingsOfShuffledViewsMatchTheirDefinition(t *testing.T) {
	const n, p, k = 30, 4, 2
	random := numeric.NewRand(0, "test", 0)
	noise := func(columns int) *mat.Dense {
		x := mat.NewDense(n, columns, nil)
		x.Apply(func(_, j int, _ float64) float64 { return float64(j+1)*random.NormFloat64() + 5 }, x)
		return x
	}
	features, scores := []*mat.Dense{noise(p), noise(p), noise(p)}, []*mat.Dense{noise(k), noise(k), noise(k)}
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
	paired := make([]*mat.Dense, len(scores))
	for i, shuffle := range shuffles {
		paired[i] = shuffle.Apply(scores[i])
	}
	loadings, cross := newFeatureTest(features, scores, false).correlate(paired, shuffles)

	for view := range features {
		for d := range k {
			others := make([]float64, n)
			for other := range scores {
				z := mat.Col(nil, d, paired[other])
				for i := 0; i < n && other != view; i++ {
					others[i] += z[i] / stat.StdDev(z, nil)
				}
			}
			for j := range p {
				wantLoading := stat.Correlation(mat.Col(nil, j, features[view]), mat.Col(nil, d, scores[view]), nil)
				wantCross := stat.Correlation(mat.Col(nil, j, shuffles[view].Apply(features[view])), others, nil)
				if math.Abs(loadings[view].At(j, d)-wantLoading) > 1e-12 || math.Abs(cross[view].At(j, d)-wantCross) > 1e-12 {
					t.Errorf("view %d, feature %d, dimension %d: got %v and %v, want %v and %v",
						view, j, d, loadings[view].At(j, d), cross[view].At(j, d), wantLoading, wantCross)
				}
			}
		}
	}
}
