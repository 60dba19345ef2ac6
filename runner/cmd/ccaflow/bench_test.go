package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// simulate writes views a.csv, b.csv, ... whose first five features share a factor.
func (p project) simulate(rows int, widths ...int) {
	for view, width := range widths {
		factor, noise := numeric.NewRand(0, "factor", 0), numeric.NewRand(0, "noise", view)
		text := []byte("id")
		for j := range width {
			text = fmt.Appendf(text, ",f%d", j)
		}
		for i := range rows {
			text = fmt.Appendf(text, "\ns%d", i)
			shared := factor.NormFloat64()
			for j := range width {
				value := noise.NormFloat64()
				if j < 5 {
					value += shared
				}
				text = strconv.AppendFloat(append(text, ','), value, 'f', 5, 64)
			}
		}
		p.write(string(rune('a'+view))+".csv", string(text))
	}
}

// BenchmarkSignature tunes DIABLO on data shaped like mixOmics' breast tumours: 64 candidates for each of two dimensions.
func BenchmarkSignature(b *testing.B) {
	p := newProject(b)
	p.simulate(150, 200, 184, 142)
	p.label("a.csv", 3)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv, c: c.csv}, samples: design.csv}}
steps:
  clean: {type: preprocess, ops: standardize}
  tuned:
    type: search
    input: clean
    estimator: DIABLO
    outcome: group
    params: {latent_dimensions: 2}
    param_grid: {keep__a: &keep [5, 10, 20, 40], keep__b: *keep, keep__c: *keep}
    sequential: true`)
	for b.Loop() {
		p.run("out", "--jobs", "1", "--no-cache")
	}
}

// BenchmarkComponents sets a search of ten numbers of components beside that of one.
func BenchmarkComponents(b *testing.B) {
	p := newProject(b)
	p.simulate(500, 5000, 150)
	for _, numbers := range []string{"30", "5, 10, 15, 20, 25, 30, 35, 40, 45, 50"} {
		b.Run(fmt.Sprint(1+strings.Count(numbers, ",")), func(b *testing.B) {
			p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  clean: {type: preprocess, ops: [standardize, pca: 30]}
  tuned: {type: search, input: clean, estimator: CCA, param_grid: {pca.components: [`+numbers+`]}}`)
			for b.Loop() {
				p.run("out", "--jobs", "1", "--no-cache")
			}
		})
	}
}

// label writes design.csv, whose column group cuts a view's first feature into equal classes.
func (p project) label(view string, classes int) {
	ids, _ := p.table(view)
	order := make([]int, len(ids))
	floats.Argsort(p.column(view, "f0"), order)
	rows := [][]string{{"id", "group"}}
	for rank, row := range order {
		rows = append(rows, []string{ids[row], string(rune('A' + rank*classes/len(ids)))})
	}
	p.writeRows("design.csv", rows)
}

// BenchmarkRun times whole processes on one core, without a cache.
func BenchmarkRun(b *testing.B) {
	for _, c := range []struct {
		name       string
		rows, p, q int
		steps      string
	}{
		{"permutations", 2000, 240, 76, `
  model: {type: fit, estimator: rCCA, params: {latent_dimensions: 5, c: 0.1}}
  test: {type: permtest, input: model, method: simple}`},
		{"grid", 2000, 240, 76, `
  tuned:
    type: search
    estimator: rCCA
    params: {latent_dimensions: 5}
    param_grid: {c__0: &c [0, .1, .2, .3, .4, .5, .6, .7, .8, .9], c__1: *c}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := newProject(b)
			p.simulate(c.rows, c.p, c.q)
			p.write("flow.yaml", "version: 1\ndata: {study: {views: {a: a.csv, b: b.csv}}}\nsteps:"+c.steps)
			for b.Loop() {
				p.run("out", "--jobs", "1", "--no-cache")
			}
		})
	}
}

// BenchmarkRerun times a run of five steps that finds all of them cached.
func BenchmarkRerun(b *testing.B) {
	p := newProject(b)
	p.simulate(2000, 240, 76)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  clean: {type: preprocess, ops: [standardize]}
  tuned: {type: search, input: clean, estimator: rCCA, params: {latent_dimensions: 5}, param_grid: {c: [0.1, 0.5]}}
  model: {type: fit, input: tuned}
  test: {type: permtest, input: model, method: simple, n_permutations: 100}
  summary: {type: report}`)
	runs := 0
	for _, earlier := range []int{0, 500} {
		for ; runs < earlier; runs++ {
			p.ccaflow("run", "flow.yaml", "--only", "extra", "--set", fmt.Sprintf("steps.extra={type: fit, input: study, estimator: rCCA, params: {c: 0.%03d}}", runs))
		}
		p.ccaflow("run", "flow.yaml")
		b.Run(fmt.Sprint("after ", earlier), func(b *testing.B) {
			for b.Loop() {
				p.ccaflow("run", "flow.yaml")
			}
		})
	}
}
