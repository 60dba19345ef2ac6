package tune

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Summarise ranks the rows of a search that has a winner, and words its warnings.
func (p *Plan) Summarise(data *fit.Data, found *Result) *results.Search {
	summary := &results.Search{
		Estimator: found.Winner.Estimator.Name, Method: p.Strategy.Method(), Scoring: p.Scoring, Resource: p.Resource(),
		Rows: found.Rows, Best: found.Best, Folds: recordFolds(data, p.Folds),
		Path: found.Path, BestParams: p.bestParams(found), Sequential: p.Sequential, OneSE: p.OneSE,
		Pairs:    results.NamePairs(p.views, found.pairs),
		Edges:    p.edges(found.Rows[found.Best].Candidate),
		Warnings: found.Tally.Warnings("fits", fmt.Sprint("and scored ", p.ErrorScore)),
	}
	if data.Target != nil {
		summary.Outcome = data.Target.Name
	}
	together := len(summary.Rows)
	if p.Sequential {
		together = len(p.Candidates)
		summary.Edges = nil
		for _, candidate := range found.Path {
			summary.Edges = lists.AppendNew(summary.Edges, p.edges(candidate)...)
		}
	}
	for rows := range slices.Chunk(summary.Rows, together) {
		for i, rank := range Rank(lists.Map(rows, results.SearchRow.Merit)) {
			rows[i].Rank = rank
		}
	}
	if p.Strategy.Halving != nil {
		summary.Rounds = lists.Map(p.Rounds, func(r Round) results.Round { return results.Round(r) })
	}
	if empty := len(slices.DeleteFunc(slices.Clone(found.Rows), func(row results.SearchRow) bool { return !row.Empty })); empty > 0 {
		summary.Warnings = append(summary.Warnings, fmt.Sprintf("%d of %d candidates keep no feature in most folds, and rank last; try weaker penalties", empty, len(found.Rows)))
	}
	if draws := p.Strategy.Draws; draws > len(p.Candidates) {
		summary.Warnings = append(summary.Warnings, fmt.Sprintf("the lists allow only %d different candidates, not %d, so all were tried", len(p.Candidates), draws))
	}
	return summary
}

// edges passes over a winner at the end of what its parameter allows, such as c = 0.
func (p *Plan) edges(candidate int) (edges []results.Edge) {
	winner := p.Candidates[candidate]
	pipeline, _ := p.Pipeline(candidate, 0) // It has been fitted.
	rivals := slices.DeleteFunc(slices.Clone(p.Candidates), func(c Candidate) bool { return c[EstimatorName] != winner[EstimatorName] })
	for _, name := range slices.Sorted(maps.Keys(winner)) {
		tried := lists.Map(rivals, func(c Candidate) float64 { return results.Number(c[name]) })
		tried = slices.DeleteFunc(tried, math.IsNaN)
		target, _ := FindTarget(pipeline.Estimator.Spec, name, p.views)
		allowed := target.Param.Range
		if _, isOption := ParseOption(name); isOption {
			allowed = p.Strategy.ranges[name]
		}
		best := results.Number(winner[name])
		switch {
		case len(tried) == 0 || slices.Min(tried) == slices.Max(tried):
		case best == slices.Min(tried) && allowed.Contains(math.Nextafter(best, math.Inf(-1))):
			edges = append(edges, results.Edge{Name: name, Side: "lowest"})
		case best == slices.Max(tried) && allowed.Contains(math.Nextafter(best, math.Inf(1))):
			edges = append(edges, results.Edge{Name: name, Side: "highest"})
		}
	}
	return edges
}
