package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// testScores are a model's scores of rows that it has not seen.
type testScores struct {
	// rows index the samples.
	rows []int
	// views has each view's scores, centred and with variance 1 (divisor m) on the rows that have it. It is nil if the fit failed.
	views []*mat.Dense
}

// standardise leaves a constant column at zero, and absent rows absent.
func standardise(scores *mat.Dense) *mat.Dense {
	return absent.Around(scores, func(own *mat.Dense) *mat.Dense {
		units := numeric.UnitColumns(own)
		floats.Scale(math.Sqrt(float64(own.RawMatrix().Rows)), units.RawMatrix().Data)
		return units
	})
}

// statistic is z_d for all views together, and for each alone.
type statistic struct {
	All float64
	// ByView is empty if every fit failed.
	ByView []float64
}

func (z statistic) ofView(view int) float64 {
	if len(z.ByView) == 0 {
		return 0
	}
	return z.ByView[view]
}

// spareRows is the least by which a test fold's size must exceed the dimension.
const spareRows = 3

// studentised returns z_d, which is near standard normal unless the views' first d scores share d factors:
//
//	z_d = Σe / √(Σe²) · √((m-d) / (m-1))
//
// Here e adds up a unit's terms over views and folds, and m is the mean size of a test fold. Dividing by
// √(Σe²) keeps a permutation test valid when the views are uncorrelated but dependent, as when the same rows
// are noisy in both (DiCiccio and Romano, 2017). The last factor pays for choosing directions on the test rows.
// units gives each row's unit: itself, or a block that is exchanged whole. A row has no term for a view that it lacks.
func studentised(folds []testScores, d int, units []int) statistic {
	var byView [][]float64
	for _, fold := range folds {
		for i := range fold.views {
			if i == len(byView) {
				byView = append(byView, make([]float64, len(units)))
			}
			for at, term := range terms(absent.Zeroed(fold.views[i]), fit.SumOfOthers(fold.views, i), d) {
				byView[i][units[fold.rows[at]]] += term
			}
		}
	}
	m := meanSize(folds)
	z := func(e []float64) float64 {
		if m < float64(d+spareRows) {
			return 0
		}
		return selfNormalised(e) * math.Sqrt((m-float64(d))/(m-1))
	}
	all := make([]float64, len(units))
	for _, e := range byView {
		floats.Add(all, e)
	}
	return statistic{z(all), lists.Map(byView, z)}
}

// selfNormalised is Σe / √(Σe²), or 0 if every term is.
func selfNormalised(e []float64) float64 {
	squares := numeric.Dot(e, e)
	if squares == 0 {
		return 0
	}
	return floats.Sum(e) / math.Sqrt(squares)
}

func meanSize(folds []testScores) (m float64) {
	for _, fold := range folds {
		m += float64(len(fold.rows))
	}
	return m / float64(len(folds))
}

// terms returns each row's share of the weakest link between the first d columns of own and of others. With U
// and V those columns whitened, and a and b the singular vectors of U'V for its smallest singular value, it is
//
//	sign(det U'V) · (Ua)_r · (Vb)_r
//
// On rows that the model has not seen, that determinant has expectation zero whenever the scores share
// fewer than d factors, by the Cauchy-Binet formula. The terms are nil if either side lacks full rank.
func terms(own, others *mat.Dense, d int) []float64 {
	u, v := whiten(own, d), whiten(others, d)
	if u == nil || v == nil {
		return nil
	}
	if d == 1 {
		return floats.MulTo(u.RawMatrix().Data, u.RawMatrix().Data, v.RawMatrix().Data)
	}
	cross := numeric.Mul(u.T(), v)
	var svd mat.SVD
	if !svd.Factorize(cross, mat.SVDThin) {
		return nil
	}
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	_, sign := mat.LogDet(cross)
	products := numeric.Mul(u, left.ColView(d-1)).RawMatrix().Data
	floats.Mul(products, numeric.Mul(v, right.ColView(d-1)).RawMatrix().Data)
	floats.Scale(sign, products)
	return products
}

// whiten returns X L⁻ᵀ for the first d columns of x, where LLᵀ = X'X/m, or nil if those lack full rank.
// That is Gram-Schmidt. The columns are sums of standardised scores, so their own size is about 1.
func whiten(x *mat.Dense, d int) *mat.Dense {
	const roundingNoise = 1e-7
	m, _ := x.Dims()
	white := mat.NewDense(m, d, nil)
	var earlier [][]float64
	for j := range d {
		column := mat.Col(nil, j, x)
		for _, q := range earlier {
			numeric.Axpy(column, -numeric.Dot(q, column)/float64(m), q)
		}
		size := math.Sqrt(numeric.Dot(column, column) / float64(m))
		if size < roundingNoise {
			return nil
		}
		floats.Scale(1/size, column)
		white.SetCol(j, column)
		earlier = append(earlier, column)
	}
	return white
}
