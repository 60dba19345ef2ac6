package infer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
)

func TestAPermutationsKeyFollowsTheFolds(t *testing.T) {
	const rows = 60
	m := newStudy(1, rows, 1, 4, 4).model(t)
	keys := func(count int, halving *tune.Halving) []string {
		folds, err := resample.Splitter{Folds: count}.Split(rows)
		require.NoError(t, err)
		strategy := tune.Strategy{Spaces: []tune.Space{{"c": {Values: shrinkages}}}, Halving: halving}
		search, err := tune.NewPlan(tune.Settings{Strategy: strategy}, m.Pipeline, m.Session.Data.ViewNames(), folds)
		require.NoError(t, err)
		all, err := search.FirstRound()
		require.NoError(t, err)
		analysis, _ := inParts(search, all, &viewLink{})
		return lists.Map(analysis.Parts, func(p fit.Part) string { return p.ID })
	}
	for _, halving := range []*tune.Halving{nil, {Factor: 3}} {
		first, again := keys(3, halving), keys(3, halving)
		assert.Equal(t, first, again)
		assert.NotContains(t, keys(5, halving), first[0])
	}
}

// One view can do best under a candidate that is not the best for all views together.
func TestAViewsNullIsItsLargestOverAllCandidates(t *testing.T) {
	best := largest([]nullStatistic{{Largest: 1, LargestOfViews: 2}, {Largest: 3, LargestOfViews: 4}, {Largest: 2, LargestOfViews: 5}})
	assert.Equal(t, nullStatistic{Largest: 3, LargestOfViews: 5}, best)
}
