package report

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// This file shows which samples have which views.

func (p Pattern) total() int { return p.Samples + p.HeldOut }

// having counts the samples that have at least some views.
func (d Data) having(views ...int) (all Pattern) {
	for _, p := range d.Patterns {
		if !slices.Contains(lists.Pick(p.Has, views), false) {
			all.Samples += p.Samples
			all.HeldOut += p.HeldOut
		}
	}
	return all
}

func (d Data) complete() Pattern { return d.having(lists.Range(len(d.Views))...) }

func patternTable(data Data) Table {
	const most = 20
	shown := data.Patterns[:min(len(data.Patterns), most)]
	t := Table{Caption: "Which samples have which views."}
	if rarer := len(data.Patterns) - len(shown); rarer > 0 {
		t.Caption += fmt.Sprintf(" The last row also counts %s.", counted(rarer, "rarer combination"))
	}
	samples := numberColumn("Samples", shown, func(p Pattern) string { return integer(p.total()) })
	samples.Cells = append(samples.Cells, "All "+integer(data.having().total()))
	t.Columns = append(t.Columns, samples)
	for v, view := range data.Views {
		column := numberColumn(view.Name, shown, func(p Pattern) string { return yesOrNo(indicator(p.Has[v])) })
		column.Cells = append(column.Cells, integer(data.having(v).total()))
		t.Columns = append(t.Columns, column)
	}
	return t
}

// pairTable gives the number of samples behind each correlation of a model that has a fit.
func pairTable(m *model) Table {
	pairs := m.fit.Pairs
	place := func(name string) int {
		return slices.IndexFunc(m.data.Views, func(v ViewSummary) bool { return v.Name == name })
	}
	shared := func(pair results.Pair) Pattern { return m.data.having(place(pair.Views[0]), place(pair.Views[1])) }
	t := Table{Caption: "Each pair of views is correlated over the samples that have both. These are the correlations of dimension 1.", Columns: []TableColumn{
		textColumn("Views", pairs, func(pair results.Pair) string { return series(pair.Views[:]) }),
		numberColumn("Samples", pairs, func(pair results.Pair) string { return integer(shared(pair).Samples) }),
		numberColumn(estimateNames[training], pairs, func(pair results.Pair) string { return decimal(pair.Correlations[0]) }),
	}}
	if cv := m.fit.CV; cv != nil {
		t.Columns = append(t.Columns, numberColumn(estimateNames[crossValidated], pairs, func(pair results.Pair) string {
			var correlations []float64
			if found := slices.IndexFunc(cv.Pairs, func(other results.Pair) bool { return other.Views == pair.Views }); found >= 0 {
				correlations = cv.Pairs[found].Correlations
			}
			return decimal(at(correlations, 0))
		}))
	}
	if m.data.HeldOut > 0 {
		t.Columns = append(t.Columns, numberColumn("Held-out samples", pairs, func(pair results.Pair) string { return integer(shared(pair).HeldOut) }))
	}
	if views := len(m.data.Views); len(pairs) < views*(views-1)/2 {
		t.Caption += " Pairs that share fewer than three samples are left out."
	}
	return t
}

// incomplete says how the samples that lack views were used.
func (w *writer) incomplete(m *model) {
	gaps := slices.ContainsFunc(m.data.Views, func(v ViewSummary) bool { return v.Missing > 0 })
	if m.source.TakesGaps && gaps {
		w.say("The estimator takes missing values, so any that preprocessing left were not filled.")
	}
	if m.data.Patterns == nil {
		return
	}
	w.say("Of those, %s had all views. Each view was preprocessed on the samples that had it, and each pair was correlated over those that had both.", integer(m.data.complete().Samples))
	switch {
	case m.source.TakesGaps:
		w.say("Each sample entered the fit with the views that it had.")
	case m.fit != nil && m.fit.Complete > 0:
		w.say("The model was trained on the complete samples, and scored the others.")
	default:
		w.say("For the fit, a sample was put at the mean of each view that it lacked, and the view was rescaled to keep its covariance.")
	}
	if m.tests != nil {
		w.say("Samples were permuted only among those that lacked the same views.")
	}
}
