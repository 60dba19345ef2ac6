package linear

import (
	"fmt"
)

const raiseShrinkage = "set c above 0"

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
