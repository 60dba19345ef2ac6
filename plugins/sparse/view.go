package sparse

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// viewPreparer gives the estimator that embeds it Prepare and Load. Its
// Spec.PrepareUses must list center.
type viewPreparer struct{ sdk.LinearLoader }

// Prepare implements [sdk.Preparer].
func (viewPreparer) Prepare(_ context.Context, req sdk.PrepareRequest) (any, error) {
	return prepare(req, false)
}

// prepared is what all fits of one view share, in the stored order of its rows.
type prepared struct {
	x       *mat.Dense
	centred bool
	means   []float64
	// factors turn the view's centred features into its columns, and so the
	// columns' weights into the features'. They are 0 for constant features.
	factors []float64
	design
	// gram and roots are computed when a fit first needs them.
	gram  func() *mat.SymDense
	roots [startKinds]func() *mat.Dense
}

// scaleLimit bounds the columns' lengths, as a start takes their eighth powers.
const scaleLimit = 1e30

// prepare can standardize the columns, with divisor n.
func prepare(req sdk.PrepareRequest, standardize bool) (*prepared, error) {
	n, p := req.View.Dims()
	v := &prepared{x: req.View, centred: req.Params.Bool(sdk.Center), means: numeric.Means(req.View)}
	spreads := numeric.Norms(v.x, v.means)
	if err := numeric.CheckScales(spreads, scaleLimit); err != nil && !standardize {
		return nil, err
	}
	v.factors = numeric.Reciprocals(math.Sqrt(float64(n)), spreads)
	if !v.centred {
		clear(v.means)
	}
	v.design = design{columns: mat.DenseCopyOf(v.x.T()), norms: make([]float64, p)}
	for j := range p {
		if !standardize && v.factors[j] != 0 {
			v.factors[j] = 1
		}
		column := v.column(j)
		for s, value := range column {
			column[s] = (value - v.means[j]) * v.factors[j]
		}
		v.norms[j] = norm(column)
	}
	v.gram = sync.OnceValue(func() *mat.SymDense { return numeric.RowGram(v.columns, nil) })
	for kind := range startKinds {
		v.roots[kind] = sync.OnceValue(func() *mat.Dense { return v.root(kind) })
	}
	return v, nil
}

// design is a view X as the solvers see it.
type design struct {
	// columns is X': a contiguous row per feature. It may be shared between fits.
	columns *mat.Dense
	// norms are the columns' lengths before any deflation, 0 if constant.
	norms []float64
}

func (x design) features() int { return len(x.norms) }

func (x design) varyingCount() int {
	return floats.Count(func(norm float64) bool { return norm > 0 }, x.norms)
}

// length is that of a column or a score, which may be less than the number of samples.
func (x design) length() int { return x.columns.RawMatrix().Cols }

func (x design) column(j int) []float64 { return x.columns.RawRowView(j) }

// score sets dst to Xw, touching only the columns with a weight.
func (x design) score(dst, w []float64) {
	clear(dst)
	for j, weight := range w {
		if weight != 0 {
			numeric.Axpy(dst, weight, x.column(j))
		}
	}
}

// project sets dst to X't.
func (x design) project(dst, t []float64) {
	for j := range dst {
		dst[j] = numeric.Dot(x.column(j), t)
	}
}

func norm(v []float64) float64 { return math.Sqrt(numeric.Dot(v, v)) }

func isZero(v []float64) bool {
	return !slices.ContainsFunc(v, func(value float64) bool { return value != 0 })
}

// soft moves g towards 0 by the threshold, stopping there.
func soft(g, threshold float64) float64 {
	if math.Abs(g) <= threshold {
		return 0
	}
	return g - math.Copysign(threshold, g)
}
