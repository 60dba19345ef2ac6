package sdk

import (
	"cmp"
	"fmt"
)

// OverfitCheck finds the unpenalised views whose training scores can agree
// exactly by geometry alone. Centring and each confound take one of the rows'
// dimensions. Two subspaces whose ranks sum to more than the rest must overlap,
// and one that fills the rest holds any scores.
type OverfitCheck struct {
	Names []string
	// Ranks has the dimension of each view's possible scores, or a bound on it.
	Ranks []int
	// Penalties has one value per view, or is nil if no view is penalised.
	Penalties       []float64
	Rows, Confounds int
	// Features is what a view has too many of, if not "features".
	Features string
	// Advice says what to change, such as "set c above 0".
	Advice string
}

// Warnings has one for each such pair of views, and for each such view that is in no pair.
func (c OverfitCheck) Warnings() []string {
	room := c.Rows - 1 - c.Confounds
	features := cmp.Or(c.Features, "features")
	var warnings []string
	for i, rank := range c.Ranks {
		if c.penalised(i) {
			continue
		}
		paired := false
		for j, other := range c.Ranks {
			if j == i || c.penalised(j) || rank+other <= room {
				continue
			}
			paired = true
			if i < j {
				warnings = append(warnings, fmt.Sprintf(
					"views %s and %s have too many %s for %d rows, so they can reach a training correlation of 1 whatever the data; %s",
					c.Names[i], c.Names[j], features, c.Rows, c.Advice))
			}
		}
		if !paired && rank >= room {
			warnings = append(warnings, fmt.Sprintf(
				"view %s has too many %s for %d rows, so it can match any training scores whatever the data; %s for it",
				c.Names[i], features, c.Rows, c.Advice))
		}
	}
	return warnings
}

func (c OverfitCheck) penalised(view int) bool { return c.Penalties != nil && c.Penalties[view] > 0 }
