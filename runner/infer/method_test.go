package infer

import (
	"testing"

	"github.com/ccaflow/ccaflow/runner/tune"
)

func TestChooseTakesTheFirstRuleThatApplies(t *testing.T) {
	for _, c := range []struct {
		asked     string
		situation Situation
		want      string
	}{
		{Simple, Situation{Holdout: true}, Simple},
		{Auto, Situation{Holdout: true, Tuned: true}, HeldOut},
		{Auto, Situation{Holdout: true, Tuned: true, OwnTable: true}, CrossValidated},
		{Auto, Situation{Dimensions: 2}, CrossValidated},
		{Auto, Situation{Dimensions: 2, Linear: true, OwnTable: true}, CrossValidated},
		{Auto, Situation{Dimensions: 2, Linear: true}, Auto},
		{Auto, Situation{Dimensions: 1, OwnTable: true}, Auto},
	} {
		got, _ := Choose(c.asked, c.situation)
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestPilotCrossValidatesAModelThatSaturates(t *testing.T) {
	for name, c := range map[string]struct {
		width    int
		search   *tune.Plan
		want     string
		warnings []string
	}{
		"narrow":             {3, &tune.Plan{}, Stepwise, nil},
		"wide":               {14, &tune.Plan{}, CrossValidated, nil},
		"wide without folds": {14, nil, Stepwise, []string{"fits even shuffled rows almost perfectly"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(1, 30, 3, c.width, c.width)
			s.params = nil
			test, err := s.newTest(options{method: Auto, search: c.search})
			check(t, err)
			warnings, err := test.Pilot(t.Context(), s.model(t))
			check(t, err)
			if test.Method != c.want {
				t.Errorf("got %s, because %s", test.Method, test.Reason)
			}
			expectWarnings(t, warnings, c.warnings...)
		})
	}
}
