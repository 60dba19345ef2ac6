package engine_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/work"
)

// A solver's model is built by the runner, and must still have the bits of the solver's own Fit.
func TestAFinalFitAndItsSavedModel(t *testing.T) {
	inEveryScenario(t, func(t *testing.T, r route, s scenario) {
		data := s.data()
		p := s.pipeline(r, 0.3)
		got := must(r.session(data).Final(t.Context(), p))
		expected := must(oracle(data).Final(t.Context(), p))
		if !slices.Equal(got.Correlations, expected.Correlations) || !slices.Equal(got.HoldoutCorrelations, expected.HoldoutCorrelations) {
			t.Errorf("correlations of %v and %v, want %v and %v", got.Correlations, got.HoldoutCorrelations, expected.Correlations, expected.HoldoutCorrelations)
		}
		if !slices.Equal(got.Warnings, expected.Warnings) || !slices.Equal(got.Model, expected.Model) {
			t.Errorf("the saved model or the warnings %q differ", got.Warnings)
		}
		saved := must(model.Decode(got.Model))
		for i, e := range expected.Views {
			g := got.Views[i]
			if !mat.Equal(g.Scores, e.Scores) || !mat.Equal(g.HoldoutScores, e.HoldoutScores) || !mat.Equal(g.Weights, e.Weights) {
				t.Errorf("view %d: the scores or weights differ", i)
			}
			if !mat.EqualApprox(g.Loadings, e.Loadings, tolerance) {
				t.Errorf("view %d: the loadings differ", i)
			}
			x := must(fit.Apply(saved.Views[i].Recipe, data.Dataset, data.Holdout, i))
			scores, _, err := r.engines(r.estimator).Transform(t.Context(), r.estimator, saved.State, i, x)
			if err != nil || !mat.Equal(scores, e.HoldoutScores) {
				t.Errorf("view %d: the saved model scores otherwise (%v)", i, err)
			}
		}
	})
}

// splits are two repeats of four folds, two halves, and a fold with no siblings. Only the first kind can be pooled.
func splits() []*fit.Split {
	repeated := must(resample.Splitter{Folds: 4, Shuffle: true, Repeats: 2}.Split(sampleCount))
	halves := must(resample.Splitter{Folds: 2, Shuffle: true, Repeats: 1}.Split(sampleCount))
	return fit.NewSplits(slices.Concat(repeated, halves, repeated[:1]))
}

// grid has a centred and an uncentred candidate, which share their folds.
func (s scenario) grid(r route) fit.Design {
	other := s
	other.uncentred = !s.uncentred
	return fit.Grid([]fit.Pipeline{s.pipeline(r, 0.1), s.pipeline(r, 0.8), other.pipeline(r, 0.1)}, splits())
}

func TestFolds(t *testing.T) {
	inEveryScenario(t, func(t *testing.T, r route, s scenario) {
		s.compare(t, r, s.grid(r), fit.Want{}, fit.Want{Scores: true, Correlations: true})
	})
}

func TestASolverThatAlwaysCentresKeepsTheMeansInUncentredScores(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r route) {
		centring := ridge{alwaysCenters: true}
		spec := centring.Spec()
		spec.Solves = r.estimator.Solves
		r.estimator.Spec = spec
		s := scenarios["uncentred"]
		want := fit.Want{Scores: true}
		got := outcomes(t.Context(), r.session(s.data()), s.grid(r), want)
		agree(t, got, outcomes(t.Context(), fittest.Session(centring, s.data()), s.grid(r), want), want)
	})
}

func (s scenario) compare(t *testing.T, r route, design fit.Design, wants ...fit.Want) {
	t.Helper()
	data := s.data()
	for _, want := range wants {
		agree(t, outcomes(t.Context(), r.session(data), design, want), outcomes(t.Context(), oracle(data), design, want), want)
	}
}

func (s scenario) permuters() map[string]*resample.Permuter {
	plain := resample.Exchange{Rows: sampleCount}
	flipping, demean := resample.Exchange{Rows: sampleCount, Blocks: slices.Repeat([]int{0, 1, 2}, sampleCount/3)}.Flipping()
	confounds := noise(0, sampleCount, 2)
	forAll := func(c resample.Confounds) []resample.Confounds {
		return slices.Repeat([]resample.Confounds{c}, len(s.widths))
	}
	return map[string]*resample.Permuter{
		"orders":            must(plain.Permuter(forAll(resample.Confounds{}))),
		"Theil's residuals": must(plain.Permuter(forAll(must(resample.NewConfounds(confounds))))),
		"sign flips":        must(flipping.Permuter(forAll(must(resample.NewConfounds(demean(confounds)))))),
	}
}

var withLoadings = fit.Want{Correlations: true, Loadings: true, CrossLoadings: true}

func TestPermutations(t *testing.T) {
	inEveryScenario(t, func(t *testing.T, r route, s scenario) {
		for name, permuter := range s.permuters() {
			t.Run(name, func(t *testing.T) {
				design := fit.Permutations(s.pipeline(r, 0.3), permuter, resample.Observed, 3)
				s.compare(t, r, design, fit.Want{Correlations: true}, fit.Want{Scores: true}, withLoadings)
			})
		}
	})
}

func TestResamples(t *testing.T) {
	inEveryScenario(t, func(t *testing.T, r route, s scenario) {
		sampler := resample.NewSampler(sampleCount, nil, 1)
		s.compare(t, r, fit.Bootstraps(s.pipeline(r, 0.3), sampler, 3), fit.Want{Loadings: true})
		s.compare(t, r, fit.HalfSamples(s.pipeline(r, 0.3), sampler, 3), fit.Want{Loadings: true, Weights: true})
	})
}

// The oracle starts afresh from shuffled rows, so it also checks what the runs share.
func TestARepeatedAnalysis(t *testing.T) {
	inEveryScenario(t, func(t *testing.T, r route, s scenario) {
		const permutations = 2
		data := s.data()
		design := s.grid(r)
		analysis := fit.Analysis[[]*fit.Result]{
			Parts: []fit.Part{{}},
			Run: func(ctx context.Context, single []fit.Permutation, _ []int) ([][][]*fit.Result, error) {
				move := func(view int, shuffle resample.Shuffle) matrix.Matrix {
					return shuffle.Apply(matrix.Dense(data.Train.X[view]))
				}
				return [][][]*fit.Result{{outcomes(ctx, single[0].ShuffleViews(r.session(data), move), design, fit.Want{})}}, nil
			},
		}
		permuter := s.permuters()["Theil's residuals"]
		if s.incomplete {
			permuter = s.permuters()["orders"]
		}
		got := make([][]*fit.Result, 1+permutations)
		err := r.session(data).Run(t.Context(), fit.Repeat(analysis, permuter, resample.Observed, permutations, func(run int, all [][]*fit.Result) { got[run] = all[0] }))
		if err != nil {
			t.Fatal(err)
		}
		for run := range got {
			var shuffled []*mat.Dense
			shuffles := permuter.Draw(resample.Observed + run)
			widths := lists.Map(data.Train.X, matrix.Width)
			widest := slices.Index(widths, slices.Max(widths))
			shuffles[0], shuffles[widest] = shuffles[widest], shuffles[0] // That view stays put.
			for i, shuffle := range shuffles {
				shuffled = append(shuffled, shuffle.Apply(matrix.Dense(data.Train.X[i])))
			}
			agree(t, got[run], outcomes(t.Context(), oracle(data.With(shuffled)), design, fit.Want{}), fit.Want{})
		}
	})
}

func TestAFailureStaysWithItsTrial(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r route) {
		s := scenarios["narrow"]
		data := s.data()
		sound := s.pipeline(r, 0.3)
		pipelines := []fit.Pipeline{sound.WithDimensions(5), sound, s.pipeline(r, refused), sound}
		failures := []string{"view 1 has rank 4", "", "choose another c", ""}
		design := fit.Grid(pipelines, splits()[:2])
		got := outcomes(t.Context(), r.session(data), design, fit.Want{})
		for trial, e := range outcomes(t.Context(), oracle(data), design, fit.Want{}) {
			if got[trial].Failure != e.Failure || !strings.Contains(e.Failure, failures[trial%len(pipelines)]) {
				t.Errorf("trial %d fails with %q, and the oracle's with %q", trial, got[trial].Failure, e.Failure)
			}
			if e.Failure == "" {
				agree(t, got[trial:trial+1], []*fit.Result{e}, fit.Want{})
			}
		}
		for i, failure := range failures {
			_, err := r.session(data).Final(t.Context(), pipelines[i])
			if failure != "" && (err == nil || !strings.Contains(err.Error(), failure)) {
				t.Errorf("the final fit gives %v, want %q", err, failure)
			}
		}
	})
}

func TestAConstantViewFails(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r route) {
		s := scenarios["narrow"]
		data := fittest.Data(noise(0, sampleCount, 5), mat.NewDense(sampleCount, 4, slices.Repeat([]float64{0.1}, 4*sampleCount)))
		p := s.pipeline(r, 0.3)
		for _, design := range []fit.Design{fit.Grid([]fit.Pipeline{p}, splits()), fit.Permutations(p, s.permuters()["orders"], 0, 2)} {
			expected := outcomes(t.Context(), oracle(data), design, withLoadings)
			for trial, got := range outcomes(t.Context(), r.session(data), design, withLoadings) {
				if got.Failure == "" || got.Failure != expected[trial].Failure {
					t.Errorf("trial %d fails with %q, want %q", trial, got.Failure, expected[trial].Failure)
				}
			}
		}
	})
}

// backwards computes the units one at a time, from the last to the first.
type backwards struct{ work.Inline }

func (backwards) Run(ctx context.Context, all ...work.Series) error {
	for _, series := range all {
		defer series.Release()
		for _, unit := range slices.Backward(lists.Range(series.Units)) {
			err := series.Compute(ctx, []int{unit}, func(unit int, value any) error {
				series.Take(unit, value)
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func TestATrialsBitsDoNotDependOnItsBatch(t *testing.T) {
	inEveryScenario(t, func(t *testing.T, r route, s scenario) {
		p := s.pipeline(r, 0.3)
		designs := map[string]fit.Design{"folds": s.grid(r), "resamples": fit.Bootstraps(p, resample.NewSampler(sampleCount, nil, 1), 3)}
		for name, permuter := range s.permuters() {
			designs[name] = fit.Permutations(p, permuter, resample.Observed, 3)
		}
		for name, design := range designs {
			session := r.session(s.data())
			session.Runner = backwards{}
			alone := outcomes(t.Context(), session, design, withLoadings)
			for trial, together := range outcomes(t.Context(), r.session(s.data()), design, withLoadings) {
				same := slices.EqualFunc(wanted(alone[trial], withLoadings), wanted(together, withLoadings), func(a, b *mat.Dense) bool { return mat.Equal(a, b) })
				if !same || !floats.Equal(alone[trial].Correlations, together.Correlations) {
					t.Errorf("%s: trial %d has other bits when it is fitted alone", name, trial)
				}
			}
		}
	})
}

// A null correlation just short of 1 would make an observed 1 look significant.
func TestASaturatedFitTiesWithItsPermutations(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r route) {
		s := scenario{widths: []int{sampleCount / 2, sampleCount / 2}}
		data := s.data()
		for i, x := range data.Train.X {
			factor := noise(i, sampleCount, 1) // Features that are nearly alike cost a decomposition its last digits.
			matrix.Dense(x).Apply(func(row, _ int, v float64) float64 { return v/80 + factor.At(row, 0) }, x)
		}
		design := fit.Permutations(s.pipeline(r, 0), s.permuters()["orders"], 0, 20)
		for trial, o := range outcomes(t.Context(), r.session(data), design, fit.Want{Correlations: true}) {
			if !resample.Reaches(o.Correlations[0], 1) {
				t.Errorf("permutation %d gives %v", trial, o.Correlations)
			}
		}
	})
}
