package infer

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// tail is the share of resamples beyond each end of an interval.
const tail = 0.025

// resampled is one refit, with its dimensions matched to the observed ones. It stacks all views' features.
type resampled struct {
	Loadings []float64
	// Selected lists the non-zero weights, as indices into a table like the loadings.
	Selected []int
	Failure  string
}

// Bootstrap repeats the pipeline on resampled rows, and gives each loading's percentile interval (Efron, 1979).
// For a sparse model it also gives the share of half-samples that select each feature (Meinshausen and Bühlmann, 2010).
func Bootstrap(ctx context.Context, m Model, sampler resample.Sampler, count int) (*results.Bootstrap, error) {
	observed := stack(lists.Map(m.Fit.Views, func(v results.FitView) *mat.Dense { return v.Loadings }))
	p, k := observed.Dims()
	tails := make([]resample.Tails, p*k)
	for i := range tails {
		tails[i] = resample.NewTails(tail, count)
	}
	failures := make([]string, count)
	experiments := []fit.Experiment{fit.Measure(fit.Bootstraps(m.Pipeline, sampler, count), matchedLoadings(observed), func(b int, refit resampled) {
		failures[b] = refit.Failure
		for i, loading := range refit.Loadings {
			tails[i].Add(loading)
		}
	})}
	var halfFailures []string
	timesSelected := make([]float64, p*k)
	if m.Fit.Sparse {
		halfFailures = make([]string, count)
		experiments = append(experiments, fit.Measure(fit.HalfSamples(m.Pipeline, sampler, count), matchedSelections(observed), func(b int, refit resampled) {
			halfFailures[b] = refit.Failure
			for _, i := range refit.Selected {
				timesSelected[i]++
			}
		}))
	}
	if err := m.Session.Run(ctx, experiments...); err != nil {
		return nil, err
	}
	if succeeded(failures) == 0 {
		return nil, fmt.Errorf("no resample could be fitted: %s", failures[0])
	}

	lower := mat.NewDense(p, k, nil)
	upper := mat.NewDense(p, k, nil)
	for i := range tails {
		lower.RawMatrix().Data[i], upper.RawMatrix().Data[i] = tails[i].Interval()
	}
	halves := float64(succeeded(halfFailures))
	frequency := mat.NewDense(p, k, lists.Map(timesSelected, func(times float64) float64 { return times / halves }))
	result := &results.Bootstrap{
		Resamples: count, Level: 1 - 2*tail,
		Warnings: slices.Concat(leftOut("resample", failures), leftOut("half-sample", halfFailures)),
	}
	for i, view := range m.Fit.Views {
		part := results.BootstrapView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings,
			Lower: unstack(lower, m.Fit, i), Upper: unstack(upper, m.Fit, i),
		}
		// Weights on principal components select no features.
		if halves > 0 && !m.Pipeline.Recipes[i].Projects() {
			part.Frequency = unstack(frequency, m.Fit, i)
		}
		result.Views = append(result.Views, part)
	}
	return result, nil
}

func leftOut(what string, failures []string) []string {
	var tally fit.Tally
	for i, failure := range failures {
		tally.Add(func() string { return fmt.Sprint(what, " ", i+1) }, failure, nil)
	}
	return tally.Warnings(what+"s", "and are left out")
}

func succeeded(failures []string) int {
	return len(slices.DeleteFunc(slices.Clone(failures), func(failure string) bool { return failure != "" }))
}

// matchedLoadings orders and signs a refit's dimensions like the observed ones.
func matchedLoadings(observed *mat.Dense) fit.Statistic[resampled] {
	return fit.Statistic[resampled]{Name: "matched loadings", Want: fit.Want{Loadings: true}, Of: func(outcome *fit.Outcome) (resampled, error) {
		if outcome.Failure != "" {
			return resampled{Failure: outcome.Failure}, nil
		}
		loadings := stack(outcome.Loadings)
		return resampled{Loadings: numeric.Mul(loadings, resample.Match(observed, loadings)).RawMatrix().Data}, nil
	}}
}

// matchedSelections finds the features that a refit chooses, in dimensions that are ordered like the observed ones.
func matchedSelections(observed *mat.Dense) fit.Statistic[resampled] {
	want := fit.Want{Loadings: true, Weights: true, Details: true}
	return fit.Statistic[resampled]{Name: "matched selections", Want: want, Of: func(outcome *fit.Outcome) (refit resampled, _ error) {
		if outcome.Failure != "" {
			return resampled{Failure: outcome.Failure}, nil
		}
		matching := resample.Match(observed, stack(outcome.Loadings))
		first := 0
		for i, view := range outcome.Views {
			p, k := outcome.Loadings[i].Dims()
			weights := numeric.Mul(results.Chosen(outcome.Weights[i], outcome.Details[i].Directions), matching)
			for input, feature := range view.Recipe.Origins(p) {
				for d, weight := range weights.RawRowView(input) {
					if weight != 0 {
						refit.Selected = append(refit.Selected, (first+feature)*k+d)
					}
				}
			}
			first += p
		}
		return refit, nil
	}}
}
