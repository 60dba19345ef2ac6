package tune

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/results"
)

func TestSummariseRanksTheMeansAndTheFirstOfEqualsWins(t *testing.T) {
	s := newStudy()
	folds := split(t, 3, 1)
	values := []any{0.0, 0.9, 0.3, 0.9, 0.3, 0.0}
	plan, found := s.search(t, gridOf(values...), folds)
	summary := plan.Summarise(s.session().Data, found)
	var means []float64
	for _, c := range values {
		means = append(means, stat.Mean(s.naiveFoldScores(t, "mean_correlation", c, 2, folds), nil))
	}
	for i, mean := range means {
		rank := 1
		for _, other := range means {
			if other > mean {
				rank++
			}
		}
		if summary.Rows[i].Rank != rank {
			t.Errorf("row %d of the means %v has rank %d", i, means, summary.Rows[i].Rank)
		}
	}
	if summary.Best != slices.Index(means, slices.Max(means)) {
		t.Errorf("row %d of the means %v won", summary.Best, means)
	}
	if summary.Estimator != "MCCA" || summary.Method != "grid" || summary.Rounds != nil || len(summary.Warnings) > 0 {
		t.Errorf("got %+v", summary)
	}
	for f, fold := range folds {
		for _, row := range fold.Test {
			if summary.Folds.Repeats[0][row] != f {
				t.Errorf("row %d of fold %d is recorded in fold %d", row, f, summary.Folds.Repeats[0][row])
			}
		}
	}
}

func TestSummariseNamesWinnersAtAnEdge(t *testing.T) {
	s := newStudy()
	for name, c := range map[string]struct {
		values []any
		winner int
		want   []results.Edge
	}{
		"the lowest":          {[]any{0.5, 0.1, 0.9}, 1, []results.Edge{{Name: "c", Side: "lowest"}}},
		"the highest":         {[]any{0.9, 0.1, 0.5}, 0, []results.Edge{{Name: "c", Side: "highest"}}},
		"inside":              {[]any{0.5, 0.1, 0.9}, 0, nil},
		"the lowest allowed":  {[]any{0.0, 0.5}, 0, nil},
		"the highest allowed": {[]any{0.5, 1.0}, 1, nil},
		"the only value":      {[]any{0.5}, 0, nil},
		"a value per view":    {[]any{[]any{0.1, 0.2, 0.3}, []any{0.4, 0.5, 0.6}}, 0, nil},
	} {
		plan, found := s.search(t, gridOf(c.values...), split(t, 3, 1))
		found.Best = c.winner
		got := plan.Summarise(s.session().Data, found).Edges
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSummariseRandomHalvingWithTooFewCandidates(t *testing.T) {
	s := newStudy()
	settings := gridOf(0.1, 0.5, 0.9)
	settings.Strategy.Random = true
	settings.Strategy.Draws = 5
	settings.Strategy.Halving = &Halving{Factor: 2}
	plan, found := s.search(t, settings, split(t, 3, 1))
	summary := plan.Summarise(s.session().Data, found)
	rounds := []results.Round{{Candidates: 3, Resource: 30}, {Candidates: 2, Resource: 60}}
	if summary.Method != "halving-random" || !slices.Equal(summary.Rounds, rounds) {
		t.Errorf("got the method %s and the rounds %v", summary.Method, summary.Rounds)
	}
	if !slices.Equal(summary.Warnings, []string{"the lists allow only 3 different candidates, not 5, so all were tried"}) {
		t.Errorf("the warnings are %q", summary.Warnings)
	}
}
