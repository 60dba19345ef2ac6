package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// outliers names the samples that a normal distribution would all but never give. Only those that the model was fitted to can sway it.
func outliers(m *model) (items []item) {
	const far = 6
	for _, fitted := range []bool{true, false} {
		all := slices.DeleteFunc(m.extremes(), func(e extreme) bool { return math.Abs(e.z) < far || m.fittedTo(e.row) != fitted })
		if len(all) == 0 {
			continue
		}
		effect := ", and may sway the model."
		if !fitted {
			effect = ". The model was not fitted to it, but it may distort the results on such samples."
		}
		e := all[0]
		text := fmt.Sprintf("%s lies %.1f standard deviations from the mean of the view %s in dimension %d%s",
			m.data.nameOf(e.row), math.Abs(e.z), quoted(m.fit.Views[e.view].Name), e.d+1, effect)
		if len(all) > 1 {
			text += fmt.Sprintf(" Also beyond %d: %s.", far, suggest.List(lists.Map(all[1:], func(e extreme) string { return m.data.nameOf(e.row) }), len(all)))
		}
		items = append(items, item{Lead: "Outlier", Text: text})
	}
	return items
}

// fittedTo is false for a held-out row, and for one that lacks a view if the estimator took only complete ones.
func (m *model) fittedTo(row int) bool {
	if row >= m.data.Samples {
		return false
	}
	return m.fit.Complete == 0 || !slices.ContainsFunc(m.fit.Views, func(v results.FitView) bool { return !finite(v.Scores.At(row, 0)) })
}
