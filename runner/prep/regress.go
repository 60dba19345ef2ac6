package prep

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func init() {
	registerOperation(80, &RegressOut{})
	registerStage("residual", &Residual{})
}

// RegressOut is the operation regress_out.
type RegressOut Covariates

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
		Missing: Passes, Linear: true, AnyValue: !r.Totals, KeepsFeatures: true, AppliesToDropped: true, Erases: origin,
	}
}

func (r *RegressOut) words() string {
	terms := slices.Concat(r.Columns, lists.Map(r.Squares, func(name string) string { return name + " squared" }))
	if r.Totals {
		terms = append(terms, "the logarithm of each sample's total", "its square")
	}
	words := "adjusted for " + english.WordSeries(terms, "and") + " by linear regression"
	if r.Impute {
		words += ", with missing confounds imputed"
	}
	return words
}

// Check refuses a regression on nothing.
func (r *RegressOut) Check() error {
	if len(r.Columns) == 0 && !r.Totals {
		return errors.New(`regress_out needs "columns" of the samples table, or totals: true`)
	}
	return nil
}

func (r *RegressOut) reads() *Covariates { return (*Covariates)(r) }

// A residual is noise under these shares of its feature's norm: from rounding, or from the iterations that fill gaps.
const (
	explained         = 1e-10
	explainedWithGaps = 1e-7
)

// learn fits x = means + Z B + residuals by least squares, for the centred design Z. Each feature has only its observed rows.
// A guess at a gap lacks the confounds' effect, so its residual would be minus that effect, in all views that have the gap.
func (r *RegressOut) learn(in input) (Stage, error) {
	design, err := r.decompose(in)
	if err != nil {
		return nil, err
	}
	x := in.observed()
	residual := &Residual{Confounds: design.coding, Means: numeric.Means(x)}
	complete := !slices.ContainsFunc(residual.Means, math.IsNaN)
	if !complete {
		if x, err = design.fillGaps(x); err != nil {
			return nil, err
		}
		residual.Means = numeric.Means(x)
	}
	if residual.Coefficients, err = design.leastSquares(x, residual.Means); err != nil {
		return nil, err
	}
	residual.Zeroed = residual.explainedFeatures(x, design.design, complete)
	return residual, nil
}

// explainedFeatures lists those of which only noise is left. Residuals cost a copy of the view,
// so they are formed only for the features whose first one is that small.
func (r *Residual) explainedFeatures(x *mat.Dense, d design, complete bool) (zeroed []int) {
	n, p := x.Dims()
	spreads := numeric.Norms(x, r.Means)
	noise := make([]float64, p)
	for j, spread := range spreads {
		noise[j] = explained * math.Hypot(spread, math.Sqrt(float64(n))*r.Means[j])
		if !complete {
			noise[j] += explainedWithGaps * spread
		}
	}
	first := r.subtract(input{x: numeric.Rows(x, []int{0})}, d.firstRow()).RawRowView(0)
	suspects := slices.DeleteFunc(lists.Range(p), func(j int) bool { return !(math.Abs(first[j]) < noise[j]) })
	if len(suspects) == 0 {
		return nil
	}
	own := Residual{Means: lists.Pick(r.Means, suspects)}
	if r.Coefficients != nil {
		own.Coefficients = numeric.Columns(r.Coefficients, suspects)
	}
	residuals := own.subtract(input{x: numeric.Columns(x, suspects), spare: true}, d)
	for at, norm := range numeric.Norms(residuals, make([]float64, len(suspects))) {
		if norm < noise[suspects[at]] {
			zeroed = append(zeroed, suspects[at])
		}
	}
	return zeroed
}

// Residual subtracts the means and the confounds' part, and zeroes some features. A gap stays one, and a guess at a gap becomes 0.
type Residual struct {
	Confounds Confounds `cbor:"confounds"`
	Means     []float64 `cbor:"means"`
	// Coefficients has a row per design column. It is nil if no confound varies.
	Coefficients *mat.Dense `cbor:"coefficients,omitempty"`
	// Zeroed lists the features that the confounds explain entirely.
	Zeroed []int `cbor:"zeroed,omitempty"`
}

func (r *Residual) effect() effect {
	return effect{sameColumns: true, byColumn: true, confounds: r.Confounds}
}

func (r *Residual) width(in int) (int, bool) {
	columns := r.Confounds.width()
	return in, columns > 0 && r.Confounds.valid() && len(r.Means) == in && allBelow(r.Zeroed, in) && (r.Coefficients == nil || hasShape(r.Coefficients, columns, in))
}

func (r *Residual) apply(in input) (matrix.Matrix, error) {
	design, err := newDesign(r.Confounds, in)
	if err != nil {
		return nil, err
	}
	residuals := r.subtract(in, design)
	for i, j := range in.guessed() {
		residuals.Set(i, j, 0)
	}
	return residuals, nil
}

func (r *Residual) subtract(in input, d design) *mat.Dense {
	out := in.eachRow(func(row []float64) { numeric.Axpy(row, -1, r.Means) })
	if r.Coefficients != nil {
		d.subtract(out, r.Coefficients)
	}
	n, _ := out.Dims()
	for i := range n {
		for _, j := range r.Zeroed {
			out.Set(i, j, 0)
		}
	}
	return out
}
