package prep

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// RegressOut is the operation regress_out, the one code path for confounds.
type RegressOut struct {
	Columns     []string `key:"columns" required:"true" help:"columns of the samples table; those with text are categorical"`
	Categorical []string `key:"categorical" help:"those of the columns whose numbers are labels, such as site 1, 2, 3"`
}

// Name implements [Operation].
func (*RegressOut) Name() string { return "regress_out" }

// Help implements [Operation].
func (*RegressOut) Help() string {
	return "replace each feature by its residual from a linear regression on confounds"
}

// explained is the share of its norm under which a residual is rounding noise.
const explained = 1e-10

func (r *RegressOut) learn(x *mat.Dense, samples *table.Frame) (Stage, error) {
	confounds, err := r.coding(samples)
	if err != nil {
		return Stage{}, err
	}
	design, err := confounds.design(samples)
	if err != nil {
		return Stage{}, err
	}
	residual := &Residual{Confounds: confounds, Means: numeric.Means(x)}
	if residual.Coefficients, err = leastSquares(design, x, residual.Means); err != nil {
		return Stage{}, err
	}
	_, p := x.Dims()
	origin := make([]float64, p)
	before, after := numeric.Norms(x, origin), numeric.Norms(residual.subtract(x, design), origin)
	for j := range p {
		if after[j] < explained*before[j] {
			residual.Zeroed = append(residual.Zeroed, j)
		}
	}
	return Stage{Residual: residual}, nil
}

// leastSquares returns the minimum-norm coefficients of the centred x on a
// centred design, or nil if the design is all zero.
func leastSquares(design, x *mat.Dense, means []float64) (*mat.Dense, error) {
	basis, err := numeric.NewBasis(design, true)
	if err != nil || basis.Rank() == 0 {
		return nil, err
	}
	if n, _ := x.Dims(); basis.Rank() > n-3 {
		return nil, fmt.Errorf("the confounds take %d of the %d rows' degrees of freedom and leave nothing to analyse; "+
			"use fewer columns or fewer levels, and give dates as numbers", basis.Rank()+1, n)
	}
	projected := numeric.CenteredCross(x, means, basis.U())
	numeric.ScaleColumns(projected, numeric.Reciprocals(1, basis.Values))
	return basis.Expand(mat.DenseCopyOf(projected.T())), nil
}

// CheckSamples reports a confound that is not in the table, or that a sample lacks.
func (r *RegressOut) CheckSamples(samples *table.Frame, ids []string) error {
	confounds, err := r.coding(samples)
	if err != nil {
		return err
	}
	for _, confound := range confounds {
		column, _ := samples.Column(confound.Name)
		if row := slices.Index(column.Text, ""); row >= 0 {
			return fmt.Errorf("%s: sample %q has no value for the confound %q; fill it in or leave the sample out", samples.File, ids[row], column.Name)
		}
	}
	return nil
}

// Warnings names the confounds that are taken as quantities but may be labels.
func (r *RegressOut) Warnings(samples *table.Frame) []string {
	var doubts []string
	columns, _ := findColumns(samples, r.Columns) // CheckSamples has passed.
	for _, column := range columns {
		if r.Categorical == nil && looksLikeCodes(column.Numbers) {
			doubts = append(doubts, fmt.Sprintf("the confound %q is taken as a quantity with one slope; if its numbers are labels, "+
				"such as sites, use regress_out with categorical: [%[1]q]", column.Name))
		}
	}
	return doubts
}

// Design returns the centred confounds as numbers, one row per sample.
func (r *RegressOut) Design(samples *table.Frame) (*mat.Dense, error) {
	confounds, err := r.coding(samples)
	if err != nil {
		return nil, err
	}
	return confounds.design(samples)
}

func (r *RegressOut) coding(samples *table.Frame) (Confounds, error) {
	columns, err := findColumns(samples, r.Columns)
	if err != nil {
		return nil, err
	}
	categorical, err := findColumns(samples, r.Categorical)
	if err != nil {
		return nil, err
	}
	for _, column := range categorical {
		if !slices.Contains(columns, column) {
			return nil, fmt.Errorf("categorical names %q, which is not in columns; add it there", column.Name)
		}
	}
	confounds := make(Confounds, len(columns))
	for i, column := range columns {
		confounds[i] = learnConfound(column, slices.Contains(categorical, column))
	}
	return confounds, nil
}

func findColumns(samples *table.Frame, names []string) ([]*table.Column, error) {
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = samples.Column(name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// Residual subtracts the means and the confounds' part, and zeroes some features.
type Residual struct {
	Confounds Confounds `cbor:"confounds"`
	Means     []float64 `cbor:"means"`
	// Coefficients has a row per design column. It is nil if no confound varies.
	Coefficients *mat.Dense `cbor:"coefficients,omitempty"`
	// Zeroed lists the features that the confounds explain entirely.
	Zeroed []int `cbor:"zeroed,omitempty"`
}

func (r *Residual) width(in int) (int, bool) {
	columns := 0
	for _, confound := range r.Confounds {
		if columns += len(confound.Means); len(confound.Means) != max(len(confound.Levels), 1) {
			return in, false
		}
	}
	return in, columns > 0 && len(r.Means) == in && allBelow(r.Zeroed, in) && (r.Coefficients == nil || hasShape(r.Coefficients, columns, in))
}

func (r *Residual) apply(x *mat.Dense, samples *table.Frame) (*mat.Dense, error) {
	design, err := r.Confounds.design(samples)
	if err != nil {
		return nil, err
	}
	return r.subtract(x, design), nil
}

func (r *Residual) subtract(x, design *mat.Dense) *mat.Dense {
	out := numeric.Centered(x, r.Means)
	if r.Coefficients != nil {
		out.Sub(out, numeric.Mul(design, r.Coefficients))
	}
	n, _ := out.Dims()
	for i := range n {
		for _, j := range r.Zeroed {
			out.Set(i, j, 0)
		}
	}
	return out
}

func (r *Residual) unseenLevels(samples *table.Frame) []string {
	var found []string
	for _, confound := range r.Confounds {
		if levels := confound.unseen(samples); levels != nil {
			found = append(found, fmt.Sprintf("regress_out: the training rows have no %s %s, so such rows are scored as an average of the known levels, "+
				"and correlations are adjusted for the new levels",
				confound.Name, suggest.List(levels, 5)))
		}
	}
	return found
}
