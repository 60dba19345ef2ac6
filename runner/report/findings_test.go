package report

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

func testIn(study Study) *results.Permtest { return study.Steps[3].Result.(*results.Permtest) }

func TestLeadClaimsNoMoreThanTheTestShows(t *testing.T) {
	nothing := []float64{0.4, 0.6}
	for want, c := range map[string]struct {
		change func(*results.Permtest)
		listed bool
	}{
		"The views “x” and “other” are linked by more than chance, in 1 dimension (p = 0.01). In dimension 1, the correlation is 0.700": {func(*results.Permtest) {}, true},
		"are linked within blocks by more":  {func(p *results.Permtest) { p.WithinBlocks = true }, true},
		"shows no link between the views":   {func(p *results.Permtest) { p.PValues = nothing }, false},
		"too few permutations to say":       {func(p *results.Permtest) { p.PValues, p.Permutations = nothing, 9 }, false},
		"but this model does not show how":  {func(p *results.Permtest) { p.PValues, p.Overall = nothing, &results.OverallTest{PValue: 0.01} }, false},
		"so it cannot judge the later ones": {func(p *results.Permtest) { p.PValues, p.Unshared = nothing, "factor 1 belongs to x alone" }, false},
	} {
		study := example("x", 20)
		c.change(testIn(study))
		p := planOf(t, study)
		found := findingsOf(p.model, nil)
		assert.Contains(t, found.Lead, want)
		assert.Len(t, regexp.MustCompile(`\.( |$)`).FindAllString(found.Lead, -1), 2, found.Lead)
		assert.Equal(t, c.listed, found.Tables != nil, want)
		assert.Equal(t, c.listed, p.caveats() == nil, want)
	}
}

func TestLeadSaysThatTuningFlattersCrossValidation(t *testing.T) {
	const caveat = "optimistic because the same samples chose the settings"
	m := planOf(t, example("x", 20)).model
	m.search.Rows = append(m.search.Rows, m.search.Rows[0])
	assert.NotContains(t, leadOf(m), caveat, "held-out samples chose nothing")

	m.fit.HoldoutCorrelations, m.search.Nested = nil, nil
	assert.Contains(t, leadOf(m), caveat)

	m.search.Rows, m.search.Best = m.search.Rows[:1], 0
	assert.NotContains(t, leadOf(m), caveat, "a single candidate is no choice")
}

func TestAWinnerOnNoiseIsNoFinding(t *testing.T) {
	study := example("x", 20)
	worse := *fitIn(study)
	worse.HoldoutCorrelations = []float64{0, 0}
	study.Steps = append(study.Steps, Step{Name: "b", Inputs: []string{"clean"}, Data: "x", Result: &worse})
	const warning = "Its own test does not show it to do better than chance"
	assert.NotContains(t, rankRivals(modelsOf(study)).Paragraphs[0], warning)
	testIn(study).PValues = []float64{0.4, 0.6}
	assert.Contains(t, rankRivals(modelsOf(study)).Paragraphs[0], warning)
}

func TestFeaturesOfAnUntestedModelMayBeNoise(t *testing.T) {
	study := example("x", 20)
	study.Steps = study.Steps[:3]
	assert.Contains(t, findingsOf(planOf(t, study).model, nil).Tables[0].Caption, "may be noise")
}

func TestFactorsAreListedUnlessTheTestFindsNothing(t *testing.T) {
	study := example("x", 20)
	for v := range fitIn(study).Views {
		fitIn(study).Views[v].Shares = []float64{0.9, 0.9}
	}
	testIn(study).PValues = []float64{0.4, 0.6}
	assert.Empty(t, leadingTables(planOf(t, study).model))
	testIn(study).Unshared = "factor 1 belongs to x alone"
	assert.NotEmpty(t, leadingTables(planOf(t, study).model))
}

func TestOneViewThatPredictsNothingHasNoLeadingFeatures(t *testing.T) {
	study := example("x", 20)
	study.Steps[1].Result.(*results.Search).Outcome = "dose"
	study.Data[0].Views = study.Data[0].Views[:1]
	fitIn(study).Views = fitIn(study).Views[:1]
	*testIn(study) = results.Permtest{Outcome: &results.OutcomeTest{PValue: 0.3}}
	found := findingsOf(planOf(t, study).model, nil)
	assert.Contains(t, found.Lead, "is not shown to predict dose better than chance (p = 0.3)")
	assert.Empty(t, found.Tables)
}

func TestAViewThatTakesNoPartIsNotFeatured(t *testing.T) {
	study := example("x", 20)
	third := fitIn(study).Views[1]
	third.Name = "third"
	fitIn(study).Views = append(fitIn(study).Views, third)
	study.Data[0].Views = append(study.Data[0].Views, ViewSummary{Name: "third"})
	testIn(study).Views = nil
	testIn(study).ByView = []results.TestedView{{Name: "x", PValues: []float64{0.01}}, {Name: "other", PValues: []float64{0.5}}, {Name: "third", PValues: []float64{0.01}}}
	found := findingsOf(planOf(t, study).model, nil)
	assert.Contains(t, found.Lead, "The views “x” and “third” are linked")
	assert.Equal(t, []string{"x", "third"}, found.Tables[0].Columns[1].Cells)
}

func TestOnlyAFittedOutlierMaySwayTheModel(t *testing.T) {
	study := example("x", 200)
	views := fitIn(study).Views
	views[0].HoldoutScores.Set(1, 0, 1000)
	views[1].Scores.Set(4, 1, 1000)
	found := outliers(planOf(t, study).model)
	assert.Regexp(t, `^row 5 lies .* may sway the model\.$`, found[0].Text)
	assert.Regexp(t, `^held-out row 2 lies .* was not fitted to it`, found[1].Text)

	fitIn(study).Complete = 199
	views[0].Scores.SetRow(4, []float64{math.NaN(), math.NaN()})
	assert.NotContains(t, fmt.Sprint(outliers(planOf(t, study).model)), "sway")
}

func TestNonlinearModelsShowNoMeasureOfStraightLines(t *testing.T) {
	study := example("x", 200)
	linear := build(t, study)
	features, _ := study.Steps[2].Features(0)
	for v := range fitIn(study).Views {
		view := &fitIn(study).Views[v]
		view.Weights = nil
		view.Scores.Apply(func(i, _ int, _ float64) float64 { return features.At(i, 0) * features.At(i, 0) }, view.Scores)
	}
	curved := build(t, study)
	for _, name := range []string{"figures/xfit_links.svg", "figures/xfit_variance.svg"} {
		assert.NotEmpty(t, linear[name], name)
		assert.Empty(t, curved[name], name)
	}
	assert.Contains(t, string(linear["summary.md"]), "Variance explained")
	assert.NotContains(t, string(curved["summary.md"]), "Variance explained")
}

func TestComponentsAreNotCountedAsFeatures(t *testing.T) {
	study := example("x", 20)
	view := &fitIn(study).Views[0]
	view.Inputs, view.Weights = []string{"PC1"}, mat.NewDense(1, 2, []float64{1, 1})
	view.Reduction = &results.Reduction{Features: view.Features}
	assert.Equal(t, 4, fitIn(study).FeaturesKept())
	wantText(t, build(t, study), "For “x”, it was given 1 component in place of the 2 features")
}

func TestLineagesKeepTheLastPartsThatTellThemApart(t *testing.T) {
	const start = "k__Bacteria;p__Firmicutes;c__Clostridia;"
	want := map[string]string{
		start + "f__A;g__Blautia":                          "g__Blautia",
		start + "f__B; g__; s__":                           "f__B; g__; s__",
		start + "f__C;g__Unclassified":                     "f__C;g__Unclassified",
		start + "f__D;g__Twin":                             "f__D;g__Twin",
		start + "f__E;g__Twin":                             "f__E;g__Twin",
		"k__Bacteria|p__Firmicutes|s__Dorea_longicatena":   "s__Dorea_longicatena",
		"k__Bacteria.p__Firmicutes.g__Roseburia.group":     "g__Roseburia.group",
		"sp|P02768|ALBU_HUMAN":                             "sp|P02768|ALBU_HUMAN",
		"8.11.14-Eicosatrienoic acid; in the second batch": "8.11.14-Eicosatrienoic acid; in the second batch",
	}
	names := slices.Sorted(maps.Keys(want))
	for i, short := range shortNames(names) {
		assert.Equal(t, want[names[i]], short)
	}
}

func TestClassesAreNeverShaded(t *testing.T) {
	numbers := func(n int) []string { return lists.Map(lists.Range(n), integer) }
	assert.Len(t, newPalette(Column{Cells: numbers(10)}).of([]int{0}).Labels, 10)
	assert.NotNil(t, newPalette(Column{Cells: numbers(11)}).of([]int{0}).Shades)
	assert.Nil(t, newPalette(Column{Cells: numbers(11), Labelled: true}).of([]int{0}).Shades)
}

func TestOnlyOverlongWordsMayBreak(t *testing.T) {
	for _, want := range [][]string{
		{"a long sentence of short words, and hsa-mir-17"},
		{"k__Bacteria;p__", "Firmicutes;g__Blautia"},
		{strings.Repeat("é", longestWord), "éé"},
	} {
		assert.Equal(t, want, Cell{Text: strings.Join(want, "")}.Pieces())
	}
}
