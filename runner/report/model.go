package report

import (
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// model gathers the steps about one estimator with one choice of settings:
// a search, the fits of its winner, and the tests and bootstraps of either.
type model struct {
	// steps are the search and the fits.
	steps     []Step
	estimator string
	data      Data
	// A model has a search, a fit or both.
	search *results.Search
	fit    *results.Fit
	// source is the step that the fit comes from.
	source      Step
	tests       []test
	bootstrap   *results.Bootstrap
	evaluations []evaluation
	// stepFindings are those of the steps that take the model.
	stepFindings []string

	// These are nil without a fit, and are set by [model.examine].
	views   []*viewFeatures
	leaders []leader
	links   []link
}

type evaluation struct {
	step   string
	cohort Data
	*results.Evaluation
}

type test struct {
	step string
	*results.Permtest
}

func modelsOf(study Study) []*model {
	var models []*model
	byStep := map[string]*model{}
	join := func(step Step, estimator string) *model {
		m := byStep[step.Inputs[0]]
		if m == nil {
			m = &model{estimator: estimator, data: study.data(step.Data)}
			models = append(models, m)
		}
		m.steps, byStep[step.Name] = append(m.steps, step), m
		return m
	}
	for _, step := range study.Steps {
		if m := byStep[step.Inputs[0]]; m != nil && step.Finding != nil {
			m.stepFindings = append(m.stepFindings, step.Finding(step)...)
		}
		switch result := step.Result.(type) {
		case *results.Search:
			m := join(step, result.Estimator)
			m.search = result
			m.fit = result.Fit
			m.source = step
		case *results.Fit:
			m := join(step, result.Estimator)
			if m.fit == nil || result.CV != nil {
				m.fit = result
				m.source = step
			}
		case *results.Permtest:
			byStep[step.Inputs[0]].tests = append(byStep[step.Inputs[0]].tests, test{step.Name, result})
		case *results.Evaluation:
			byStep[step.Inputs[0]].evaluations = append(byStep[step.Inputs[0]].evaluations, evaluation{step.Name, study.data(result.Data), result})
		case *results.Bootstrap:
			if m := byStep[step.Inputs[0]]; m.bootstrap == nil || result.Resamples > m.bootstrap.Resamples {
				m.bootstrap = result
			}
		}
	}
	return models
}

// name is that of the model's last step.
func (m *model) name() string { return m.steps[len(m.steps)-1].Name }

// has reports whether a step is the model's search or one of its fits.
func (m *model) has(step string) bool {
	return slices.ContainsFunc(m.steps, func(s Step) bool { return s.Name == step })
}

func (m *model) oneView() bool { return len(m.data.Views) == 1 }

func (m *model) title() string {
	names := lists.Map(m.steps, func(s Step) string { return s.Name })
	return m.estimator + " on " + m.data.Name + " (" + strings.Join(names, ", ") + ")"
}

// header says which test a column comes from, if there are several.
func (m *model) header(text string, t test) string {
	if len(m.tests) > 1 {
		return text + " in " + quoted(t.step)
	}
	return text
}

// estimate is one way of measuring a model's correlations.
type estimate struct {
	kind   int
	values []float64
	// caveat says why they are too large, if they are.
	caveat string
}

// The kinds of estimate, from the most optimistic to the least.
const (
	training = iota
	crossValidated
	nested
	heldOut
)

var estimateNames = []string{"Training", "Cross-validated", "Nested", "Held-out"}

// estimates come in the order of their kinds.
func (m *model) estimates() (all []estimate) {
	const flattered = "The same rows chose the settings, which flatters cross-validated values."
	if m.fit != nil {
		all = append(all, estimate{training, m.fit.Correlations, "Training values are optimistic."})
	}
	cv := estimate{kind: crossValidated}
	if m.search != nil {
		cv.values = m.search.Rows[m.search.Best].Correlations
	}
	if m.tuned() {
		cv.caveat = flattered
	}
	if m.fit != nil && m.fit.CV != nil {
		cv.values = m.fit.CV.Correlations
	}
	if cv.values != nil {
		all = append(all, cv)
	}
	if m.search != nil && m.search.Nested != nil {
		all = append(all, estimate{kind: nested, values: m.search.Nested.Correlations()})
	}
	if m.fit != nil && m.fit.HoldoutCorrelations != nil {
		all = append(all, estimate{kind: heldOut, values: m.fit.HoldoutCorrelations})
	}
	return all
}

// tuned reports whether a search had a choice to make.
func (m *model) tuned() bool { return m.search != nil && len(m.search.Rows) > 1 }

func (m *model) dimensions() int { return len(m.estimates()[0].values) }

// fairest is the least optimistic estimate that the model has.
func (m *model) fairest() estimate {
	all := m.estimates()
	return all[len(all)-1]
}

// mainTest is the first on test rows, or else the first. It is nil without any test of the dimensions.
func (m *model) mainTest() *test {
	if m.tests == nil || m.oneView() {
		return nil
	}
	return &m.tests[max(0, slices.IndexFunc(m.tests, func(t test) bool { return t.Statistics != nil }))]
}

// linkTest is the main test or else, with words that say so, the first on another data set.
func (m *model) linkTest() (_ *test, where string) {
	if t := m.mainTest(); t != nil {
		return t, ""
	}
	for _, e := range m.evaluations {
		if e.Test.PValues != nil {
			return &test{e.step, e.Test}, " in the data set " + quoted(e.Data)
		}
	}
	return nil, ""
}

// outcomeTest is as [model.linkTest], for the prediction.
func (m *model) outcomeTest() (_ *results.OutcomeTest, where string) {
	for _, t := range m.tests {
		if t.Outcome != nil {
			return t.Outcome, ""
		}
	}
	for _, e := range m.evaluations {
		if e.Test.Outcome != nil {
			return e.Test.Outcome, " in the data set " + quoted(e.Data)
		}
	}
	return nil, ""
}

// linked reports whether a dimension is significant.
func (m *model) linked() bool {
	t, _ := m.linkTest()
	return t != nil && t.SignificantDimensions() > 0
}

// supported reports whether a dimension or the prediction is significant.
func (m *model) supported() bool {
	t, _ := m.outcomeTest()
	return m.linked() || t != nil && t.PValue <= level
}

// curved reports whether the scores are not linear in the features, so that measures of straight lines would miss the link.
func (m *model) curved() bool { return m.fit != nil && !m.fit.Linear() }

// featured counts the dimensions that the findings describe: the significant ones or, without a test, the first few.
// A factor model's are all that belong to any view, since one of a single view stops the test, and must not hide those behind it.
func (m *model) featured() int {
	if m.factored() {
		count := min(m.dimensions(), mostDimensions)
		for count > 0 && len(m.fit.ViewsOf(count-1)) == 0 {
			count--
		}
		return count
	}
	if t, _ := m.linkTest(); t != nil {
		return t.SignificantDimensions()
	}
	if t, _ := m.outcomeTest(); m.oneView() && t != nil && t.PValue > level {
		return 0
	}
	return min(m.dimensions(), 3)
}
