package sparse

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

type given = map[string]any

// fitted is what every model of the family offers.
type fitted interface {
	sdk.Model
	sdk.Weighted
	sdk.Diagnosed
}

// signalViews returns standardized views whose first six features share two signals.
func signalViews(seed uint64, n int, widths ...int) []*mat.Dense {
	rng := numeric.NewRand(seed, "views", 0)
	shared := mat.NewDense(n, 2, nil)
	shared.Apply(func(_, d int, _ float64) float64 { return rng.NormFloat64() * (1.5 - 0.5*float64(d)) }, shared)
	views := make([]*mat.Dense, len(widths))
	for i, p := range widths {
		views[i] = mat.NewDense(n, p, nil)
		for s := range n {
			for j, row := 0, views[i].RawRowView(s); j < p; j++ {
				if row[j] = rng.NormFloat64(); j < 6 {
					row[j] += shared.At(s, j%2)
				}
			}
		}
		standardize(views[i])
	}
	return views
}

func standardize(x *mat.Dense) {
	n, _ := x.Dims()
	numeric.CenterScores(x)
	numeric.ScaleColumns(x, numeric.Reciprocals(math.Sqrt(float64(n-1)), numeric.Norms(x, numeric.Means(x))))
}

// eachShape runs a test on seeded, standardized views: two or three, and tall,
// squarish or wider than they are long. In each view the last column is
// constant and the one before repeats the first.
func eachShape(t *testing.T, test func(t *testing.T, views []*mat.Dense)) {
	t.Helper()
	for seed := range 12 {
		rng := numeric.NewRand(uint64(seed), "shape", 0)
		n, widths := []int{100, 30, 20}[seed%3]+rng.IntN(10), make([]int, 2+seed%2)
		for i := range widths {
			widths[i] = 8 + rng.IntN(8)
		}
		if seed%3 == 2 {
			widths[rng.IntN(len(widths))] += 2 * n
		}
		views := signalViews(uint64(seed), n, widths...)
		for i, x := range views {
			x.SetCol(widths[i]-2, mat.Col(nil, 0, x))
			x.SetCol(widths[i]-1, slices.Repeat([]float64{0.7}, n))
		}
		t.Run(fmt.Sprint(n, widths), func(t *testing.T) { test(t, views) })
	}
}

// plantedSparse reads and standardizes the example whose features 1 to 5 carry
// one factor and 6 to 10 another.
func plantedSparse(t *testing.T) []*mat.Dense {
	t.Helper()
	var views []*mat.Dense
	for _, name := range []string{"a", "b", "c"} {
		text, err := os.ReadFile("../../workflows/data/planted-sparse/" + name + ".csv")
		must(t, err)
		records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		must(t, err)
		x := mat.NewDense(len(records)-1, len(records[0])-1, nil)
		x.Apply(func(s, j int, _ float64) float64 {
			value, err := strconv.ParseFloat(records[s+1][j+1], 64)
			must(t, err)
			return value
		}, x)
		standardize(x)
		views = append(views, x)
	}
	return views
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fit(t testing.TB, e sdk.Estimator, views []*mat.Dense, params given) fitted {
	t.Helper()
	model, err := sdk.Fit(t.Context(), e, views, params)
	must(t, err)
	return model.(fitted)
}

func scores(t testing.TB, model sdk.Model, views []*mat.Dense) []*mat.Dense {
	t.Helper()
	all := make([]*mat.Dense, len(views))
	for i, x := range views {
		var err error
		all[i], err = model.Transform(i, x)
		must(t, err)
	}
	return all
}

// centred returns a copy of x without its column means.
func centred(x *mat.Dense) *mat.Dense { return numeric.Centered(x, numeric.Means(x)) }
