package prep

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// ManyLevels is the number from which a confound's levels, such as subjects, are removed by their means.
// Their indicator columns would cost the square of that number.
const ManyLevels = 32

// Within leaves out the confounds with many levels that never vary inside some groups, since nothing is left of those once the groups' means
// are gone. groups has a code for each sample, or is nil.
func (c *Covariates) Within(samples *table.Frame, groups []int) Covariates {
	interacting := lists.Pick(c.Names(samples), slices.Concat(c.interactions(samples)...))
	vanishes := func(name string) bool {
		if groups == nil || !c.HasLevels(samples, name) || hasName(interacting, name) {
			return false
		}
		column, _ := samples.LabelsAsWritten(name) // HasLevels has found it.
		codes, labels := levelsOf(column)
		return len(labels) >= ManyLevels && resample.Nested(groups, codes)
	}
	within := *c
	within.Columns = slices.DeleteFunc(slices.Clone(c.Columns), vanishes)
	within.Categorical = slices.DeleteFunc(slices.Clone(c.Categorical), vanishes)
	return within
}

// absorbed is the confound with the most levels, if it has many. It stays out of the design matrix.
type absorbed struct {
	Confound
	// first is the row of its first level among the coefficients.
	first int
	// levels has each row's, or -1 for one that the training rows lacked.
	levels []int
}

// absorb returns the other confounds, and the absorbed one or nil. Indicators that are centred in groups no longer mark rows, and are left alone.
func (c Confounds) absorb(in input) (others Confounds, _ *absorbed, _ error) {
	sizes := lists.Map(c, func(confound Confound) int { return len(confound.Levels) })
	at := slices.Index(sizes, slices.Max(sizes))
	if sizes[at] < ManyLevels || in.done.groupings() != nil {
		return c, nil, nil
	}
	column, err := c[at].checked(in)
	if err != nil {
		return nil, nil, err
	}
	codes, _, known := c[at].groups(column)
	return slices.Concat(c[:at], c[at+1:]), &absorbed{c[at], c[:at].width(), lists.Pick(known, codes)}, nil
}

// members lists the training rows of each level.
func (a *absorbed) members() [][]int {
	members := make([][]int, len(a.Levels))
	for row, level := range a.levels {
		members[level] = append(members[level], row)
	}
	return members
}

// meansOf has a row for each level, with the means of its training rows less the given ones.
func (a *absorbed) meansOf(x *mat.Dense, origin []float64) *mat.Dense {
	means := mat.NewDense(len(a.Levels), len(origin), nil)
	for level, rows := range a.members() {
		means.SetRow(level, numeric.Means(numeric.Rows(x, rows)))
	}
	return numeric.Centered(means, origin)
}

// coefficients are the least-squares ones of the whole design. The other confounds' slopes are those within the levels (Frisch and
// Waugh, 1933), and a level's effect is what they leave of its mean. As without absorbing, the solution is the one of least norm.
func (a *absorbed) coefficients(d *decomposedDesign, x *mat.Dense, means []float64) (*mat.Dense, error) {
	effects := a.meansOf(x, means)
	effects = numeric.Centered(effects, numeric.Means(effects))
	if d.x == nil {
		return effects, nil
	}
	count := len(d.basis.Means)
	between := a.meansOf(d.x, make([]float64, count))
	between = numeric.Centered(between, numeric.Means(between))
	slopes := d.slopes(x, means)
	if slopes == nil {
		slopes = mat.NewDense(count, len(means), nil)
	}
	effects.Sub(effects, numeric.Mul(between, slopes))
	shared, err := sharedSlopes(d.basis, between, effects)
	if err != nil {
		return nil, err
	}
	slopes.Add(slopes, shared)
	effects.Sub(effects, numeric.Mul(between, shared))

	all := mat.NewDense(count+len(a.Levels), len(means), nil)
	for i, row := range a.otherRows(all) {
		all.SetRow(row, slopes.RawRowView(i))
	}
	a.ownRows(all).Copy(effects)
	return all, nil
}

// sharedSlopes are for confounds that never vary inside a level, such as a subject's sex. Either their slopes or the levels could
// carry their effect. The share t of least norm is the ridge regression (I + A'A)⁻¹A'e of the effects e on those confounds' means A.
func sharedSlopes(within *numeric.Basis, between, effects *mat.Dense) (*mat.Dense, error) {
	constant := mat.DenseCopyOf(between)
	if within.Rank() > 0 {
		constant.Sub(constant, within.Expand(within.Project(between)).T())
	}
	system := numeric.Gram(constant, nil)
	for j := range system.SymmetricDim() {
		system.SetSym(j, j, system.At(j, j)+1)
	}
	var factor mat.Cholesky
	if !factor.Factorize(system) {
		return nil, errors.New("the confounds could not be decomposed")
	}
	shared := &mat.Dense{}
	return shared, factor.SolveTo(shared, numeric.Mul(constant.T(), effects))
}

// ownRows and otherRows divide the coefficients between the levels and the other confounds.
func (a *absorbed) ownRows(coefficients *mat.Dense) *mat.Dense {
	return coefficients.Slice(a.first, a.first+len(a.Levels), 0, coefficients.RawMatrix().Cols).(*mat.Dense)
}

func (a *absorbed) otherRows(coefficients *mat.Dense) []int {
	return slices.Delete(lists.Range(coefficients.RawMatrix().Rows), a.first, a.first+len(a.Levels))
}

// subtract takes each row's level out of x, in place. That is its effect less the average one, and nothing for an unknown level.
func (a *absorbed) subtract(x, coefficients *mat.Dense) {
	effects := a.ownRows(coefficients)
	average := numeric.Mul(mat.NewDense(1, len(a.Means), a.Means), effects).RawRowView(0)
	for row, level := range a.levels {
		if level >= 0 {
			numeric.Axpy(x.RawRowView(row), -1, effects.RawRowView(level))
			numeric.Axpy(x.RawRowView(row), 1, average)
		}
	}
}

// demean takes the training rows' levels out of x, which may be nil. A nil receiver leaves x as it is.
func (a *absorbed) demean(x *mat.Dense) *mat.Dense {
	if a == nil {
		return x
	}
	return resample.Demean(x, a.members())
}
