package tune

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk"
)

// Follow returns the pipeline that a candidate for each round so far leads to. Under halving that is the last
// of them. In a sequential search each gives the settings of one dimension, and there are no further ones.
func (p *Plan) Follow(path []int) (fit.Pipeline, error) {
	round := len(path) - 1
	pipeline, err := p.Pipeline(path[round], round)
	if err != nil || !p.Sequential {
		return pipeline, err
	}
	pipeline = pipeline.WithDimensions(len(path))
	if round == 0 {
		return pipeline, nil
	}
	byDimension := make([]sdk.Params, len(path))
	for d, candidate := range path {
		own, _ := p.Pipeline(candidate, d) // Its own round has met any error.
		byDimension[d] = own.Params.Dimension(d)
	}
	for _, target := range p.targets(path) {
		name := target.Param.Name
		views := slices.Clone(pipeline.Params[name].(sdk.PerView))
		for i := range views {
			if target.View == i || target.View == AllViews {
				views[i] = sdk.PerDimension(lists.Map(byDimension, func(params sdk.Params) any { return params[name].(sdk.PerView)[i] }))
			}
		}
		pipeline.Params[name] = views
	}
	return pipeline, nil
}

// targets has what some candidates set, by their names for it.
func (p *Plan) targets(candidates []int) map[string]Target {
	targets := map[string]Target{}
	for _, candidate := range candidates {
		for name := range p.Candidates[candidate] {
			targets[name], _ = FindTarget(p.Base.Estimator.Spec, name, p.views) // The workflow has checked it.
		}
	}
	return targets
}

// bestParams are the winner's values under the searched names, as params would take them.
func (p *Plan) bestParams(found *Result) map[string]any {
	if !p.Sequential {
		return found.Rows[found.Best].Params
	}
	best := map[string]any{}
	for name, target := range p.targets(found.Path) {
		views := found.Winner.Params[target.Param.Name].(sdk.PerView)
		best[name] = views
		if target.View != AllViews {
			best[name] = views[target.View]
		}
	}
	return best
}
