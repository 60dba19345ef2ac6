package prep

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Needed lists those of p features on which some of the columns that come out depend. Nil stands for all of those columns.
func (f Fitted) Needed(p int, columns []int) []int {
	if slices.ContainsFunc(f.confounds(), func(c Confound) bool { return c.OfView }) {
		return lists.Range(p)
	}
	if len(f) == 0 && columns == nil {
		return lists.Range(p)
	} else if len(f) == 0 {
		return columns
	}
	out, _ := f[0].width(p)
	later, effect := f[1:].Needed(out, columns), f[0].effect()
	if _, external := f[0].(*ExternalStage); external || effect.newColumns() {
		return lists.Range(p)
	}
	if !effect.elementwise && !effect.byColumn {
		later = lists.Range(out)
	}
	if effect.kept != nil {
		return lists.Pick(effect.kept, later)
	}
	return later
}
