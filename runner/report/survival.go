package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report/chart"
)

// survivalFigure has a Kaplan-Meier curve for each half of the rows, by their risk. Rows of equal risk stay together.
func survivalFigure(name string, a accuracy) *Figure {
	known := a.Truth.Known()
	riskOf := func(row int) float64 { return a.Values.At(row, 0) }
	median := stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(lists.Map(known, riskOf))), nil)
	lower := slices.DeleteFunc(slices.Clone(known), func(row int) bool { return riskOf(row) > median })
	higher := slices.DeleteFunc(known, func(row int) bool { return riskOf(row) <= median })
	if len(higher) == 0 && slices.ContainsFunc(lower, func(row int) bool { return riskOf(row) < median }) {
		higher = slices.DeleteFunc(slices.Clone(lower), func(row int) bool { return riskOf(row) < median })
		lower = slices.DeleteFunc(lower, func(row int) bool { return riskOf(row) == median })
	}
	lines := chart.Lines{XLabel: a.Truth.Survival.Time, YLabel: "Share without the event", Cover: []float64{0, 1}, Fractions: true}
	if len(higher) == 0 {
		lines.Curves = []chart.Curve{kaplanMeier("all", a.Truth.Take(lower))}
		return &Figure{Name: name, Chart: lines, Caption: "The Kaplan-Meier curve of all these samples, since they have the same predicted risk."}
	}
	lines.Curves = []chart.Curve{kaplanMeier("lower risk", a.Truth.Take(lower)), kaplanMeier("higher risk", a.Truth.Take(higher))}
	return &Figure{Name: name, Chart: lines, Caption: "Kaplan-Meier curves of these samples, split at the median of their predicted risk."}
}

// kaplanMeier draws steps from time 0 to the group's last.
func kaplanMeier(name string, group *readout.Target) chart.Curve {
	const mostSteps = 300
	times, shares := group.KaplanMeier()
	if len(times) > mostSteps {
		drawn := evenlySpaced(len(times), mostSteps)
		times = lists.Pick(times, drawn)
		shares = lists.Pick(shares, drawn)
	}
	curve := chart.Curve{Name: fmt.Sprintf("%s: %s in %s", name, counted(group.EventCount(), "event"), integer(len(group.Values))), X: []float64{0}, Y: []float64{1}}
	share := 1.0
	for i, time := range times {
		curve.X = append(curve.X, time, time)
		curve.Y = append(curve.Y, share, shares[i])
		share = shares[i]
	}
	curve.X = append(curve.X, slices.Max(group.Values))
	curve.Y = append(curve.Y, share)
	return curve
}

// survival says how it became a number to predict, and how the predictions were judged.
func (w *writer) survival(s *readout.Survival) {
	w.say("Survival was the time in %s, which ended in an event where %s was %s and was otherwise censored.", s.Time, s.Event, s.EventValue)
	w.say("The model learnt from the training samples' martingale residuals under their Nelson-Aalen cumulative hazard%s, and a sample's predicted residual was its risk.", w.cite(therneau))
	w.say("Risks were judged by Harrell's concordance%s.", w.cite(harrell))
}

const (
	therneau = "Therneau, T. M., Grambsch, P. M. and Fleming, T. R. (1990). Martingale-based residuals for survival models. Biometrika, 77, 147-160."
	harrell  = "Harrell, F. E., Califf, R. M., Pryor, D. B., Lee, K. L. and Rosati, R. A. (1982). Evaluating the yield of medical tests. JAMA, 247, 2543-2546."
)
