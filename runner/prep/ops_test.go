package prep

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestOneFeatureAgainstFiguresByHand(t *testing.T) {
	gap := math.NaN()
	train, test := []float64{1, 2, gap, 2, 11}, []float64{gap, 2, 6.5, 99}
	// The training ranks 2.5 and 4 of 4 have the normal scores 0 and qnorm(3.625/4.25).
	const top = 1.0491314
	for _, c := range []struct {
		Recipe
		want []float64
	}{
		{Recipe{&Impute{Strategy: "mean"}}, []float64{4, 2, 6.5, 99}},
		{Recipe{&Impute{Strategy: "median"}}, []float64{2, 2, 6.5, 99}},
		{Recipe{&Standardize{}, &Impute{}}, []float64{0, -2 / math.Sqrt(22), 2.5 / math.Sqrt(22), 95 / math.Sqrt(22)}},
		{Recipe{&RobustScale{}, &Impute{Strategy: "median"}}, []float64{0, 0, 1.8, 38.8}}, // The quartiles are 1.75 and 4.25.
		{Recipe{&RankNormal{}, &Impute{}}, []float64{0, 0, top / 2, top}},
		{Recipe{&Log1p{}, &Impute{Strategy: "median"}}, []float64{math.Log(3), math.Log(3), math.Log(7.5), math.Log(100)}},
	} {
		fitted, _ := mustLearn(t, c.Recipe, mat.NewDense(5, 1, train), nil)
		got, err := fitted.Apply(mat.NewDense(4, 1, test), nil)
		if err != nil || !floats.EqualApprox(matrix.Dense(got).RawMatrix().Data, c.want, 1e-6) {
			t.Errorf("%s gives %v, %v; want %v", c.Recipe, matrix.Dense(got).RawMatrix().Data, err, c.want)
		}
	}
}

func TestCLRAndTheFeatureThatItRefuses(t *testing.T) {
	x := mat.NewDense(2, 3, []float64{7, 1, 4, 7, 8, 0})
	_, got := mustLearn(t, Recipe{&DropConstant{}, &CLR{Pseudocount: 1}}, x, nil)
	if a, b := math.Log(2.5)/2, math.Log(3); !mat.EqualApprox(got, mat.NewDense(2, 2, []float64{-a, a, b, -b}), 1e-14) {
		t.Errorf("got %v", mat.Formatted(got))
	}
	_, _, err := Recipe{&DropConstant{}, &CLR{}}.Learn(x, nil, nil)
	if bad, ok := errors.AsType[*BadValue](err); !ok || bad.Row != 1 || bad.Feature != 2 {
		t.Errorf("got %#v", err)
	}
}

// spreading has columns whose deviations are about 1, 2, 4, ...
func spreading(seed uint64, n, p int) *mat.Dense {
	x, random := mat.NewDense(n, p, nil), numeric.NewRand(seed, "test", 0)
	x.Apply(func(_, j int, _ float64) float64 { return 100 + random.NormFloat64()*float64(int(1)<<j) }, x)
	return x
}

func TestPCAAgreesWithGonum(t *testing.T) {
	for seed := range uint64(6) {
		x := spreading(seed, 5+3*int(seed), 7)
		var pc stat.PC
		pc.PrincipalComponents(x, nil)
		want := pc.VarsTo(nil)
		share := (want[0] + want[1] + want[2]/2) / floats.Sum(want)
		for _, components := range []float64{3, share} {
			_, scores := mustLearn(t, Recipe{&PCA{components}}, x, nil)
			var got mat.SymDense
			if stat.CovarianceMatrix(&got, scores, nil); !mat.EqualApprox(&got, mat.NewDiagDense(3, want[:3]), 1e-8) {
				t.Errorf("seed %d, components %v: the covariance is %v, want %v", seed, components, mat.Formatted(&got), want[:3])
			}
		}
	}
}

func TestOwnFeaturesOutlastFiltersAndLoseTheirConfounds(t *testing.T) {
	x := spreading(0, 50, 4)
	samples := &table.Frame{Columns: []*table.Column{numericColumn("age", mat.Col(nil, 0, spreading(1, 50, 1)))}}
	regress := &RegressOut{Columns: []string{"age"}}
	_, want := mustLearn(t, Recipe{regress}, x, samples)
	for _, c := range []struct {
		Recipe
		names []string
	}{
		{Recipe{&TopVariance{Count: 2}, regress}, []string{"c", "d"}},
		{Recipe{&TopVariance{Count: 3}, &PCA{Components: 1}, regress}, []string{"PC1"}},
	} {
		fitted, _ := mustLearn(t, c.Recipe, x, samples)
		got, err := c.OwnFeatures(fitted, x, samples)
		if names := fitted.Names([]string{"a", "b", "c", "d"}); err != nil || !mat.EqualApprox(got, want, 1e-10) || !slices.Equal(names, c.names) {
			t.Errorf("%s gives %v, %v and other features", c.Recipe, names, err)
		}
	}
}

func TestPCAWarnsOfTooFewComponents(t *testing.T) {
	for components, want := range map[float64][]string{0.99: nil, 3: nil, 5: {"view gene has only 3 principal components, not 5"}} {
		recipe := Recipe{&Center{}, &PCA{components}}
		fitted, _ := mustLearn(t, recipe, spreading(0, 4, 7), nil)
		if got := recipe.Shortfalls(fitted, "gene"); !slices.Equal(got, want) {
			t.Errorf("%s warns %q", recipe, got)
		}
	}
}

func TestManyComponentsAreUncorrelatedAndInOrder(t *testing.T) {
	const count = 67
	random := numeric.NewRand(1, "components", 0)
	x := mat.NewDense(100, 80, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	_, scores, err := Recipe{&PCA{Components: count}}.Learn(x, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var svd mat.SVD
	svd.Factorize(numeric.Centered(x, numeric.Means(x)), mat.SVDNone)
	values := svd.Values(nil)[:count]
	if want := mat.NewDiagDense(count, floats.MulTo(values, values, values)); !mat.EqualApprox(numeric.Gram(matrix.Dense(scores), nil), want, 1e-9) {
		t.Error("the components' products are not the squared singular values")
	}
}
