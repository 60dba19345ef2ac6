package fit

import (
	"errors"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
)

// Loading gives one split's views to a statistic that needs no engine.
type Loading struct {
	split    *Split
	branches branches
	held     *lease
}

// NewLoading takes the pipelines whose recipes may be asked for, so that those share what they have in common.
func NewLoading(split *Split, pipelines []Pipeline) *Loading {
	return &Loading{split: split, branches: branchesOf(pipelines)}
}

// Load returns the views in the form of a loader that has nothing to release. Those that stay put are kept if the session is [Session.Keeping].
func (l *Loading) Load(s Session, loader Loader, recipes []prep.Recipe) (loaded []Loaded, _ Leftover, _ error) {
	if l.held == nil {
		l.held = s.Data.store.lease()
	}
	p := preparation{data: s.Data, split: l.split, held: l.held, partition: l.held, later: s.later, branches: l.branches, scoresOnly: true}
	var views []*loadedView
	for i, recipe := range recipes {
		view, err := p.loaded(i, recipe, loader)
		if err != nil {
			return nil, Leftover{}, err
		}
		views = append(views, view)
		loaded = append(loaded, view.loaded)
	}
	leftover, err := newLeftover(lists.Map(views, func(v *loadedView) *PreparedView { return v.PreparedView }))
	return loaded, leftover, err
}

// End frees what only the split's recipes shared.
func (l *Loading) End() {
	if l.held != nil {
		l.held.end()
	}
}

// IsUnsuited reports whether an error says that a recipe does not suit a split's rows.
func IsUnsuited(err error) bool {
	_, unsuited := errors.AsType[recipeError](err)
	return unsuited
}
