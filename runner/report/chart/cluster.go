package chart

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"
)

// branch is a part of a dendrogram. A leaf has no left or right.
type branch struct {
	left, right *branch
	height      float64
	leaves      []int
}

// cluster joins points by average linkage of their Euclidean distances (Sokal and Michener, 1958).
// Its time is cubic, which suits the few points that a figure can show. It needs one.
func cluster(points [][]float64) *branch {
	branches := make([]*branch, len(points))
	distances := make([][]float64, len(points))
	alive := make([]int, len(points))
	for i, point := range points {
		branches[i] = &branch{leaves: []int{i}}
		alive[i] = i
		for _, other := range points {
			distances[i] = append(distances[i], floats.Distance(point, other, 2))
		}
	}
	for len(alive) > 1 {
		a, b := alive[0], alive[1]
		for at, i := range alive {
			for _, j := range alive[at+1:] {
				if distances[i][j] < distances[a][b] {
					a, b = i, j
				}
			}
		}
		joined := &branch{branches[a], branches[b], distances[a][b], slices.Concat(branches[a].leaves, branches[b].leaves)}
		share := float64(len(branches[a].leaves)) / float64(len(joined.leaves))
		for _, i := range alive {
			distances[a][i] = share*distances[a][i] + (1-share)*distances[b][i]
			distances[i][a] = distances[a][i]
		}
		branches[a] = joined
		alive = slices.DeleteFunc(alive, func(i int) bool { return i == b })
	}
	return branches[0]
}

// dendrogram draws the tree. place takes a position among the leaves, and a height as a share of the root's.
func (b *branch) dendrogram(place func(position, height float64) vg.Point) (path vg.Path) {
	scale := spanOf([]float64{0, b.height})
	var trace func(b *branch, first int) (position, height float64)
	trace = func(b *branch, first int) (position, height float64) {
		if b.left == nil {
			return float64(first), 0
		}
		left, leftHeight := trace(b.left, first)
		right, rightHeight := trace(b.right, first+len(b.left.leaves))
		height = scale.share(b.height)
		path = append(path, line(place(left, leftHeight), place(left, height), place(right, height), place(right, rightHeight))...)
		return (left + right) / 2, height
	}
	trace(b, 0)
	return path
}
