package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// sites writes two views that share nothing but the effect of 20 sites.
func (p project) sites() {
	random := numeric.NewRand(0, "sites", 0)
	x, y, design := "id,a,b\n", "id,c,d\n", "id,site,code\n"
	for site := range 20 {
		effect := 5 * random.NormFloat64()
		for i := range 30 {
			id := fmt.Sprint("s", site, "-", i)
			x += fmt.Sprintf("%s,%f,%f\n", id, effect+random.NormFloat64(), random.NormFloat64())
			y += fmt.Sprintf("%s,%f,%f\n", id, effect+random.NormFloat64(), effect+random.NormFloat64())
			design += fmt.Sprintf("%s,site%d,%d\n", id, site, site)
		}
	}
	p.write("x.csv", x)
	p.write("y.csv", y)
	p.write("design.csv", design)
}

func TestUnseenSitesDoNotConfoundTestScores(t *testing.T) {
	p := newProject(t)
	p.sites()
	p.write("flow.yaml", `
version: 1
data: {study: {views: {x: x.csv, y: y.csv}, samples: design.csv, blocks: site, holdout: 0.25}}
steps:
  tuned: {type: search, estimator: PartialCCA, params: {partials: [site]}, param_grid: {c: [0, 0.5]}}
  coded: {type: fit, estimator: PartialCCA, params: {partials: [code]}}`)
	p.run("out")
	var tuned struct {
		Score   float64   `json:"best_score"`
		Holdout []float64 `json:"holdout_correlations"`
	}
	p.readJSON("out/tuned/result.json", &tuned)
	// Three standard errors of a null correlation on 150 rows.
	if math.Abs(tuned.Score) > 0.25 || math.Abs(tuned.Holdout[0]) > 0.25 {
		t.Errorf("the sites' effect is in the test scores: %+v", tuned)
	}
	if result := p.read("out/coded/result.json"); !strings.Contains(result, "categorical") {
		t.Errorf("sites coded as numbers pass without a word: %s", result)
	}
}

func TestForgottenInputIsRefused(t *testing.T) {
	p := newProject(t)
	p.sites()
	p.write("flow.yaml", `
version: 1
data: {study: {views: {x: x.csv, y: y.csv}, samples: design.csv}}
steps:
  clean: {type: preprocess, ops: [{regress_out: [site]}]}
  model: {type: fit, estimator: CCA}`)
	out, err := p.command("run", "flow.yaml").CombinedOutput()
	if exitCode(err) != exitBadInput || !strings.Contains(string(out), `"input: clean"`) {
		t.Errorf("got %v: %s", err, out)
	}
}
