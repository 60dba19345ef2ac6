package sparse

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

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
	roots [startKinds]func() root
	// serial orders views by age. The newest of a fit's views remembers their problem, for the next candidate.
	serial int64
	last   atomic.Pointer[joined]
	// all lists the features, and lastProducts are DIABLO's.
	all          func() []int
	lastProducts atomic.Pointer[outcomeProducts]
}

var serials atomic.Int64

// scaleLimit bounds the columns' lengths, as a start takes their eighth powers.
const scaleLimit = 1e30

// prepare can standardize the columns, with divisor n.
func prepare(req sdk.PrepareRequest, standardize bool) (*prepared, error) {
	n, p := req.View.Dims()
	v := &prepared{x: req.View, centred: req.Params.Bool(sdk.Center), means: numeric.Means(req.View), serial: serials.Add(1)}
	spreads := numeric.Norms(v.x, v.means)
	if err := numeric.CheckScales(spreads, scaleLimit); err != nil && !standardize {
		return nil, err
	}
	v.factors = numeric.Reciprocals(math.Sqrt(float64(n)), spreads)
	if !v.centred {
		clear(v.means)
	}
	for j := 0; j < p && !standardize; j++ {
		v.factors[j] = float64(oneIf(v.factors[j] != 0))
	}
	v.design = design{columns: transposed(v.x, v.means, v.factors), norms: make([]float64, p)}
	v.norms = v.currentNorms()
	v.gram = sync.OnceValue(func() *mat.SymDense { return numeric.RowGram(v.columns, nil) })
	v.all = sync.OnceValue(func() []int {
		all := make([]int, p)
		for j := range all {
			all[j] = j
		}
		return all
	})
	for kind := range startKinds {
		v.roots[kind] = sync.OnceValue(func() root { return v.root(kind) })
	}
	return v, nil
}

// transposed returns the centred and scaled columns as rows. A band of rows at a time uses each cache line whole.
func transposed(x *mat.Dense, means, factors []float64) *mat.Dense {
	const band = 8
	n, p := x.Dims()
	from, to := x.RawMatrix(), make([]float64, p*n)
	for first := 0; first < n; first += band {
		for j, mean := range means {
			out := to[j*n+first : j*n+min(n, first+band)]
			for i := range out {
				out[i] = (from.Data[(first+i)*from.Stride+j] - mean) * factors[j]
			}
		}
	}
	return mat.NewDense(p, n, to)
}

// design is a view X as the solvers see it.
type design struct {
	// columns is X': a contiguous row per feature. It may be shared between fits.
	columns *mat.Dense
	// norms are the columns' lengths before any deflation, 0 if constant.
	norms []float64
}

// designOf is for columns whose norms are not needed.
func designOf(columns *mat.Dense) design {
	return design{columns, make([]float64, columns.RawMatrix().Rows)}
}

func (x design) features() int { return len(x.norms) }

func (x design) varyingCount() int {
	return floats.Count(func(norm float64) bool { return norm > 0 }, x.norms)
}

// length is that of a column or a score, which may be less than the number of samples.
func (x design) length() int { return x.columns.RawMatrix().Cols }

func (x design) column(j int) []float64 { return x.columns.RawRowView(j) }

// chunk is the number of features in one call of a kernel.
const chunk = 128

// score sets dst to Xw, touching only the columns with a weight.
func (x design) score(dst, w []float64) {
	clear(dst)
	var features [chunk]int
	var weights [chunk]float64
	count := 0
	for j, weight := range w {
		features[count], weights[count] = j, weight
		count += oneIf(weight != 0)
		if count == chunk || j == len(w)-1 {
			numeric.AddRows(dst, x.columns, features[:count], weights[:count])
			count = 0
		}
	}
}

// project sets dst to X't.
func (x design) project(dst, t []float64) {
	var features [chunk]int
	for first := 0; first < len(dst); first += chunk {
		count := min(chunk, len(dst)-first)
		for at := range count {
			features[at] = first + at
		}
		numeric.DotRows(dst[first:first+count], x.columns, features[:count], t)
	}
}

// oneIf compiles without a branch, which a test of random values would mispredict.
func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func norm(v []float64) float64 { return math.Sqrt(numeric.Dot(v, v)) }

func isZero(v []float64) bool {
	return !slices.ContainsFunc(v, func(value float64) bool { return value != 0 })
}

// soft moves g towards 0 by the threshold, stopping there.
func soft(g, threshold float64) float64 { return g - max(-threshold, min(threshold, g)) }
