package readout

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// predicted has predictions of labels, of a number and of survival. The last row's truth is unknown.
func predicted(rows int) map[string]Predictions {
	scores, labels := draw(0, rows, 2)
	noisy, _ := draw(1, rows, 1)
	times := mat.Col(nil, 0, noisy)
	events := lists.Map(lists.Range(rows), func(row int) int { return min(row%3, 1) })
	all := map[string]Predictions{}
	for name, target := range map[string]*Target{
		"labels": labels, "number": {Values: slices.Clone(times)}, "survival": {Survival: &Survival{}, Values: times, Events: events},
	} {
		all[name] = Learn([]*mat.Dense{scores}, target).Test([]*mat.Dense{scores}, target)
		target.Values[rows-1] = math.NaN()
	}
	return all
}

func TestIntervalsAreThePercentilesOfResampledMetrics(t *testing.T) {
	const known = 40
	inFours := lists.Map(lists.Range(known+1), func(row int) int { return row / 4 })
	for name, p := range predicted(known + 1) {
		for _, blocks := range [][]int{nil, inFours} {
			sampler := resample.NewSampler(known, nil, 0)
			if blocks != nil {
				sampler = resample.NewSampler(known, blocks[:known], 0)
			}
			values := map[string][]float64{}
			for index := range 1000 {
				rows := sampler.Bootstrap(index)
				drawn := Predictions{Truth: p.Truth.Take(rows), Values: numeric.Rows(p.Values, rows)}
				if !p.Truth.Labelled() {
					drawn.Baselines = lists.Pick(p.Baselines, rows)
				}
				for metric, value := range drawn.Metrics() {
					values[metric] = append(values[metric], value)
				}
			}
			got := p.Intervals(blocks)
			require.Len(t, got, len(MetricsOf(p.Truth)), name)
			for metric, v := range values {
				// Of 1,000 sorted values, the 2.5% point lies at 24.975.
				slices.Sort(v)
				assert.InDelta(t, 0.025*v[24]+0.975*v[25], got[metric][0], 1e-12, metric)
				assert.InDelta(t, 0.025*v[975]+0.975*v[974], got[metric][1], 1e-12, metric)
			}
		}
	}
}

func TestTooFewBlocksGiveNoIntervals(t *testing.T) {
	fiveBlocks := lists.Map(lists.Range(30), func(row int) int { return row % 5 })
	assert.Nil(t, predicted(30)["labels"].Intervals(fiveBlocks))
}
