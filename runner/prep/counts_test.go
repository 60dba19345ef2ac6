package prep

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestCountsAgainstFiguresByHand(t *testing.T) {
	gap := math.NaN()
	train := mat.NewDense(4, 3, []float64{0, 6, 2, 0, gap, 4, 3, gap, 1, 0, 8, 0})
	for _, c := range []struct {
		Recipe
		want []float64
	}{
		{Recipe{&Impute{Strategy: "half_min"}}, []float64{1, 3, 4}},
		{Recipe{&TotalSum{Total: 10}, &Impute{Strategy: "half_min"}}, []float64{2, 3.75, 8}},
		{Recipe{&DropRare{MinPrevalence: 0.5}, &Impute{}}, []float64{7, 4}},
		{Recipe{&DropRare{MinPrevalence: 0.6}}, []float64{4}},
		{Recipe{&DropMissing{MaxFraction: 0.5}, &Impute{}}, []float64{1, 7, 4}},
		{Recipe{&DropMissing{MaxFraction: 0.4}}, []float64{1, 4}},
	} {
		fitted, _ := mustLearn(t, c.Recipe, train, nil)
		got, err := storedAndRead(t, fitted).Apply(mat.NewDense(1, 3, []float64{1, gap, 4}), nil)
		if err != nil || !slices.Equal(matrix.Dense(got).RawRowView(0), c.want) {
			t.Errorf("%s gives %v, %v; want %v", c.Recipe, got, err, c.want)
		}
	}
	_, _, err := Recipe{&DropRare{MinPrevalence: 0.6}, &TotalSum{Total: 1}}.Learn(train, nil, nil)
	if bad, ok := errors.AsType[*BadRow](err); !ok || bad.Row != 3 {
		t.Errorf("got %v", err)
	}
}

func TestSquaredAndMissingConfoundsAgainstLeastSquares(t *testing.T) {
	const n, trained = 12, 9
	ages := []float64{20, 31, math.NaN(), 45, 52, 38, 27, 60, 47, math.NaN(), 70, 33}
	sites := strings.Split("a,b,a,,b,a,,b,a,b,,a", ",")
	age := numericColumn("age", ages)
	age.Text[2] = ""
	age.Text[9] = ""
	samples := &table.Frame{Columns: []*table.Column{age, {Name: "site", Text: sites}}}
	design := mat.NewDense(n, 5, nil)
	for i, age := range ages {
		if math.IsNaN(age) {
			age = 40 // The training mean.
		}
		design.Set(i, 0, age)
		design.Set(i, 1, age*age)
		design.Set(i, 2+slices.Index([]string{"a", "b", ""}, sites[i]), 1)
	}
	x := spreading(0, n, 2)
	train := []int{0, 1, 2, 3, 4, 5, 6, 7, 8}
	var coefficients, want mat.Dense
	if err := coefficients.Solve(design.Slice(0, trained, 0, 5), x.Slice(0, trained, 0, 2)); err != nil {
		t.Fatal(err)
	}
	want.Sub(x, numeric.Mul(design, &coefficients))

	op := &RegressOut{Columns: []string{"age", "site"}, Squares: []string{"age"}, Impute: true}
	fitted, _ := mustLearn(t, Recipe{op}, numeric.Rows(x, train), samples.Take(train))
	fitted = storedAndRead(t, fitted)
	got, err := fitted.Apply(x, samples)
	if err != nil || !fitted.Fits(2) || !mat.EqualApprox(got, &want, 1e-9) {
		t.Errorf("got %v, %v; want %v", got, err, &want)
	}
}

func TestFeatureWeightsGiveTheSameScores(t *testing.T) {
	x := spreading(0, 30, 6)
	recipe := Recipe{&TopVariance{Count: 5}, &Standardize{}, &PCA{Components: 4}, &TopVariance{Count: 3}, &Standardize{}, &PCA{Components: 2}, &RobustScale{}}
	fitted, out := mustLearn(t, recipe, x, nil)
	_, entering := mustLearn(t, recipe[:2], x, nil)
	weights := mat.NewDense(2, 2, []float64{1, -2, 0.5, 3})
	want := numeric.CenteredMul(out, numeric.Means(out), weights)
	if got := numeric.Mul(entering, fitted.FeatureWeights(weights, 6)); !mat.EqualApprox(got, want, 1e-10) {
		t.Errorf("got %v, want %v", got, want)
	}
	ranked, _ := mustLearn(t, Recipe{&PCA{Components: 2}, &RankNormal{}}, x, nil)
	if ranked.FeatureWeights(weights, 6) != nil || ranked.Components() == nil {
		t.Error("ranks of components have components, and no weights on the features")
	}
}
