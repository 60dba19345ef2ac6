package report

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// leadOf gives a model's result in two plain sentences: whether there is anything, and then how much.
func leadOf(m *model) string {
	if m.oneView() {
		return predictionVerdict(m) + " " + accuracyInBrief(m)
	}
	if m.outcome() == "" {
		return linkVerdict(m) + " " + strengthInBrief(m)
	}
	return linkVerdict(m) + " " + predictionInBrief(m)
}

func linkVerdict(m *model) string {
	views := theViews(lists.Map(m.data.Views, func(v ViewSummary) string { return v.Name }))
	t, where := m.linkTest()
	if t == nil {
		return fmt.Sprintf("No test here says whether %s are linked by more than chance.", views)
	}
	if t.WithinBlocks {
		where += " within blocks"
	}
	p := pValue(t.PValues[0])
	switch count := t.SignificantDimensions(); {
	case count > 0:
		return fmt.Sprintf("%s are linked%s by more than chance, in %s (%s).", capitalised(linkedViews(m, t, views)), where, counted(count, "dimension"), largestP(*t))
	case resample.PValue(0, t.Permutations) > level:
		return fmt.Sprintf("The test has too few permutations to say whether %s are linked%s (p = %s).", views, where, p)
	case t.Unshared != "":
		return fmt.Sprintf("The test stops at a factor that %s do not share (p = %s), so it cannot judge the later ones.", views, p)
	case t.Overall != nil && t.Overall.PValue <= level:
		return fmt.Sprintf("An overall test finds %s linked%s (p = %s), but this model does not show how (p = %s).", views, where, pValue(t.Overall.PValue), p)
	}
	return fmt.Sprintf("This model shows no link between %s%s beyond what chance gives (p = %s).", views, where, p)
}

// linkedViews names only those that the test shows to take part in dimension 1.
func linkedViews(m *model, t *test, all string) string {
	views := t.ByView
	if len(views) > 2 {
		views = slices.DeleteFunc(slices.Clone(views), func(v results.TestedView) bool { return v.PValues[0] > level })
	}
	if len(views) >= 2 {
		return theViews(lists.Map(views, func(v results.TestedView) string { return v.Name }))
	}
	if len(m.data.Views) > 2 {
		return "at least two of " + all
	}
	return all
}

func strengthInBrief(m *model) string {
	t, where := m.linkTest()
	switch {
	case m.factored():
		shared := slices.DeleteFunc(lists.Range(m.dimensions()), func(d int) bool { return len(m.fit.ViewsOf(d)) < 2 })
		return fmt.Sprintf("In the training samples, two or more views share %d of the model's %s.", len(shared), counted(m.dimensions(), "factor"))
	case where != "" && m.linked():
		return fmt.Sprintf("There, the correlation in dimension 1 is %s.", decimal(t.Correlations[0]))
	case t != nil && !m.linked():
		return fmt.Sprintf("The %s, and should not be read as a finding.", strength(m, 0))
	}
	return fmt.Sprintf("In dimension 1, the %s.", strength(m, 0))
}

func predictionVerdict(m *model) string {
	t, where := m.outcomeTest()
	switch {
	case t == nil:
		return fmt.Sprintf("No test here says whether the model predicts %s better than chance.", m.outcome())
	case t.PValue > level:
		return fmt.Sprintf("The model is not shown to predict %s%s better than chance (p = %s).", m.outcome(), where, pValue(t.PValue))
	}
	return fmt.Sprintf("The model predicts %s%s better than chance (p = %s).", m.outcome(), where, pValue(t.PValue))
}

// accuracyInBrief quotes the least optimistic accuracy on the model's own data set, if it has one.
func accuracyInBrief(m *model) string {
	a := m.fairestAccuracy()
	if a == nil {
		return "It has no test predictions to show."
	}
	return fmt.Sprintf("%s, it has %s.", a.where, a.Words())
}

// predictionInBrief is the verdict and the accuracy in one sentence.
func predictionInBrief(m *model) string {
	a := m.fairestAccuracy()
	t, where := m.outcomeTest()
	switch {
	case a == nil || t != nil && (t.PValue > level || where != ""):
		return predictionVerdict(m)
	case t == nil:
		return fmt.Sprintf("%s, the predictions of %s have %s, which no test here compares with chance.", a.where, m.outcome(), a.Words())
	}
	return fmt.Sprintf("%s, the model predicts %s with %s, which is better than chance (p = %s).", a.where, m.outcome(), a.Words(), pValue(t.PValue))
}
