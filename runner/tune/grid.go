// Package tune lists the candidates of a search, turns them into parameters and
// ranks their scores. It follows scikit-learn's model_selection.
package tune

import (
	"maps"
	"slices"
)

// Candidate holds the searched values by name as written: c, c__0 or c__gene.
type Candidate map[string]any

// Grid lists the candidates of each grid in turn, duplicates kept. Within a
// grid, names are sorted and the last changes fastest. An empty grid is one
// candidate, the base model.
func Grid(grids []map[string][]any) []Candidate {
	var candidates []Candidate
	for _, grid := range grids {
		names := slices.Sorted(maps.Keys(grid))
		size := 1
		for _, values := range grid {
			size *= len(values)
		}
		for index := range size {
			candidate := make(Candidate, len(names))
			for _, name := range slices.Backward(names) {
				values := grid[name]
				candidate[name] = values[index%len(values)]
				index /= len(values)
			}
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// Exceeds reports whether Grid would list more than limit candidates, without
// listing them.
func Exceeds(grids []map[string][]any, limit int) bool {
	total := 0.0 // A float cannot wrap around.
	for _, grid := range grids {
		size := 1.0
		for _, values := range grid {
			size = min(size*float64(len(values)), 1<<62)
		}
		total += size
	}
	return total > float64(limit)
}
