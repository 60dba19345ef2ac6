package steps

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/principal"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// pooledFold lets a fold add up its training rows' scatter from the test rows
// of its siblings. In its zero value the fold goes alone.
type pooledFold struct {
	pool *principal.Pool
	part int
	// parts identifies the test rows of the fold and its siblings.
	parts cache.Digest
}

// poolFolds pools each run of folds that split the same rows among them. It does
// so for a solver on views that are narrow enough for the sums to be no larger than the data.
func (l *learner) poolFolds(folds []resample.Fold) []pooledFold {
	pooled := make([]pooledFold, len(folds))
	widest := slices.Max(lists.Map(l.data.Train.X, func(x *mat.Dense) int { return x.RawMatrix().Cols }))
	for first := 0; first < len(folds) && l.estimator.Solves; {
		parts := resample.Partition(folds[first:])
		if len(parts) > 2 && slices.Min(lists.Map(parts, func(rows []int) int { return len(rows) })) >= widest {
			pool, hash := principal.NewPool(l.data.Train.X, parts), hashOf(parts)
			for part := range parts {
				pooled[first+part] = pooledFold{pool, part, hash}
			}
		}
		first += max(1, len(parts))
	}
	return pooled
}

// repool returns the folds for other views, of which the first is unchanged.
func repool(folds []pooledFold, views []*mat.Dense) []pooledFold {
	folds = slices.Clone(folds)
	for f, fold := range folds {
		if fold.part > 0 {
			folds[f].pool = folds[f-1].pool
		} else if fold.pool != nil {
			folds[f].pool = fold.pool.With(views)
		}
	}
	return folds
}

// scatter returns that of views i <= j after their recipes, or nil if it takes the rows themselves.
func (f pooledFold) scatter(i, j int, left, right *prep.Scaling) *mat.Dense {
	if f.pool == nil || left == nil || right == nil {
		return nil
	}
	raw, scaled := f.pool.Without(f.part, i, j), mat.NewDense(len(left.Columns), len(right.Columns), nil)
	for r, row := range left.Columns {
		from, to := raw.RawRowView(row), scaled.RawRowView(r)
		for c, column := range right.Columns {
			to[c] = left.Factors[r] * right.Factors[c] * from[column]
		}
	}
	if !numeric.Finite(scaled) { // Some values were imputed.
		return nil
	}
	return scaled
}
