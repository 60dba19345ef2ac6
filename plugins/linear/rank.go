package linear

import (
	"fmt"
	"slices"
)

const raiseShrinkage = "set c above 0"

// checkRanks refuses more dimensions than the poorest view has.
func checkRanks(names []string, ranks []int, k int) error {
	rank := slices.Min(ranks)
	name := names[slices.Index(ranks, rank)]
	switch {
	case rank == 0:
		return fmt.Errorf("every feature of view %s is constant on the training rows; leave the view out or check its preprocessing", name)
	case rank < k:
		return fmt.Errorf("latent_dimensions is %d, but view %s has rank %d on the training rows; lower latent_dimensions to %d",
			k, name, rank, rank)
	}
	return nil
}

// overfitWarnings names the views without shrinkage whose training scores can
// agree exactly by geometry alone. Centring and each confound take one of the
// rows' dimensions; two subspaces too large for the rest must overlap.
func overfitWarnings(names []string, ranks []int, c []float64, rows, confounds int, advice string) []string {
	room := rows - 1 - confounds
	var warnings []string
	for i := range ranks {
		if c[i] > 0 {
			continue
		}
		paired := false
		for j := range ranks {
			if j == i || c[j] > 0 || ranks[i]+ranks[j] <= room {
				continue
			}
			paired = true
			if i < j {
				warnings = append(warnings, fmt.Sprintf(
					"views %s and %s have too many features for %d rows, so they can reach a training correlation of 1 whatever the data; %s",
					names[i], names[j], rows, advice))
			}
		}
		if !paired && ranks[i] >= room {
			warnings = append(warnings, fmt.Sprintf(
				"view %s has too many features for %d rows, so it can match any training scores whatever the data; %s for it",
				names[i], rows, advice))
		}
	}
	return warnings
}
