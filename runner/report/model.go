package report

import (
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
	search      *results.Search
	fit         *results.Fit
	tests       []test
	bootstrap   *results.Bootstrap
	evaluations []evaluation
}

type evaluation struct {
	step string
	*results.Evaluation
}

type test struct {
	step string
	*results.Permtest
}

func modelsOf(study Study) []*model {
	var models []*model
	byStep, data := map[string]*model{}, map[string]Data{}
	for _, d := range study.Data {
		data[d.Name] = d
	}
	join := func(step Step, estimator string) *model {
		m := byStep[step.Inputs[0]]
		if m == nil {
			m = &model{estimator: estimator, data: data[step.Data]}
			models = append(models, m)
		}
		m.steps, byStep[step.Name] = append(m.steps, step), m
		return m
	}
	for _, step := range study.Steps {
		switch result := step.Result.(type) {
		case *results.Search:
			m := join(step, result.Estimator)
			m.search, m.fit = result, result.Fit
		case *results.Fit:
			if m := join(step, result.Estimator); m.fit == nil || result.CV != nil {
				m.fit = result
			}
		case *results.Permtest:
			byStep[step.Inputs[0]].tests = append(byStep[step.Inputs[0]].tests, test{step.Name, result})
		case *results.Evaluation:
			byStep[step.Inputs[0]].evaluations = append(byStep[step.Inputs[0]].evaluations, evaluation{step.Name, result})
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

func (m *model) title() string {
	names := lists.Map(m.steps, func(s Step) string { return s.Name })
	return m.estimator + " on " + m.data.Name + " (" + strings.Join(names, ", ") + ")"
}

// header says which test a column comes from, if there are several.
func (m *model) header(text string, t test) string {
	if len(m.tests) > 1 {
		return text + " (" + t.step + ")"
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

var estimateNames = []string{"Training (optimistic)", "Cross-validated", "Nested cross-validation", "Held-out"}

// estimates come in the order of their kinds.
func (m *model) estimates() (all []estimate) {
	const tuned = "The same rows chose the settings, which flatters cross-validated values too."
	if m.fit != nil {
		all = append(all, estimate{training, m.fit.Correlations, "Training values come from the rows that the model was fitted to."})
	}
	cv := estimate{kind: crossValidated}
	if m.search != nil {
		if cv.values = m.search.Rows[m.search.Best].Correlations; len(m.search.Rows) > 1 {
			cv.caveat = tuned
		}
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

func (m *model) dimensions() int { return len(m.estimates()[0].values) }
