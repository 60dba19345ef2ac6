package report

import (
	"strings"

	"github.com/ccaflow/ccaflow/runner/results"
)

// model gathers the steps about one estimator with one choice of settings:
// a search, the fits of its winner, and the tests of either.
type model struct {
	steps                     []string
	estimator, citation, data string
	// A model has a search, a fit or both.
	search *results.Search
	fit    *results.Fit
	tests  []test
}

type test struct {
	step string
	*results.Permtest
}

func modelsOf(steps []Step) []*model {
	var models []*model
	byStep := map[string]*model{}
	join := func(step Step, estimator string) *model {
		m := byStep[step.Input]
		if m == nil {
			m = &model{estimator: estimator, citation: step.Citation, data: step.Data}
			models = append(models, m)
		}
		m.steps, byStep[step.Name] = append(m.steps, step.Name), m
		return m
	}
	for _, step := range steps {
		switch result := step.Result.(type) {
		case *results.Search:
			m := join(step, result.Estimator)
			m.search, m.fit = result, result.Fit
		case *results.Fit:
			join(step, result.Estimator).fit = result
		case *results.Permtest:
			if m := byStep[step.Input]; m != nil {
				m.tests = append(m.tests, test{step.Name, result})
			}
		}
	}
	return models
}

// name is that of the model's last step.
func (m *model) name() string { return m.steps[len(m.steps)-1] }

func (m *model) title() string {
	return m.estimator + " on " + m.data + " (" + strings.Join(m.steps, ", ") + ")"
}

// header says which test a column comes from, if there are several.
func (m *model) header(text string, t test) string {
	if len(m.tests) > 1 {
		return text + " (" + t.step + ")"
	}
	return text
}
