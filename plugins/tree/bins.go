package tree

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const maxBins = 256

// binned is a view with each value replaced by the number of its feature's
// cuts that do not exceed it. It depends on no parameter and no row order.
type binned struct {
	cuts    [][]float64
	columns [][]uint8
}

func newBinned(ctx context.Context, x *mat.Dense) (*binned, error) {
	n, p := x.Dims()
	if n > maxRows {
		return nil, fmt.Errorf("TreeCCA takes at most %d training rows, but there are %d; fit on a sample", maxRows, n)
	}
	b := &binned{cuts: make([][]float64, p), columns: make([][]uint8, p)}
	values, sorted := make([]float64, n), make([]float64, n)
	for j := range p {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		copy(sorted, mat.Col(values, j, x))
		slices.Sort(sorted)
		cuts, column := chooseCuts(sorted), make([]uint8, n)
		for i, value := range values {
			bin, onCut := slices.BinarySearch(cuts, value)
			column[i] = uint8(bin + indicator(onCut))
		}
		b.cuts[j], b.columns[j] = cuts, column
	}
	return b, nil
}

// chooseCuts cuts midway between neighbours, or at quantiles if there are more
// distinct values than bins.
func chooseCuts(sorted []float64) []float64 {
	var cuts []float64
	for i, above := range sorted[1:] {
		below := sorted[i]
		if below == above {
			continue
		}
		if len(cuts) == maxBins-1 {
			return quantileCuts(sorted)
		}
		cut := below/2 + above/2
		if cut <= below { // adjacent floats have nothing between them
			cut = above
		}
		cuts = append(cuts, cut)
	}
	return cuts
}

func quantileCuts(sorted []float64) []float64 {
	cuts := make([]float64, maxBins-1)
	for q := range cuts {
		position := (q + 1) * (len(sorted) - 1)
		below, above := sorted[position/maxBins], sorted[position/maxBins+1]
		share := float64(position%maxBins) / maxBins
		cuts[q] = min(max(below*(1-share)+above*share, below), above)
	}
	return slices.Compact(cuts)
}

// indicator compiles to no branch, which matters where the outcome is a coin toss.
func indicator(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
