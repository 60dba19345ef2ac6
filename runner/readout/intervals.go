package readout

import (
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// Intervals have the lower and upper end for each metric that has any.
type Intervals map[string][2]float64

const (
	// IntervalResamples is the number of resamples behind [Intervals].
	IntervalResamples = 1000
	// intervalTail is the share of those beyond each end.
	intervalTail = 0.025
)

// Intervals are the 95% percentile intervals of the metrics, over resamples of the rows that they measure (Efron, 1979).
// The predictions stay as they are. Rows with the same code in blocks, which may be nil, are drawn together.
// The seed is fixed, so the same rows get the same intervals from a holdout and from a saved model. With too few rows or blocks there are none.
func (p Predictions) Intervals(blocks []int) Intervals {
	const fewestUnits, seed = 6, 0
	rows := p.measured()
	if len(rows) == 0 {
		return nil
	}
	if blocks != nil {
		blocks = lists.Pick(blocks, rows)
	}
	sampler := resample.NewSampler(len(rows), blocks, seed)
	if sampler.Units() < fewestUnits {
		return nil
	}
	// A resample only repeats rows, so they need no sorting again.
	rankings := p.rankings(rows)
	times := make([]int, len(p.Truth.Values))
	values := map[string][]float64{}
	for index := range IntervalResamples {
		drawn := lists.Pick(rows, sampler.Bootstrap(index))
		clear(times)
		for _, row := range drawn {
			times[row]++
		}
		ranked := lists.Map(rankings, func(ranking []int) []int { return repeated(ranking, times, len(drawn)) })
		for name, value := range p.metricsOver(drawn, ranked) {
			values[name] = append(values[name], value)
		}
	}
	intervals := Intervals{}
	for name, resampled := range values {
		// Without a single wrong prediction all resamples agree, which is no proof of certainty.
		if lower, upper := resample.Interval(resampled, intervalTail); lower < upper {
			intervals[name] = [2]float64{lower, upper}
		}
	}
	return intervals
}

// repeated lists each row so many times, which add up to total.
func repeated(rows, times []int, total int) []int {
	all := make([]int, 0, total)
	for _, row := range rows {
		for range times[row] {
			all = append(all, row)
		}
	}
	return all
}
