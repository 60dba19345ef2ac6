package prep

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func init() {
	registerOperation(80, &RegressOut{})
	registerStage("residual", &Residual{})
}

// RegressOut is the operation regress_out, the one code path for confounds.
type RegressOut struct {
	Columns     []string `key:"columns" required:"true" help:"columns of the samples table; those with text are categorical"`
	Categorical []string `key:"categorical" help:"those of the columns whose numbers are labels, such as site 1, 2, 3"`
	Squares     []string `key:"squares" help:"those of the columns whose squares are removed too"`
	Impute      bool     `key:"impute" help:"take a missing number as the training mean, and a missing label as a level of its own"`
}

// Name implements [Operation].
func (*RegressOut) Name() string { return "regress_out" }

// Help implements [Operation].
func (*RegressOut) Help() string {
	return "replace each feature by its residual from a linear regression on confounds"
}

// Traits implements [Operation].
func (r *RegressOut) Traits() Traits {
	return Traits{
		Words:   r.words(),
		Missing: Blocks, Linear: true, AnyValue: true, KeepsFeatures: true, AppliesToDropped: true,
	}
}

func (r *RegressOut) words() string {
	squares := lists.Map(r.Squares, func(name string) string { return name + " squared" })
	words := "adjusted for " + english.WordSeries(slices.Concat(r.Columns, squares), "and") + " by linear regression"
	if r.Impute {
		words += ", with missing confounds imputed"
	}
	return words
}

// explained is the share of its norm under which a residual is rounding noise.
const explained = 1e-10

// learn fits x = means + Z B + residuals by least squares, for the centred design Z.
func (r *RegressOut) learn(x *mat.Dense, samples *table.Frame) (Stage, error) {
	design, err := r.decompose(samples)
	if err != nil {
		return nil, err
	}
	residual := &Residual{Confounds: design.coding, Means: numeric.Means(x)}
	residual.Coefficients = design.leastSquares(x, residual.Means)
	_, p := x.Dims()
	origin := make([]float64, p)
	before := numeric.Norms(x, origin)
	after := numeric.Norms(residual.subtract(x, design.x), origin)
	for j := range p {
		if after[j] < explained*before[j] {
			residual.Zeroed = append(residual.Zeroed, j)
		}
	}
	return residual, nil
}

// decomposedDesign is all that a regression needs of the confounds.
type decomposedDesign struct {
	coding Confounds
	x      *mat.Dense
	basis  *numeric.Basis
}

// decompose does its work once for a table, which all views and permutations of a fold share.
func (r *RegressOut) decompose(samples *table.Frame) (d *decomposedDesign, err error) {
	if samples != nil {
		if known, ok := samples.Derived.Load(r); ok {
			return known.(*decomposedDesign), nil
		}
	}
	d = &decomposedDesign{}
	if d.coding, err = r.coding(samples); err != nil {
		return nil, err
	}
	if d.x, err = d.coding.design(samples); err != nil {
		return nil, err
	}
	if d.basis, err = numeric.NewBasis(d.x, true); err != nil {
		return nil, err
	}
	if n, _ := d.x.Dims(); d.basis.Rank() > max(0, n-3) {
		return nil, fmt.Errorf("the confounds take %d of the %d rows' degrees of freedom and leave nothing to analyse; "+
			"use fewer columns or fewer levels, and give dates as numbers", d.basis.Rank()+1, n)
	}
	samples.Derived.Store(r, d)
	return d, nil
}

// leastSquares returns the minimum-norm coefficients of the centred x on the centred
// design U S V', which are V S⁻¹ U' (x - means), or nil if the design is all zero.
func (d *decomposedDesign) leastSquares(x *mat.Dense, means []float64) *mat.Dense {
	if d.basis.Rank() == 0 {
		return nil
	}
	projected := numeric.CenteredCross(x, means, d.basis.U())
	numeric.ScaleColumns(projected, numeric.Reciprocals(1, d.basis.Values))
	return d.basis.Expand(mat.DenseCopyOf(projected.T()))
}

// CheckSamples reports a confound that is not in the table, that a sample lacks, or whose labels are unclear.
func (r *RegressOut) CheckSamples(samples *table.Frame, ids []string) error {
	columns, categorical, err := r.find(samples)
	if err != nil {
		return err
	}
	if _, err := r.findSquared(samples, columns, categorical); err != nil {
		return err
	}
	for _, column := range columns {
		row := slices.Index(column.Text, "")
		if row >= 0 && !r.Impute {
			return fmt.Errorf("%s: sample %q has no value for the confound %q; fill it in or leave the sample out, or use regress_out with impute: true", samples.File, ids[row], column.Name)
		}
		twins := twoSpellings(column)
		if twins != nil && !slices.Contains(categorical, column) {
			return fmt.Errorf("%s: the confound %q has both %q and %q; spell them alike or, if they are two labels, use regress_out with categorical: [%[2]q]",
				samples.File, column.Name, twins[0], twins[1])
		}
	}
	return nil
}

// Warnings names the confounds that are taken as quantities but may be labels, and doubtful levels.
func (r *RegressOut) Warnings(samples *table.Frame) []string {
	var warnings []string
	columns, categorical, _ := r.find(samples) // CheckSamples has passed.
	for _, column := range columns {
		if r.Categorical == nil && looksLikeCodes(column.Numbers) {
			warnings = append(warnings, fmt.Sprintf("the confound %q is taken as a quantity with one slope; if its numbers are labels, "+
				"such as sites, use regress_out with categorical: [%[1]q]", column.Name))
		}
		if column.Numbers != nil && !slices.Contains(categorical, column) {
			continue
		}
		twins := column.Twins()
		if twins != nil {
			warnings = append(warnings, fmt.Sprintf("the confound %q has %q and %q as two levels; spell them alike if they are one", column.Name, twins[0], twins[1]))
		}
		lone := loneLevels(column)
		if lone != nil {
			warnings = append(warnings, fmt.Sprintf("the confound %q has levels with a single sample (%s), of which the regression leaves nothing; "+
				"check their spelling, or merge them with other levels", column.Name, suggest.List(lone, 5)))
		}
	}
	return warnings
}

// HasLevels reports whether one of the columns is coded as labels when learnt from these samples.
func (r *RegressOut) HasLevels(samples *table.Frame, name string) bool {
	column, err := samples.LabelsAsWritten(name)
	categorical, _ := findLabels(samples, r.Categorical)
	return err == nil && (column.Numbers == nil || slices.Contains(categorical, column))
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
	columns, categorical, err := r.find(samples)
	if err != nil {
		return nil, err
	}
	squared, err := r.findSquared(samples, columns, categorical)
	if err != nil {
		return nil, err
	}
	confounds := make(Confounds, len(columns))
	for i, column := range columns {
		confounds[i] = learnConfound(column, slices.Contains(categorical, column), r.Impute)
		if slices.Contains(squared, column) {
			confounds = append(confounds, confounds[i].squared(column))
		}
	}
	return confounds, nil
}

// findSquared looks up the columns to square, which must be quantities among the confounds.
func (r *RegressOut) findSquared(samples *table.Frame, columns, categorical []*table.Column) ([]*table.Column, error) {
	squared, err := findLabels(samples, r.Squares)
	for _, column := range squared {
		if !slices.Contains(columns, column) {
			return nil, fmt.Errorf("squares names %q, which is not in columns; add it there", column.Name)
		}
		if column.Numbers == nil || slices.Contains(categorical, column) {
			return nil, fmt.Errorf("squares names %q, which holds labels; only numbers have squares", column.Name)
		}
	}
	return squared, err
}

// find looks the columns up. Only a categorical one may mix numbers and words.
func (r *RegressOut) find(samples *table.Frame) (columns, categorical []*table.Column, err error) {
	columns, err = findLabels(samples, r.Columns)
	if err != nil {
		return nil, nil, err
	}
	categorical, err = findLabels(samples, r.Categorical)
	if err != nil {
		return nil, nil, err
	}
	for _, column := range categorical {
		if !slices.Contains(columns, column) {
			return nil, nil, fmt.Errorf("categorical names %q, which is not in columns; add it there", column.Name)
		}
	}
	for i, column := range columns {
		if _, err := samples.Column(r.Columns[i]); err != nil && !slices.Contains(categorical, column) {
			return nil, nil, err
		}
	}
	return columns, categorical, nil
}

func findLabels(samples *table.Frame, names []string) ([]*table.Column, error) {
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		column, err := samples.LabelsAsWritten(name)
		if err != nil {
			return nil, err
		}
		columns[i] = column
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

func (r *Residual) effect() effect { return effect{sameColumns: true, confounds: r.Confounds} }

func (r *Residual) width(in int) (int, bool) {
	columns := 0
	for _, confound := range r.Confounds {
		columns += len(confound.Means)
		if len(confound.Means) != max(len(confound.Levels), 1) {
			return in, false
		}
		if square := confound.Square; square != nil && (len(square.Shift) != 1 || len(square.Factor) != 1) {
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
