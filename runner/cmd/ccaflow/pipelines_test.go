package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/runner/lists"
)

const simulated = "version: 1\ndata: {study: {views: {a: a.csv, b: b.csv}}}\nsteps:\n"

func TestCandidatesScoreAsHandWrittenPipelinesDo(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(60, 80, 12)
	flow := simulated + `  clean: {type: preprocess, ops: [top_variance: 70, standardize, pca: {components: 9, views: a}]}
  tuned:
    type: search
    input: clean
    param_grid: {estimator: [CCA, SpanCCA], pca.components: [2, 6], top_variance.count__a: [20, 50]}
  model: {type: fit, input: tuned}
`
	var names []string
	for _, estimator := range []string{"CCA", "SpanCCA"} {
		for _, components := range []int{2, 6} {
			for _, count := range []int{20, 50} {
				name := fmt.Sprint(estimator, components, "-", count)
				names = append(names, name)
				flow += fmt.Sprintf("  clean%s: {type: preprocess, input: study, ops: [top_variance: {count: %d, views: a}, standardize, pca: {components: %d, views: a}]}\n", name, count, components)
				flow += fmt.Sprintf("  %s: {type: search, input: clean%[1]s, estimator: %s, param_grid: {}}\n", name, estimator)
			}
		}
	}
	p.write("flow.yaml", flow)
	p.run("out", "--no-cache")
	const column = "mean_test_score"
	searched := p.column("out/tuned/cv_results.csv", column)
	for i, name := range names {
		if want := p.column("out/"+name+"/cv_results.csv", column)[0]; searched[i] != want {
			t.Errorf("%s scores %v in the search, and %v alone", name, searched[i], want)
		}
	}
	if winner := names[floats.MaxIdx(searched)]; p.read("out/model/scores_a.csv") != p.read("out/"+winner+"/scores_a.csv") {
		t.Errorf("the fit is not that of the winner, %s", winner)
	}
}

// The searched filter comes before a nonlinear operation, so with a confound each candidate shuffles residuals of its own.
func TestTheNullCoversEveryPipelineAndReusesTheOldOnes(t *testing.T) {
	t.Parallel()
	const permutations, folds = 20, 3
	p := newProject(t)
	p.simulate(45, 12, 8)
	p.label("b.csv", 3)
	flow := func(counts string) {
		p.write("flow.yaml", strings.Replace(simulated, "}}}", "}, samples: design.csv}}", 1)+fmt.Sprintf(`
  clean: {type: preprocess, ops: [top_variance: 5, rank_normal, regress_out: group]}
  tuned: {type: search, input: clean, estimator: PLS, param_grid: {top_variance.count: [%s]}, cv: %d}
  test: {type: permtest, input: tuned, n_permutations: %d, features: false}`, counts, folds, permutations))
	}
	want := slices.Repeat([]float64{-100}, permutations)
	for _, count := range []string{"2", "7", "4"} {
		flow(count)
		p.run("alone", "--no-cache")
		for b, z := range p.column("alone/test/null_largest.csv", "largest") {
			want[b] = max(want[b], z)
		}
	}
	flow("2, 7")
	p.run("out")
	flow("2, 4, 7")
	steps := p.run("out").Steps
	if got := p.column("out/test/null_largest.csv", "largest"); !slices.Equal(got, want) {
		t.Errorf("the null is %v, want %v", got, want)
	}
	// A new winner also needs its own folds.
	if test := steps["test"]; test.FitsRun > (permutations+1)*folds || test.FitsReused < 2*permutations*folds {
		t.Errorf("a third value gave %+v", test)
	}
}

func TestCompareScoresOnTheSameFoldsWithSearchesInside(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(60, 30, 20)
	p.write("flow.yaml", simulated+`  dense: {type: fit, estimator: rCCA, params: {c: 0.01}, cv: 4}
  three: {type: fit, estimator: SpanCCA, params: {span: 3}, cv: 4}
  tuned: {type: search, estimator: SpanCCA, param_grid: {span: [1, 5]}, cv: 3, outer_cv: 4}
  same: {type: fit, input: tuned}
  ranking: {type: compare, cv: 4}
  summary: {type: report}`)
	p.run("out", "--no-cache")
	var nested struct {
		Score float64 `json:"outer_score"`
	}
	p.readJSON("out/tuned/result.json", &nested)
	want := map[string]float64{"tuned": nested.Score}
	for _, name := range []string{"dense", "three"} {
		var own struct {
			Correlations []float64 `json:"cv_correlations"`
		}
		p.readJSON("out/"+name+"/result.json", &own)
		want[name] = own.Correlations[0]
	}
	rows := p.rows("out/ranking/comparison.csv")[1:]
	if len(rows) != 3 || rows[2][0] != "dense" || rows[2][7] != "50" || p.number(rows[1][6]) >= 0 {
		t.Fatalf("the ranking is %v", rows)
	}
	for _, row := range rows {
		if got := []float64{p.number(row[3]), p.number(row[4])}; !floats.EqualApprox(got, []float64{want[row[0]], want[row[0]] - want[rows[0][0]]}, 1e-9) {
			t.Errorf("%s has %v, and by its own folds %v", row[0], got, want[row[0]])
		}
	}
	// Both keep only planted features: 3 and all 5 in each view.
	if got := p.rows("out/ranking/overlap.csv"); len(got) != 2 || p.number(got[1][2]) != 0.6 {
		t.Errorf("the overlaps are %v", got)
	}
	if !strings.Contains(p.read("out/summary/summary.md"), "Ranking on study") {
		t.Error("the summary has no ranking")
	}
}

// Every feature of view a has some zeros, so a min_prevalence of 1 leaves nothing.
func TestARecipeThatFailsInAFoldFailsOnlyItsCandidate(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(45, 6, 5)
	p.label("b.csv", 3)
	rows := p.rows("a.csv")
	for i, row := range rows[1:] {
		row[1+i%6] = "0"
	}
	p.write("a.csv", strings.Join(lists.Map(rows, func(row []string) string { return strings.Join(row, ",") }), "\n"))
	p.write("flow.yaml", strings.Replace(simulated, "}}}", "}, samples: design.csv}}", 1)+`
  clean: {type: preprocess, ops: [drop_rare], matrix: {ops: [[drop_rare], [drop_rare, regress_out: group]]}}
  tuned: {type: search, input: clean, estimator: PLS, param_grid: {drop_rare.min_prevalence: [1, 0]}, cv: 3, outer_cv: 2}
  test: {type: permtest, input: tuned, n_permutations: 20, features: false}
  summary: {type: report}`)
	p.run("out", "--no-cache")
	for _, variant := range []string{"drop_rare", "drop_rare_regress_out_group"} {
		if ranks := p.column("out/tuned-"+variant+"/cv_results.csv", "rank_test_score"); !slices.Equal(ranks, []float64{2, 1}) {
			t.Errorf("%s: the ranks are %v", variant, ranks)
		}
		if !strings.Contains(p.read("out/tuned-"+variant+"/result.json"), "no feature is left") {
			t.Errorf("%s: no warning gives the reason", variant)
		}
		if null := p.column("out/test-"+variant+"/null_largest.csv", "largest"); floats.HasNaN(null) {
			t.Errorf("%s: the null is %v", variant, null)
		}
	}
	if strings.Contains(p.read("out/summary/report.html"), "Widen the range") {
		t.Error("the report asks for a min_prevalence below 0")
	}
}

func TestAViewsOwnOptionWinsAndEachSearchedNameIsDrawn(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(40, 8, 8)
	p.write("flow.yaml", simulated+`  clean: {type: preprocess, ops: [pca: 5]}
  tuned: {type: search, input: clean, cv: 2, param_grid: {estimator: [CCA, PLS], pca.components: [4, 5], PCA.components__a: [2, 3]}}
  summary: {type: report}`)
	p.run("out", "--no-cache")
	if components := len(p.rows("out/tuned/weights_a.csv")) - 1; components > 3 {
		t.Errorf("view a has %d components", components)
	}
	for i := range 3 {
		p.read(fmt.Sprintf("out/summary/figures/tuned_profile%d.svg", i+1))
	}
}
