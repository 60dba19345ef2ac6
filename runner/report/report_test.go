package report

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

// example has a step of each type, in the order preprocess, search, fit, permtest.
func example(name string, samples int) Study {
	rng := rand.New(rand.NewPCG(1, 2))
	noise := func(rows int) *mat.Dense {
		x := mat.NewDense(rows, 2, nil)
		x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
		return x
	}
	features := noise(samples)
	fit := &results.Fit{
		Estimator: "rCCA", Correlations: []float64{0.9, 0.5},
		HoldoutIDs: []string{"a", "b", "c"}, HoldoutCorrelations: []float64{0.7, -0.0001},
	}
	tested := &results.Permtest{
		Method: "simple", FirstOnly: true, Words: results.TestWords{Title: "simple test"},
		Permutations: 99, Null: noise(99), Correlations: fit.Correlations,
		PValues: []float64{0.01, 0.02}, Warnings: results.Warnings{"beware " + name},
	}
	clean, data := &results.Preprocess{}, Data{Name: name, Samples: samples, HeldOut: 3, Blocks: name}
	for _, view := range []string{name, "other"} {
		fit.Views = append(fit.Views, results.FitView{
			Name: view, Features: []string{name, "strong"}, Scores: noise(samples), HoldoutScores: noise(3),
			Loadings: mat.NewDense(2, 2, []float64{0.1, 0.4, -0.8, 0.2}), VarianceExplained: []float64{0.25, 0.1},
			Inputs: []string{name, "strong"}, Weights: mat.NewDense(2, 2, []float64{3, 4, -1, 2}),
		})
		tested.Views = append(tested.Views, results.PermtestView{FeaturePValues: mat.NewDense(2, 2, []float64{0.6, 0.3, 1e-5, 1})})
		clean.Views = append(clean.Views, results.PreprocessView{Name: view, Features: 2})
		data.Views = append(data.Views, ViewSummary{Name: view, Features: 2})
	}
	search := &results.Search{Estimator: "rCCA", Method: "grid", Best: 1, Edges: []results.Edge{{Name: "c", Side: "highest"}}, Rows: []results.SearchRow{
		{Params: map[string]any{"c": name}, Test: []float64{math.NaN(), 0.2}, Rank: 2},
		{Params: map[string]any{"c": 0.5}, Test: []float64{0.5, 0.7}, Correlations: []float64{0.8, 0.4}, Rank: 1, Candidate: 1},
	}}
	return Study{Title: name, Data: []Data{data}, Steps: []Step{
		{Name: "clean", Inputs: []string{name}, Data: name, Recipes: [][]Operation{{{Name: "center"}, {Name: "standardize"}}, nil}, Result: clean},
		{Name: "tuned", Inputs: []string{"clean"}, Data: name, Result: search, Section: SearchSection},
		{Name: name + "fit", Inputs: []string{"tuned"}, Data: name, Result: fit, Features: func(int) (matrix.Matrix, error) { return features, nil }},
		{Name: name + "test", Inputs: []string{name + "fit"}, Data: name, Result: tested, Section: PermtestSection},
	}}
}

func build(t *testing.T, study Study) map[string][]byte {
	t.Helper()
	files, err := Build(study)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// wantText looks in the page's text, with a space in place of each run of tags.
func wantText(t *testing.T, files map[string][]byte, wanted ...string) {
	t.Helper()
	_, body, _ := strings.Cut(string(files["report.html"]), "<body>")
	text := regexp.MustCompile(`(\s*<[^>]*>\s*)+`).ReplaceAllString(body, " ")
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%.6000s", want, text)
		}
	}
}

func TestSameStudyGivesSameBytes(t *testing.T) {
	study := example("x", 20)
	if !maps.EqualFunc(build(t, study), build(t, study), bytes.Equal) {
		t.Error("two builds differ")
	}
}

func TestEachStepTypeAddsItsPart(t *testing.T) {
	for last, text := range [][]string{
		{"covers no model", "20 training samples and 3 held out", "x center, then standardize 2 other none 2"},
		{"the highest c that was tried", "Dim. Cross-validated 1 0.800 2 0.400", "1 c = 0.5 0.6000 0.1000 2 c = x failed"},
		{"No test here says", "Held-out 1 0.900 0.800 0.700 2 0.500 0.400 0.000", "1 x strong (-0.80) x (0.10) 25%"},
		{"with 99 permutations, the statistic being", "[1] Westfall", "Dimension 1 is significant", "cannot judge later", "† 0.02", "strong 1 1 -1 -0.800 1e-05 x 1 2 3 0.100 0.6", "beware x"},
	} {
		study := example("x", 20)
		study.Steps = study.Steps[:last+1]
		wantText(t, build(t, study), text...)
	}
}

func TestSummaryHasEdgesAndOnlyRealDimensions(t *testing.T) {
	summary := string(build(t, example("x", 20))["summary.md"])
	for text, want := range map[string]int{"highest c that was tried": 1, "**Dimension 1**": 1, "**Dimension 2**": 0, "**Loading**": 1, "**AUC**": 0} {
		if got := strings.Count(summary, text); got != want {
			t.Errorf("%q stands %d times in\n%s", text, got, summary)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	files := build(t, example("../<b>\x01&\n# [a](b)|*c*", 20))
	page, summary := files["report.html"], string(files["summary.md"])
	if bytes.Contains(page, []byte("<b>")) || !bytes.Contains(page, []byte("&lt;b&gt;")) {
		t.Error("the page does not escape markup")
	}
	if !strings.HasPrefix(summary, `# ../\<b\> \& \# \[a\](b)\|\*c\*`+"\n") || strings.Contains(summary, "<b>") {
		t.Errorf("the summary does not escape markup:\n%s", summary)
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !strings.HasPrefix(name, "figures/") })
	for name, svg := range files {
		if !regexp.MustCompile(`^figures/[a-z0-9_-]+\.svg$`).MatchString(name) {
			t.Errorf("unsafe name %q", name)
		}
		if err := xml.Unmarshal(svg, new(struct{})); err != nil || bytes.Contains(svg, []byte("<b>")) {
			t.Errorf("%s holds raw text: %v", name, err)
		}
		if !strings.Contains(strings.ReplaceAll(string(page), "&#43;", "+"), base64.StdEncoding.EncodeToString(svg)) {
			t.Errorf("%s is not in the page", name)
		}
	}
}

func TestAlikeNamesGetTheirOwnFiles(t *testing.T) {
	if got := freeStem(map[string]bool{"figures/a_b": true}, "A/b"); got != "figures/a_b_2" {
		t.Error(got)
	}
}

// planOf returns that of a study's first model.
func planOf(t *testing.T, study Study) plan {
	t.Helper()
	m := modelsOf(study)[0]
	if err := m.examine(); err != nil {
		t.Fatal(err)
	}
	return planFigures([]*model{m}, detail{20_000, 10_000, 10, 1})[0]
}

func fitIn(study Study) *results.Fit { return study.Steps[2].Result.(*results.Fit) }

func TestPlotsShowTestScoresAndSayWhich(t *testing.T) {
	study := example("x", 5)
	views := fitIn(study).Views
	plot := func() chart.Scatter { return planOf(t, study).pairFigure([2]int{0, 1}, 1).Chart.(chart.Scatter) }
	r := func(a, b *mat.Dense) string {
		return decimal(stat.Correlation(mat.Col(nil, 1, a), mat.Col(nil, 1, b), nil))
	}
	heldOut := "eld-out scores, r = " + r(views[0].HoldoutScores, views[1].HoldoutScores)
	if got := plot(); got.Title != "H"+heldOut || len(got.X) != 3 {
		t.Errorf("got %+v", got)
	}

	study.Data[0].Columns = []Column{{Name: "dose", Cells: []string{"150", "", "50", "1500", "50", "150", "50", "50"}}}
	views[0].CVScores, views[1].CVScores = views[1].Scores, views[0].Scores
	got := plot()
	at := slices.Index(got.Hints, "row 4")
	if got.Title != "Cross-validated scores, r = "+r(views[0].Scores, views[1].Scores)+"; h"+heldOut || got.X[at] != views[0].CVScores.At(3, 1) {
		t.Errorf("got %+v", got)
	}
	if fmt.Sprint(got.Colours.Labels, got.Colours.Groups[at], got.HeldOut[at], got.HeldOut[slices.Index(got.Hints, "held-out row 1")]) != "[50 150 1500] 2 false true" {
		t.Errorf("got %+v", got)
	}

	views[0].CVScores, views[1].CVScores, views[1].HoldoutScores = nil, nil, nil
	if got := plot(); got.Title != "Training scores, r = "+r(views[0].Scores, views[1].Scores) {
		t.Errorf("got %+v", got)
	}
}

func TestThinningKeepsExtremes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		x := lists.Map(lists.Range(5000), func(int) float64 { return rng.NormFloat64() })
		y := lists.Map(x, func(v float64) float64 { return v + rng.NormFloat64()/10 })
		far, offTheLine := rng.IntN(2500), 2500+rng.IntN(2500)
		x[far], y[far] = 25, 25
		x[offTheLine], y[offTheLine] = 1, -1
		rows := thin(lists.Range(5000), x, y, 50)
		if len(slices.Compact(slices.Sorted(slices.Values(rows)))) != 50 || !slices.Contains(rows, far) || !slices.Contains(rows, offTheLine) {
			t.Fatalf("%v lacks %d or %d", rows, far, offTheLine)
		}
	}
}

func TestLabelsSortNaturally(t *testing.T) {
	want := []string{"-2", "0.25", "0.5", "50", "150", "1500", "1_2", "1_11", "day 2", "Day 10", "NaN"}
	got := slices.Sorted(slices.Values(want))
	if got = lists.Pick(got, inNaturalOrder(got)); !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestNonlinearModelsLeadWithWhatTheScoreDependsOn(t *testing.T) {
	study := example("x", 200)
	view := &fitIn(study).Views[0]
	features, _ := study.Steps[2].Features(0)
	view.Weights = nil
	view.Scores.Apply(func(i, _ int, _ float64) float64 { return features.At(i, 0) * features.At(i, 0) }, view.Scores)
	p := planOf(t, study)
	lead, _, others := p.featureFigures(p.views[0], 0)
	loadings := others[0].Chart.(chart.Bars)
	if got := fmt.Sprint(lead[0].Name, lead[0].Chart.(chart.Bars).Names, loadings.Names, loadings.Cover); got != "xfit_dependences_x_dim1[x] [x] [-1 1]" {
		t.Error(got)
	}
}

func TestWarningsNameNoSample(t *testing.T) {
	data := Data{Samples: 2, IDs: []string{"1", "p(7)", "h"}, Dropped: []string{"gone", "lost"}}
	got := data.withoutIDs(`1 of 5 fits failed (fold 1): sample "p(7)"; levels (gone, h and 2 more); sample "1" has dose "1" (1, 2); kept 3, and dropped 2 (gone, lost)`)
	if want := `1 of 5 fits failed (fold 1): sample "row 2"; levels (…, held-out row 1 and 2 more); sample "row 1" has dose "1" (1, 2); kept 3, and dropped 2`; got != want {
		t.Error(got)
	}
}

func TestSeveralModelsAreRankedInEveryFormat(t *testing.T) {
	study := example("x", 20)
	other := *fitIn(study)
	other.Estimator, other.HoldoutCorrelations = "PLS", []float64{0.75, 0.3}
	study.Steps = append(study.Steps, Step{Name: "b", Inputs: []string{"clean"}, Data: "x", Result: &other, Features: study.Steps[2].Features})
	study.Formats = []string{"pdf"}
	files := build(t, study)
	if summary := string(files["summary.md"]); !strings.Contains(summary, "## PLS on x") || !strings.Contains(summary, "## rCCA on x") {
		t.Errorf("the winner and the tested model should both lead:\n%s", summary)
	}
	wantText(t, files, "The winner is “b”", "b (PLS) 0.525 n/a n/a xfit (rCCA) 0.350 0.01 1")
	if !bytes.HasPrefix(files["figures/comparison.pdf"], []byte("%PDF")) || !bytes.Contains(files["report.html"], []byte(`href="./figures/comparison.pdf"`)) {
		t.Error("the comparison is missing as PDF")
	}
	// By hand: tanh(0.5493 ± 0.392).
	if lower, upper := fisherInterval(0.5, 28); decimal(lower)+" "+decimal(upper) != "0.156 0.736" {
		t.Error(lower, upper)
	}
}

// largeStudy has one model of noise.
func largeStudy(samples, features, views, k int) Study {
	rng := rand.New(rand.NewPCG(1, 2))
	noise := func(rows, columns int) *mat.Dense {
		return mat.NewDense(rows, columns, lists.Map(lists.Range(rows*columns), func(int) float64 { return rng.NormFloat64() }))
	}
	names := func(count int) []string {
		return lists.Map(lists.Range(count), func(i int) string { return fmt.Sprintf("a name as long as some are, and then some more: %d", i) })
	}
	fit, data := &results.Fit{Correlations: make([]float64, k), Sparse: true}, Data{Samples: samples, Names: names(samples)}
	view := results.FitView{Features: names(features), Inputs: names(features), Scores: noise(samples, k), Loadings: noise(features, k), Weights: noise(features, k)}
	for v := range views {
		view.Name = integer(v)
		fit.Views = append(fit.Views, view)
		data.Views = append(data.Views, ViewSummary{Name: view.Name})
	}
	fit.Pairs = results.NamePairs(lists.Map(data.Views, func(v ViewSummary) string { return v.Name }), slices.Repeat([][]float64{fit.Correlations}, views*(views-1)/2))
	// The rows overlap in memory, as all of them would not fit.
	x := &mat.Dense{}
	x.SetRawMatrix(blas64.General{Rows: samples, Cols: features, Stride: 1, Data: noise(samples+features, 1).RawMatrix().Data})
	return Study{Data: []Data{data}, Steps: []Step{{Name: "model", Inputs: []string{"data"}, Result: fit, Features: func(int) (matrix.Matrix, error) { return x, nil }}}}
}

func TestLargePagesStaySmallAndSaySo(t *testing.T) {
	files := build(t, largeStudy(100_000, 100_000, 2, 2))
	wantText(t, files, "Thinned to 2,000 of 100,000 samples", "Left out are the lowest ranks")
	if lines := bytes.Count(files["features_model_0.csv"], []byte("\n")); len(files["report.html"]) > 5e6 || lines != 100_001 {
		t.Errorf("the page has %d bytes, and the table %d lines", len(files["report.html"]), lines)
	}
	files = build(t, largeStudy(2000, 500, 5, 12))
	wantText(t, files, "all but the first 5 of 12 dimensions are left out")
	if size := len(files["report.html"]); size > 5e6 {
		t.Errorf("the page has %d bytes", size)
	}
}

func BenchmarkReport(b *testing.B) {
	const large = 100_000
	for _, shape := range [][3]int{{large, 100, 2}, {100, large, 2}, {large, large, 5}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			study := largeStudy(shape[0], shape[1], shape[2], 10)
			for b.Loop() {
				files, err := Build(study)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(len(files["report.html"]))/1e6, "MB")
			}
		})
	}
}

func TestFailedAndSaturatedNullsAreDrawn(t *testing.T) {
	study := example("x", 20)
	tested := study.Steps[3].Result.(*results.Permtest)
	tested.Null = mat.NewDense(99, 2, slices.Repeat([]float64{1, math.NaN()}, 99))
	tested.Correlations, tested.PValues = []float64{1, 0.5}, []float64{1, 1}
	wantText(t, build(t, study), "Dimension 1 is not significant", "99 failed permutations")
}

func TestAModelWithoutTestPredictionsSaysWhatTheyTake(t *testing.T) {
	m := &model{search: &results.Search{Outcome: "subtype"}, fit: &results.Fit{}}
	if got := strings.Join(predictionFindings(m), " "); !strings.Contains(got, "outer_cv on a search") {
		t.Errorf("got %q", got)
	}
}

func TestWarningsCountRowsInTheirOwnDataSet(t *testing.T) {
	found := warningsOf(Study{Data: []Data{
		{Name: "all", Samples: 2, IDs: []string{"p", "q"}},
		{Name: "some", Samples: 1, IDs: []string{"q"}, Warnings: []string{`sample "q"`}},
	}})
	if got := found.Items[0].Text; got != `sample "row 1"` {
		t.Error(got)
	}
}

func TestFiguresOfLongNamesAreForeseen(t *testing.T) {
	for _, step := range []string{"m", strings.Repeat("m", 120)} {
		file := freeStem(nil, step+"_scores_"+strings.Repeat("v", 120)+"_dim1") + ".svg"
		foreseen := slices.ContainsFunc(FileNames([]string{step}, nil), func(pattern string) bool {
			matches, _ := path.Match(pattern, file)
			return matches
		})
		if !foreseen || !strings.HasSuffix(file, "_dim1.svg") {
			t.Error(file)
		}
	}
}

func TestFindingsNameTheViewsThatTheHoldoutHas(t *testing.T) {
	study := example("x", 20)
	third := fitIn(study).Views[1]
	third.Name = "third"
	third.HoldoutScores = nil
	fitIn(study).Views = append(fitIn(study).Views, third)
	study.Data[0].Views = append(study.Data[0].Views, ViewSummary{Name: "third"})
	study.Steps = study.Steps[:3]
	files := build(t, study)
	wantText(t, files, "in 3 held-out samples, which have only the views “x” and “other”.", "Held-out values concern only the views “x” and “other”;")
	if summary := string(files["summary.md"]); !strings.Contains(summary, "**Dimension**") {
		t.Errorf("the term should be explained:\n%s", summary)
	}
}
