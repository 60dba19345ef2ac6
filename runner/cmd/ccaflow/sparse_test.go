package main

import (
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// countsProject has the same counts as rna.csv and, sparse, as rna.mtx. Other tables share a signal with them, and some.csv lacks a fifth of the samples.
func countsProject(t *testing.T) project {
	t.Helper()
	const samples, genes = 60, 30
	p := newProject(t)
	rng := numeric.NewRand(1, "counts", 0)
	var ids, names, entries []string
	for j := range genes {
		names = append(names, fmt.Sprint("g", j))
	}
	rna, protein, some, marks := "id,"+strings.Join(names, ","), "id,a,b,c", "id,d,e,f", "id,m,n"
	for i := range samples {
		id, signal := fmt.Sprint("c", i), rng.Float64()
		ids = append(ids, id)
		rna += "\n" + id
		for j := range genes {
			count := 0
			if j == i%genes || rng.Float64() < 0.3 {
				count = 1 + rng.IntN(6) + int(20*signal)*(j%2)
				entries = append(entries, fmt.Sprint(i+1, j+1, count))
			}
			rna += fmt.Sprint(",", count)
		}
		protein += fmt.Sprintf("\n%s,%.4f,%.4f,%.4f", id, 3*signal+rng.Float64(), rng.Float64(), rng.Float64())
		marks += fmt.Sprintf("\n%s,%.4f,%.4f", id, 9*signal+rng.Float64(), rng.Float64())
		if i%5 > 0 {
			some += fmt.Sprintf("\n%s,%.4f,%.4f,%.4f", id, 3*signal+rng.Float64(), rng.Float64(), rng.Float64())
		}
	}
	p.write("rna.mtx", fmt.Sprintln("%%MatrixMarket matrix coordinate integer general\n", samples, genes, len(entries))+strings.Join(entries, "\n"))
	p.write("cells.txt", strings.Join(ids, "\n"))
	p.write("genes.txt", strings.Join(names, "\n"))
	p.write("rna.csv", rna)
	p.write("protein.csv", protein)
	p.write("some.csv", some)
	p.write("marks.csv", marks)
	return p
}

var numberInText = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)

// requireAlike allows the numbers of two texts to differ by rounding.
func requireAlike(t *testing.T, name, want, got string) {
	t.Helper()
	require.Equal(t, numberInText.ReplaceAllString(want, "0"), numberInText.ReplaceAllString(got, "0"), name)
	others := numberInText.FindAllString(got, -1)
	for i, text := range numberInText.FindAllString(want, -1) {
		a, _ := strconv.ParseFloat(text, 64)
		b, _ := strconv.ParseFloat(others[i], 64)
		require.InDelta(t, a, b, 1e-7*max(1, math.Abs(a)), "%s, number %d", name, i+1)
	}
}

func TestASparseFileGivesWhatItsCSVDoes(t *testing.T) {
	t.Parallel()
	const flow = `version: 1
data:
  study: {views: {rna: %s, %s}, blocks: none, %s}
steps:
  clean:
    type: preprocess
    ops: [total_sum: {total: 100, views: [rna]}, log1p: {views: [rna]}, top_variance: {count: 8, views: [rna]}, standardize]
  tuned: {type: search, input: clean, estimator: MCCA, params: {latent_dimensions: 2}, param_grid: {c: [0.1, 0.9]}, cv: 3}
  model: {type: fit, input: tuned}
  fixed: {type: fit, input: clean, estimator: MCCA, params: {c: 0.5}, cv: 3}
  test: {type: permtest, input: model, n_permutations: 19}
  spread: {type: bootstrap, input: fixed, n_resamples: 20}
  summary: {type: report}`
	for name, c := range map[string]struct{ keys, view, others, study string }{
		"holdout": {"", "%s", "protein: protein.csv", "holdout: {fraction: 0.25}"},
		"absent":  {`, exclude_samples: ["c?1", "c?2"]`, "%s", "protein: protein.csv, some: some.csv", "join: outer"},
		"list":    {"", "[marks.csv, %s]", "protein: protein.csv", "join: strict"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := countsProject(t)
			for out, file := range map[string]string{"dense": "rna.csv", "sparse": "rna.mtx, row_names: cells.txt, column_names: genes.txt"} {
				view := fmt.Sprintf(c.view, "{path: "+file+c.keys+"}")
				p.write("flow.yaml", fmt.Sprintf(flow, view, c.others, c.study))
				p.run(out, "--no-cache")
				p.ccaflow("transform", out+"/model/model.ccaflow", "--view", "rna="+view, "--out", out+"/new")
			}
			dense, sparse := p.tree("dense"), p.tree("sparse")
			require.ElementsMatch(t, slices.Collect(maps.Keys(dense)), slices.Collect(maps.Keys(sparse)))
			assert.Contains(t, dense, "model/loadings_rna.csv")
			for name, want := range dense {
				if base := path.Base(name); base != output.LedgerFile && (path.Ext(name) == ".csv" || base == "result.json") {
					requireAlike(t, name, want, strings.ReplaceAll(sparse[name], "rna.mtx", "rna.csv"))
				}
			}
			const chart = "<svg"
			require.Contains(t, dense["summary/report.html"], chart)
			assert.Equal(t, strings.Count(dense["summary/report.html"], chart), strings.Count(sparse["summary/report.html"], chart))
		})
	}
}
