package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// standardisedBy scales the views with the means and standard deviations of other rows.
func (v viewPair) standardisedBy(train viewPair) (scaled viewPair) {
	for i, x := range v {
		scaled[i] = mat.DenseCopyOf(x)
		scaled[i].Apply(func(_, j int, value float64) float64 {
			mean, deviation := stat.MeanStdDev(mat.Col(nil, j, train[i]), nil)
			return (value - mean) / deviation
		}, x)
	}
	return scaled
}

func (v viewPair) correlation() float64 {
	return stat.Correlation(mat.Col(nil, 0, v[0]), mat.Col(nil, 0, v[1]), nil)
}

func TestNaiveCurve(t *testing.T) {
	t.Parallel()
	const repeats, firstWidth = 5, 8
	p := newProject(t)
	views := p.runNaiveStudy("blocks: family", fmt.Sprintf(`
  clean: {type: preprocess, ops: standardize}
  model: {type: fit, input: clean, estimator: rCCA, params: {c: 0.4}}
  sizes: {type: curve, input: model, sizes: [28, 13], repeats: %d, random_state: %d}`, repeats, naiveSeed))
	subsampler := resample.NewSubsampler(naiveRows, lists.Map(lists.Range(naiveRows), func(row int) int { return row / 4 }), nil, naiveSeed)
	want := map[string][]float64{"size": {13, 28}, "n_samples": {12, 28}, "n_fits": {2 * repeats, 2 * repeats}}
	for _, size := range []int{13, 28} {
		values := map[string][]float64{}
		for repeat := range repeats {
			var loadings [][]float64
			for _, fold := range subsampler.Draw(size, repeat) {
				raw := views.rows(fold.Train)
				train, test := raw.standardisedBy(raw), views.rows(fold.Test).standardisedBy(raw)
				weights := train.fit(0.4, 1)
				values["training_correlation"] = append(values["training_correlation"], train.times(weights).correlation())
				values["test_correlation"] = append(values["test_correlation"], test.times(weights).correlation())
				loadings = append(loadings, mat.Col(nil, 0, train.loadings(0.4, 1)))
			}
			a, b := loadings[0], loadings[1]
			if floats.Dot(a, b) < 0 {
				floats.Scale(-1, b)
			}
			sum := stat.Correlation(a[:firstWidth], b[:firstWidth], nil) + stat.Correlation(a[firstWidth:], b[firstWidth:], nil)
			values["stability"] = append(values["stability"], sum/2)
		}
		for name, v := range values {
			slices.Sort(v)
			last := len(v) - 1
			inward := 0.05 * float64(last) // So few values put each point between the outermost two.
			want[name] = append(want[name], stat.Mean(v, nil))
			want[name+"_lower"] = append(want[name+"_lower"], v[0]+inward*(v[1]-v[0]))
			want[name+"_upper"] = append(want[name+"_upper"], v[last]-inward*(v[last]-v[last-1]))
		}
	}
	for name, values := range want {
		p.agree(name, p.column("out/sizes/curve.csv", name), values)
	}
}

func TestACurveOfAnOutcomeWithAbsentViewsIsTheSameOnAnyCores(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(80, 8, 6)
	p.label("a.csv", 2)
	p.writeRows("b.csv", p.rows("b.csv")[:51])
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}, samples: design.csv, join: outer}}
steps:
  model: {type: search, estimator: rCCA, outcome: group, param_grid: {c: [0.5, 1]}, cv: 3}
  sizes: {type: curve, input: model, sizes: [4, 40, 60], repeats: 6}
  summary: {type: report}`)
	p.run("out", "--no-cache", "--jobs", "1")
	p.run("other", "--no-cache", "--jobs", "3")
	assert.Empty(t, p.differing("out", "other"))

	var result struct {
		Conditional bool `json:"conditional_on_search"`
		Metrics     map[string][]float64
		Stability   [][]*float64
		Warnings    []string
	}
	p.readJSON("out/sizes/result.json", &result)
	assert.True(t, result.Conditional)
	assert.Greater(t, result.Metrics["auc"][2], 0.7)
	assert.NotNil(t, result.Stability[1][0])
	assert.Nil(t, result.Stability[2][0], "two subsamples of 60 would overlap")
	assert.Contains(t, strings.Join(result.Warnings, "\n"), "of 30 fits to subsamples failed and are left out")
	assert.Contains(t, p.read("out/summary/summary.md"), "Refitted to 60 random samples, the model predicts group in the others with balanced accuracy")
	assert.Contains(t, p.read("out/summary/figures/sizes_correlations_dim1.svg"), "<svg")
}

func TestACurveTellsALinkFromNone(t *testing.T) {
	t.Parallel()
	for columns, verdict := range map[string]string{"f0, f1, f2, f3": "The two are close", "f5, f6, f7, f8": "not clearly above 0"} {
		p := newProject(t)
		p.simulate(200, 5, 9)
		p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: {path: b.csv, columns: [`+columns+`]}}}}
steps:
  model: {type: fit, estimator: PLS}
  sizes: {type: curve, input: model}
  summary: {type: report}`)
		p.run("out", "--no-cache")
		assert.Equal(t, []float64{10, 16, 25, 40, 63, 100}, p.column("out/sizes/curve.csv", "size"))
		assert.Contains(t, p.read("out/summary/summary.md"), verdict)
	}
}

func TestACurveNeedsRowsToTestOn(t *testing.T) {
	t.Parallel()
	for blocks, want := range map[string]string{"family": "the largest possible is 57", "part": "needs 4 of them, but there are 3"} {
		p := newProject(t)
		p.families("blocks: "+blocks, "\n  model: {type: fit, estimator: PLS}\n  sizes: {type: curve, input: model, sizes: 58}")
		output, err := p.command("validate", "flow.yaml").CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), want)
	}
}
