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
	// Weights is nil unless they were asked for.
	Loadings, Weights []float64
	// Selected lists the non-zero weights, as indices into a table like the loadings.
	Selected []int
	Failure  string
}

// Bootstrap repeats the pipeline on resampled rows, and gives the percentile interval of each loading and weight (Efron, 1979), and each weight's ratio.
// For a sparse model it also gives the share of half-samples that select each feature (Meinshausen and Bühlmann, 2010).
func Bootstrap(ctx context.Context, m Model, sampler resample.Sampler, count int) (*results.Bootstrap, error) {
	observed := stack(lists.Map(m.Fit.Views, func(v results.FitView) *mat.Dense { return v.Loadings }))
	p, k := observed.Dims()
	loadings := newIntervals(p*k, count)
	var weights intervals
	if slices.ContainsFunc(m.Fit.Views, hasFeatureWeights) {
		weights = newIntervals(p*k, count)
	}
	ratios := newRatios(m.Fit)
	failures := make([]string, count)
	experiments := []fit.Experiment{fit.Measure(fit.Bootstraps(m.Pipeline, sampler, count), matchedLoadings{observed, weights != nil}, func(b int, refit resampled) {
		failures[b] = refit.Failure
		loadings.add(refit.Loadings)
		weights.add(refit.Weights)
		ratios.add(refit.Weights)
	})}
	splits := newSplitHalf(m.Fit, min(count, mostSplits))
	experiments = append(experiments, splits.experiment(m.Pipeline, sampler, observed))
	var halfFailures []string
	timesSelected := make([]float64, p*k)
	if m.Fit.Sparse {
		halfFailures = make([]string, count)
		experiments = append(experiments, fit.Measure(fit.HalfSamples(m.Pipeline, sampler, count), matchedSelections{observed}, func(b int, refit resampled) {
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

	lower, upper := loadings.ends(k)
	weightsLower, weightsUpper := weights.ends(k)
	ratioTable := ratios.table()
	halves := float64(succeeded(halfFailures))
	frequency := mat.NewDense(p, k, lists.Map(timesSelected, func(times float64) float64 { return times / halves }))
	result := &results.Bootstrap{
		Resamples: count, Level: 1 - 2*tail,
		Warnings: slices.Concat(leftOut("resample", failures), leftOut("half-sample", halfFailures), leftOut("split", splits.failures)),
	}
	for i, view := range m.Fit.Views {
		part := results.BootstrapView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings,
			Lower: unstack(lower, m.Fit, i), Upper: unstack(upper, m.Fit, i), SplitHalf: splits.medians(i),
		}
		if hasFeatureWeights(view) {
			part.WeightsLower = unstack(weightsLower, m.Fit, i)
			part.WeightsUpper = unstack(weightsUpper, m.Fit, i)
			part.Ratios = unstack(ratioTable, m.Fit, i)
		}
		// Weights on principal components select no features.
		if halves > 0 && !m.Pipeline.Recipes[i].Projects() {
			part.Frequency = unstack(frequency, m.Fit, i)
		}
		result.Views = append(result.Views, part)
	}
	return result, nil
}

func hasFeatureWeights(view results.FitView) bool {
	_, weights := view.FeatureWeights()
	return weights != nil
}

// intervals follows each entry of a table over the resamples.
type intervals []resample.Tails

func newIntervals(entries, resamples int) intervals {
	all := make(intervals, entries)
	for i := range all {
		all[i] = resample.NewTails(tail, resamples)
	}
	return all
}

func (all intervals) add(table []float64) {
	for i, v := range table {
		all[i].Add(v)
	}
}

// ends returns tables of k columns, or nil if there are no entries.
func (all intervals) ends(k int) (lower, upper *mat.Dense) {
	if all == nil {
		return nil, nil
	}
	lower = mat.NewDense(len(all)/k, k, nil)
	upper = mat.NewDense(len(all)/k, k, nil)
	for i := range all {
		lower.RawMatrix().Data[i], upper.RawMatrix().Data[i] = all[i].Interval()
	}
	return lower, upper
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

// matchedLoadings is the [fit.Statistic] that orders and signs a refit's dimensions like the observed ones.
type matchedLoadings struct {
	// observed follows from the pipeline and the rows.
	observed    *mat.Dense `digest:"-"`
	withWeights bool
}

func (m matchedLoadings) Want() fit.Want { return fit.Want{Loadings: true, Weights: m.withWeights} }

func (m matchedLoadings) Of(fitted *fit.Result) (resampled, error) {
	if fitted.Failure != "" {
		return resampled{Failure: fitted.Failure}, nil
	}
	if m.withWeights && fitted.Weights[0] == nil {
		return resampled{Failure: "the refit has no weights"}, nil
	}
	loadings := stack(fitted.Loadings)
	matching := resample.Match(m.observed, loadings)
	refit := resampled{Loadings: numeric.Mul(loadings, matching).RawMatrix().Data}
	if m.withWeights {
		refit.Weights = numeric.Mul(ownWeights(fitted), matching).RawMatrix().Data
	}
	return refit, nil
}

// ownWeights stacks the weights on the user's features, which unlike a recipe's
// columns are the same in every resample. A view without such weights gets zeros.
func ownWeights(fitted *fit.Result) *mat.Dense {
	parts := make([]*mat.Dense, len(fitted.Views))
	for i, view := range fitted.Views {
		p, k := fitted.Loadings[i].Dims()
		parts[i] = view.Recipe.OwnWeights(fitted.Weights[i], p)
		if parts[i] == nil {
			parts[i] = mat.NewDense(p, k, nil)
		}
	}
	return stack(parts)
}

// matchedSelections is the [fit.Statistic] of the features that a refit chooses, in dimensions that are ordered like the observed ones.
type matchedSelections struct {
	// observed follows from the pipeline and the rows.
	observed *mat.Dense `digest:"-"`
}

func (matchedSelections) Want() fit.Want {
	return fit.Want{Loadings: true, Weights: true, Details: true}
}

func (m matchedSelections) Of(fitted *fit.Result) (refit resampled, _ error) {
	if fitted.Failure != "" {
		return resampled{Failure: fitted.Failure}, nil
	}
	matching := resample.Match(m.observed, stack(fitted.Loadings))
	first := 0
	for i, view := range fitted.Views {
		p, k := fitted.Loadings[i].Dims()
		weights := numeric.Mul(results.Chosen(fitted.Weights[i], fitted.Details[i].Directions), matching)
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
}
