package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// families writes 60 simulated samples in 15 families, with an age and a fold each.
func (p project) families(data, steps string) {
	p.simulate(60, 8, 6)
	design := "id,family,age,part\n"
	for i := range 60 {
		design += fmt.Sprintf("s%d,f%d,%d,p%d\n", i, i/4, 20+i*7%31, i/20)
	}
	p.write("design.csv", design)
	p.write("flow.yaml", "version: 1\ndata: {study: {views: {a: a.csv, b: b.csv}, samples: design.csv, "+data+"}}\nsteps:"+steps)
}

type stepResult struct {
	Method, Reason    string
	Correlations      []float64
	CVCorrelations    []float64 `json:"cv_correlations"`
	OuterCorrelations []float64 `json:"outer_correlations"`
	PValues           []float64 `json:"p_values"`
	Warnings          []string
}

func (p project) result(step string) (r stepResult) {
	p.Helper()
	p.readJSON("out/"+step+"/result.json", &r)
	return r
}

const everyMethod = `
  clean: {type: preprocess, ops: [{regress_out: age}, standardize]}
  fixed: {type: fit, input: clean, estimator: rCCA, params: {latent_dimensions: 2, c: 0.3}, cv: 5}
  single: {type: search, input: clean, estimator: rCCA, params: {latent_dimensions: 2}, param_grid: {c: [0.3]}, cv: 3, outer_cv: 5}
  tuned: {type: search, input: clean, estimator: SpanCCA, method: halving-grid, min_resources: 30, factor: 2, param_grid: {span: [1, 3, 5]}, cv: {column: part}}
  curves: {type: fit, input: clean, estimator: GAMCCA, params: {latent_dimensions: 2, n_knots: 2}}
  flexible: {type: fit, input: clean, estimator: KCCA}
  of-fixed: {type: permtest, input: fixed, n_permutations: 30}
  of-single: {type: permtest, input: single, n_permutations: 30, exchange: whole}
  of-tuned: {type: permtest, input: tuned, n_permutations: 30, features: false}
  of-curves: {type: permtest, input: curves, n_permutations: 20, features: false}
  of-flexible: {type: permtest, input: flexible, n_permutations: 20, features: false}
  stability: {type: bootstrap, input: tuned, n_resamples: 60}
`

func TestInference(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.families("blocks: family", everyMethod)
	p.run("out", "--jobs", "4")
	for step, want := range map[string]string{
		"of-fixed": "stepwise fixed in advance", "of-tuned": "cv tuned", "of-curves": "cv no weights", "of-flexible": "cv saturates",
	} {
		method, reason, _ := strings.Cut(want, " ")
		if got := p.result(step); got.Method != method || !strings.Contains(got.Reason, reason) || got.PValues[0] > 0.05 || !slices.IsSorted(got.PValues) {
			t.Errorf("%s gives %+v, want %s and a significant first dimension", step, got, want)
		}
	}
	// Tuning, evaluation and the test's statistic are one computation.
	if nested, plain := p.result("single").OuterCorrelations, p.result("fixed").CVCorrelations; !floats.EqualApprox(nested, plain, 1e-14) || len(plain) != 2 {
		t.Errorf("nesting a search of one gives %v, and cross-validating that one %v", nested, plain)
	}
	if tested, searched := p.result("of-tuned").Correlations, p.result("tuned").CVCorrelations; !slices.Equal(tested, searched) {
		t.Errorf("the test observed %v, and the search %v", tested, searched)
	}
	// The first five features carry the factor.
	lower, frequency := p.column("out/stability/loadings_lower_a.csv", "dim1"), p.column("out/stability/selection_frequency_a.csv", "dim1")
	if slices.Min(lower[:5]) <= 0 || slices.Min(frequency[:5]) <= slices.Max(frequency[5:]) {
		t.Errorf("the lower bounds are %v and the frequencies %v", lower, frequency)
	}
	p.run("fresh", "--jobs", "1", "--no-cache")
	if differing := p.differing("out", "fresh"); differing != nil {
		t.Errorf("%v depend on the cache or the workers", differing)
	}
}

func TestHoldoutTestFitsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.families("holdout: 0.5", `
  model: {type: fit, estimator: rCCA, params: {c: 0.5}}
  test: {type: permtest, input: model, features: false}`)
	record := p.run("out")
	if got := p.result("test"); got.Method != "holdout" || got.PValues[0] > 0.01 || record.Steps["test"].FitsRun != 0 {
		t.Errorf("got %+v with %d fits", got, record.Steps["test"].FitsRun)
	}
}

func TestOwnPermutationsAreUsedInTurn(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const model = "\n  model: {type: fit, estimator: CCA}"
	p.families("", model+"\n  test: {type: permtest, input: model, permutations: own.csv}")
	table, original := make([][]string, 60), p.rows("b.csv")
	var last []int
	for b := range 25 {
		last = numeric.NewRand(0, "own", b).Perm(60)
		for i, row := range last {
			table[i] = append(table[i], fmt.Sprint(row+1))
		}
	}
	p.writeRows("own.csv", table)
	p.run("out")
	null := p.column("out/test/null_correlations.csv", "dim1")

	shuffled := original[:1:1]
	for i, row := range last {
		shuffled = append(shuffled, slices.Concat(original[1+i][:1], original[1+row][1:]))
	}
	p.families("", model)
	p.writeRows("b.csv", shuffled)
	p.run("out")
	if want := p.result("model").Correlations; len(null) != 25 || !floats.EqualApprox(null[24:], want, 1e-12) {
		t.Errorf("the null values are %v; the last should be %v", null, want)
	}
}

func TestGroupsOfFoldsServeAsBlocks(t *testing.T) {
	t.Parallel()
	const steps = `
  model: {type: fit, estimator: CCA, cv: {groups: family}}
  test: {type: permtest, input: model, n_permutations: 20}
  stability: {type: bootstrap, input: model, n_resamples: 20}`
	p := newProject(t)
	p.families("", steps)
	p.run("grouped")
	p.families("blocks: family", steps)
	p.run("blocked")
	if differing := p.differing("grouped", "blocked"); differing != nil {
		t.Errorf("%v differ", differing)
	}
}
