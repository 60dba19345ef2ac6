package kernel

import (
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// chooseLandmarks returns all rows of x if there are at most limit, and
// otherwise up to limit distinct ones by k-means++ seeding (Arthur and
// Vassilvitskii, 2007). It works on the rows sorted by value, so that one
// choice serves every order of them.
func chooseLandmarks(ctx context.Context, x *mat.Dense, limit int, seed uint64) ([]int, error) {
	n, _ := x.Dims()
	sorted := make([]int, n)
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int { return slices.Compare(x.RawRowView(a), x.RawRowView(b)) })
	if n <= limit {
		return sorted, ctx.Err()
	}

	rng := numeric.NewRand(seed, "landmarks", 0)
	chosen := []int{sorted[rng.IntN(n)]}
	nearest, cumulative := slices.Repeat([]float64{math.Inf(1)}, n), make([]float64, n)
	for len(chosen) < limit {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		latest := x.RawRowView(chosen[len(chosen)-1])
		for i, row := range sorted {
			nearest[i] = min(nearest[i], squaredDistance(x.RawRowView(row), latest))
		}
		total := floats.CumSum(cumulative, nearest)[n-1]
		if total == 0 {
			break
		}
		// The target is above 0, so the first sum to reach it is no landmark's.
		chosen = append(chosen, sorted[sort.SearchFloat64s(cumulative, (1-rng.Float64())*total)])
	}
	return chosen, nil
}
