package report

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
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
	fit := &results.Fit{
		Estimator: "rCCA", Correlations: []float64{0.9, 0.5},
		HoldoutIDs: []string{"a", "b", "c"}, HoldoutCorrelations: []float64{0.7, -0.0001},
	}
	tested := &results.Permtest{
		Method: "simple", Permutations: 99, Null: noise(99), Correlations: fit.Correlations,
		PValues: []float64{0.01, 0.02}, Warnings: results.Warnings{"beware " + name},
	}
	clean, data := &results.Preprocess{}, Data{Name: name, Samples: samples, HeldOut: 3, Blocks: name}
	for _, view := range []string{name, "other"} {
		fit.Views = append(fit.Views, results.FitView{
			Name: view, Features: []string{name, "strong"}, Scores: noise(samples), HoldoutScores: noise(3),
			Loadings: mat.NewDense(2, 2, []float64{0.1, 0.4, -0.8, 0.2}),
		})
		tested.Views = append(tested.Views, results.PermtestView{FeaturePValues: mat.NewDense(2, 2, []float64{0.6, 0.3, 1e-5, 1})})
		clean.Views = append(clean.Views, results.PreprocessView{Name: view, Features: 2})
		data.Views = append(data.Views, View{Name: view, Features: 2})
	}
	search := &results.Search{Estimator: "rCCA", Method: "grid", Best: 1, Edges: []results.Edge{{Name: "c", Side: "highest"}}, Rows: []results.SearchRow{
		{Params: map[string]any{"c": name}, Test: []float64{math.NaN(), 0.2}, Rank: 2},
		{Params: map[string]any{"c": 0.5}, Test: []float64{0.5, 0.7}, Correlations: []float64{0.8, 0.4}, Rank: 1, Candidate: 1},
	}}
	return Study{Title: name, Data: []Data{data}, Steps: []Step{
		{Name: "clean", Inputs: []string{name}, Data: name, Recipes: [][]Operation{{{Name: "center"}, {Name: "standardize"}}, nil}, Result: clean},
		{Name: "tuned", Inputs: []string{"clean"}, Data: name, Result: search},
		{Name: name + "fit", Inputs: []string{"tuned"}, Data: name, Result: fit},
		{Name: name + "test", Inputs: []string{name + "fit"}, Data: name, Result: tested},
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
			t.Errorf("no %q in\n%s", want, text)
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
	for last, c := range []struct {
		figures int
		text    []string
	}{
		{1, []string{"covers no model", "20 training samples and 3 held out", "x center, then standardize 2 other none 2"}},
		{2, []string{"the highest c that was tried", "Dimension Cross-validated 1 0.800 2 0.400", "1 c = 0.5 0.6000 0.1000 2 c = x failed"}},
		{8, []string{"no permutation test", "Training (optimistic) Cross-validated Held-out 1 0.900 0.800 0.700 2 0.500 0.400 0.000", "strong -0.800 x 0.100"}},
		{10, []string{"with 99 permutations, the statistic being", "[1] Westfall", "Dimension 1 is significant", "cannot judge later", "0.700 0.01 2", "† 0.02", "strong -0.800 1e-05 x 0.100 0.6", "beware x"}},
	} {
		study := example("x", 20)
		study.Steps = study.Steps[:last+1]
		files := build(t, study)
		wantText(t, files, c.text...)
		if len(files) != 2+c.figures {
			t.Errorf("%d steps give %v", last+1, slices.Sorted(maps.Keys(files)))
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
	delete(files, "report.html")
	delete(files, "summary.md")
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
	if got := freeStem(map[string][]byte{"figures/a_b.svg": {1}}, "A/b"); got != "figures/a_b_2" {
		t.Error(got)
	}
}

func TestLargeScatterIsThinnedAndSaysSo(t *testing.T) {
	study := example("x", 5000)
	wantText(t, build(t, study), "Thinned at random to 2,000 of 5,003 samples")
	m := modelsOf(study)[0]
	if points := newScatters(m, pointsPerScatter([]*model{m})).figures(0)[0].chart.(chart.Scatter); len(points.X) != 2000 {
		t.Errorf("%d points", len(points.X))
	}
}

func TestColoursAndHeldOutMarksFollowTheirRows(t *testing.T) {
	study := example("x", 3)
	study.Data[0].Colours = []string{"b", "", "a", "a", "b", "b"}
	m := modelsOf(study)[0]
	got := newScatters(m, 100).figures(1)[0].chart.(chart.Scatter)
	if fmt.Sprint(got.Labels, got.Groups, got.HeldOut) != "[a b] [1 -1 0 0 1 1] [false false false true true true]" || got.Y[4] != m.fit.Views[1].HoldoutScores.At(1, 1) {
		t.Errorf("got %+v", got)
	}
}

func TestSeveralModelsAreComparedInEveryFormat(t *testing.T) {
	study := example("x", 20)
	other := *study.Steps[2].Result.(*results.Fit)
	other.Estimator, other.Correlations = "PLS", []float64{0.6, 0.3}
	study.Steps, study.Formats = append(study.Steps, Step{Name: "1. b", Inputs: []string{"clean"}, Data: "x", Result: &other}), []string{"pdf", "png"}
	files := build(t, study)
	wantText(t, files, "xfit (rCCA) 1 0.900 0.800 0.700 0.01", "1. b (PLS) 2 0.300 n/a 0.000 n/a")
	if !bytes.HasPrefix(files["figures/comparison.pdf"], []byte("%PDF")) || !bytes.HasPrefix(files["figures/comparison.png"], []byte("\x89PNG")) {
		t.Error("the comparison is missing as PDF or PNG")
	}
	if summary := string(files["summary.md"]); !strings.Contains(summary, "\n1\\. b: On 3 held-out") {
		t.Errorf("the summary is\n%s", summary)
	}
}

func BenchmarkReport(b *testing.B) {
	const large, k = 100_000, 10
	for _, shape := range [][3]int{{large, 100, 2}, {100, large, 2}, {large, large, 5}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			noise := func(rows int) *mat.Dense {
				return mat.NewDense(rows, k, lists.Map(lists.Range(rows*k), func(int) float64 { return rng.NormFloat64() }))
			}
			fit, names := &results.Fit{Correlations: make([]float64, k)}, lists.Map(lists.Range(shape[1]), integer)
			for view := range shape[2] {
				fit.Views = append(fit.Views, results.FitView{
					Name: integer(view), Features: names, Inputs: names, Scores: noise(shape[0]), Loadings: noise(shape[1]), Weights: noise(shape[1]),
				})
			}
			for b.Loop() {
				files, err := Build(Study{Data: []Data{{}}, Steps: []Step{{Name: "model", Result: fit}}})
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
