package prep

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// SplitAtProjection returns the stages before the first that makes new columns, and the rest.
func (f Fitted) SplitAtProjection() (before, rest Fitted) {
	at := slices.IndexFunc(f, func(s Stage) bool { return s.effect().newColumns() })
	if at < 0 {
		return f, nil
	}
	return f[:at], f[at:]
}

// Components returns the axes of the first pca, with a row for each feature that went into it, or nil.
func (f Fitted) Components() *mat.Dense {
	_, rest := f.SplitAtProjection()
	if rest == nil {
		return nil
	}
	projection, ok := rest[0].(*Projection)
	if !ok {
		return nil
	}
	return projection.Axes
}

// FeatureWeights turns weights on the columns that come out into weights that give the same scores, up to
// a constant and the confounds' part, from the features that went into the first pca. Without pca they stay
// as they are. It is nil if weights is, or if a stage after pca is not linear. p features enter the recipe.
func (f Fitted) FeatureWeights(weights *mat.Dense, p int) *mat.Dense {
	before, rest := f.SplitAtProjection()
	return rest.pullBack(weights, len(before.Origins(p)))
}

// OwnWeights is [Fitted.FeatureWeights] with a row for each of the p features: 0 if a filter took it out.
func (f Fitted) OwnWeights(weights *mat.Dense, p int) *mat.Dense {
	weights = f.FeatureWeights(weights, p)
	if weights == nil {
		return nil
	}
	before, _ := f.SplitAtProjection()
	return spreadRows(weights, before.Origins(p), p)
}

// RawWeights are weights on the p features that enter, and give the same scores up to a constant and the confounds' part.
// They are nil if a stage is not linear, or the stages do not fit those features.
func (f Fitted) RawWeights(weights *mat.Dense, p int) *mat.Dense {
	if !f.Fits(p) || len(f.Names(make([]string, p))) != weights.RawMatrix().Rows {
		return nil
	}
	return f.pullBack(weights, p)
}

// pullBack gives A W, where the stages map a row x of so many columns to x A plus a term that is free of x.
func (f Fitted) pullBack(weights *mat.Dense, in int) *mat.Dense {
	if len(f) == 0 {
		return weights
	}
	out, _ := f[0].width(in)
	weights = f[1:].pullBack(weights, out)
	if weights == nil {
		return nil
	}
	switch stage := f[0].(type) {
	case *Projection:
		return numeric.Mul(stage.Axes, weights)
	case *implicitProjection:
		return stage.basis.Expand(numeric.Mul(stage.chosen, weights))
	case *Residual:
		weights = mat.DenseCopyOf(weights)
		for _, j := range stage.Zeroed {
			clear(weights.RawRowView(j))
		}
		return weights
	}
	effect := f[0].effect()
	if !effect.scaling {
		return nil
	}
	if effect.factors != nil {
		weights = numeric.ScaleRows(mat.DenseCopyOf(weights), effect.factors)
	}
	if effect.kept != nil {
		weights = spreadRows(weights, effect.kept, in)
	}
	return weights
}

// spreadRows puts x's rows at the given places among so many rows of zeros.
func spreadRows(x *mat.Dense, places []int, rows int) *mat.Dense {
	spread := mat.NewDense(rows, x.RawMatrix().Cols, nil)
	for i, place := range places {
		spread.SetRow(place, x.RawRowView(i))
	}
	return spread
}
