package prep

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestInteractionsSpanEveryProduct(t *testing.T) {
	const n = 240
	x, numbers := spreading(1, n, 3), numeric.Centered(spreading(2, n, 2), []float64{99, 99})
	age, dose := mat.Col(nil, 0, numbers), mat.Col(nil, 1, numbers)
	samples := &table.Frame{Columns: []*table.Column{
		numericColumn("age", age), numericColumn("dose", dose),
		labels("sex", n, func(row int) int { return row % 2 }), labels("site", n, func(row int) int { return row / 2 % 20 }),
	}}
	// Each case is a regression on some terms inside each cell.
	for term, c := range map[string]struct {
		cells int
		terms func(i int) []float64
	}{
		"age*dose":         {1, func(i int) []float64 { return []float64{1, age[i], dose[i], age[i] * dose[i]} }},
		"Sex * age":        {2, func(i int) []float64 { return []float64{1, age[i]} }},
		"sex*site":         {40, func(int) []float64 { return []float64{1} }},
		"site*age*sex":     {40, func(i int) []float64 { return []float64{1, age[i]} }},
		"age*sex*dose*age": {2, func(i int) []float64 { return []float64{1, age[i], dose[i], age[i] * dose[i]} }},
	} {
		width := len(c.terms(0))
		design := mat.NewDense(n, c.cells*width, nil)
		for i := range n {
			copy(design.RawRowView(i)[i%c.cells*width:], c.terms(i))
		}
		learnt, got := mustLearn(t, Recipe{&RegressOut{Columns: []string{term}}}, x, samples)
		assert.True(t, mat.EqualApprox(naiveResiduals(t, x, design), got, 1e-8), term)

		stored := storedAndRead(t, learnt)
		require.True(t, stored.Fits(3), term)
		alone, err := stored.Apply(numeric.Rows(x, []int{7}), samples.Only(stored.Columns()).Take([]int{7}))
		require.NoError(t, err)
		assertClose(t, numeric.Rows(got, []int{7}), matrix.Dense(alone), 1e-10)
	}
}

func TestAColumnsOwnNameMayHoldAStar(t *testing.T) {
	samples := &table.Frame{Columns: lists.Map([]string{"HLA-B*27", "a", "b", "a*b"}, func(name string) *table.Column { return &table.Column{Name: name} })}
	for term, want := range map[string][]string{"hla-b*27": {"hla-b*27"}, "a*b": {"a*b"}, "b*a": {"b", "a"}, "HLA-B*27*a": {"HLA-B*27", "a"}, "a*": {"a*"}} {
		assert.Equal(t, want, (&Covariates{Columns: []string{term}}).Names(samples))
	}
}

func TestANewCombinationIsANewLevel(t *testing.T) {
	samples := &table.Frame{Columns: []*table.Column{labels("sex", 24, func(row int) int { return row % 2 }), labels("site", 24, func(row int) int { return row % 3 })}}
	train := slices.DeleteFunc(lists.Range(24), func(row int) bool { return row%6 == 5 })
	learnt, _ := mustLearn(t, Recipe{&RegressOut{Columns: []string{"sex*site"}}}, spreading(0, 20, 2), samples.Take(train))
	assert.Equal(t, [][]int{{0, 1, 0}}, learnt.Unseen(samples.Take([]int{4, 5, 6})))
	assert.Contains(t, learnt.Warnings(samples)[0], `sex*site "g1 × g2"`)
}
