package numeric

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// Multiview describes M views along their principal directions, which is all
// that the exact multiview solvers need. Their cost does not depend on the
// number of rows, apart from one call of Cross for each pair of views.
//
// Below, S is the covariance of all views side by side, D its block diagonal,
// and B the block diagonal of B_i = (1-c_i) S_ii + c_i I. A solver returns
// [ErrTooFewComponents] if k exceeds a view's number of directions.
type Multiview struct {
	// Variances holds each view's variance along its directions: positive and decreasing.
	Variances [][]float64
	// Cross returns U_i'U_j for i < j: the correlations of view i's directions
	// (rows) with view j's. The solvers do not change it.
	Cross func(i, j int) *mat.Dense
}

// Pair numbers the pairs of views i < j in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
func Pair(i, j int) int { return j*(j-1)/2 + i }

// Components are the k leading solutions of a multiview problem.
type Components struct {
	// Values are the eigenvalues, decreasing.
	Values []float64
	// Coordinates holds each view's weights on its directions (rank x k), for
	// [Basis.Expand]. A component's sign is arbitrary but common to all views.
	Coordinates []*mat.Dense
}

// NewMultiview describes views by their bases.
func NewMultiview(bases []*Basis) Multiview {
	variances := make([][]float64, len(bases))
	for i, basis := range bases {
		variances[i] = basis.Variances()
	}
	return Multiview{Variances: variances, Cross: func(i, j int) *mat.Dense { return bases[i].Cross(bases[j]) }}
}

// MCCA solves (S - D)w = lambda Bw with w'Bw = M (Kettenring, 1971). With two
// views this is ridge CCA, and w_i'B_i w_i = 1 in each.
func (m Multiview) MCCA(c []float64, k int) (Components, error) {
	views := make([]whitenedView, len(m.Variances))
	for i, variances := range m.Variances {
		views[i] = whitenView(variances, c[i])
	}
	return m.solve(views, k, func(int, float64) float64 { return float64(len(views)) })
}

// GCCA finds the leading eigenvectors H of sum_i m_i X_i B_i^-1 X_i', with
// H'H/(n-1) = I, and returns the regressions B_i^-1 X_i'H/(n-1) (Carroll, 1968).
//
// H is never formed. If Y joins the whitened views, each times sqrt(m_i), and v
// is a unit eigenvector of its covariance, then Y'h/(n-1) = sqrt(lambda) v.
func (m Multiview) GCCA(c, viewWeights []float64, k int) (Components, error) {
	views := make([]whitenedView, len(m.Variances))
	for i, variances := range m.Variances {
		view := whitenView(variances, c[i])
		for d, deviation := range view.deviations {
			view.deviations[d] = math.Sqrt(viewWeights[i]) * deviation
			view.diagonal[d] = viewWeights[i] * deviation * deviation
		}
		views[i] = view
	}
	return m.solve(views, k, func(i int, lambda float64) float64 { return lambda / viewWeights[i] })
}

// EY minimises the loss of [EY.SetRidge] plus sum_i alpha_i |W_i|²/2, where
// nil alphas are zero. The optimum solves (S - cD - P)w = mu Bw with w'Bw =
// M mu, P being M alpha_i/4 on view i's diagonal, and its value is [EYOptimum].
// A mu <= 0 would be an all-zero component, and is [ErrTooFewComponents].
func (m Multiview) EY(c float64, alphas []float64, k int) (Components, error) {
	count := float64(len(m.Variances))
	views := make([]whitenedView, len(m.Variances))
	for i, variances := range m.Variances {
		var alpha float64
		if alphas != nil {
			alpha = alphas[i]
		}
		// A direction that the penalty swamps gets no weight, and its huge
		// diagonal entry would cost the others their precision.
		if swamped := slices.IndexFunc(variances, func(l float64) bool { return shrunk(l, c) <= 1e-8*alpha }); swamped >= 0 {
			variances = variances[:swamped]
		}
		views[i] = whitenView(variances, c)
		for d, l := range variances {
			views[i].diagonal[d] = ((1-c)*l - count*alpha/4) / shrunk(l, c)
		}
	}
	components, err := m.solve(views, k, func(_ int, mu float64) float64 { return count * mu })
	if err == nil && !allPositive(components.Values) {
		return Components{}, ErrTooFewComponents
	}
	return components, err
}

// whitenedView is a view in coordinates where its B is the identity. Each
// field has a value per direction.
type whitenedView struct {
	toWeights  []float64 // B^(-1/2)
	deviations []float64 // scale the view's blocks of correlations
	diagonal   []float64 // the view's own block in the eigenproblem
}

func shrunk(variance, c float64) float64 { return (1-c)*variance + c }

// Whitening returns the diagonal of B^(-1/2) for a view along its principal directions, with 0 where B is 0.
func Whitening(variances []float64, c float64) []float64 {
	factors := make([]float64, len(variances))
	for d, l := range variances {
		if b := shrunk(l, c); b > 0 {
			factors[d] = 1 / math.Sqrt(b)
		}
	}
	return factors
}

func whitenView(variances []float64, c float64) whitenedView {
	rank := len(variances)
	view := whitenedView{Whitening(variances, c), make([]float64, rank), make([]float64, rank)}
	for d, l := range variances {
		view.deviations[d] = math.Sqrt(l / shrunk(l, c))
	}
	return view
}

// solve finds the leading unit eigenvectors of the whitened problem, multiplies
// each view's part by the root of squaredScale, and undoes the whitening.
func (m Multiview) solve(views []whitenedView, k int, squaredScale func(view int, value float64) float64) (Components, error) {
	if slices.ContainsFunc(views, func(v whitenedView) bool { return len(v.diagonal) < k }) {
		return Components{}, ErrTooFewComponents
	}
	leading := m.leadingByEigen
	if len(views) == 2 && hasConstantDiagonal(views) {
		leading = m.leadingBySVD
	}
	values, parts, err := leading(views, k)
	if err != nil {
		return Components{}, err
	}
	components := Components{Values: values, Coordinates: make([]*mat.Dense, len(views))}
	squares := make([]float64, k)
	for i, view := range views {
		for d, value := range values {
			squares[d] = squaredScale(i, value)
		}
		coordinates := mat.NewDense(len(m.Variances[i]), k, nil)
		for r, factor := range view.toWeights {
			Axpy(coordinates.RawRowView(r), factor, parts[i].RawRowView(r))
		}
		ScaleColumns(coordinates, roots(squares))
		components.Coordinates[i] = coordinates
	}
	return components, nil
}

func hasConstantDiagonal(views []whitenedView) bool {
	differs := func(v float64) bool { return v != views[0].diagonal[0] }
	return !slices.ContainsFunc(views, func(v whitenedView) bool { return slices.ContainsFunc(v.diagonal, differs) })
}

// blocks spare each of many small fits the finding and clearing of new memory.
var blocks = sync.Pool{New: func() any { return new([]float64) }}

// leadingBySVD uses that [aI K; K' aI] has the eigenvalues a + s and the
// eigenvectors (u, v)/sqrt(2), for each singular triple of K.
func (m Multiview) leadingBySVD(views []whitenedView, k int) ([]float64, []*mat.Dense, error) {
	rows, columns, buffer := len(views[0].diagonal), len(views[1].diagonal), blocks.Get().(*[]float64)
	defer blocks.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], rows*columns)
	block := mat.NewDense(rows, columns, (*buffer)[:rows*columns])
	m.fillBlock(block, views, 0, 1)
	values, u, v, err := TopSVD(block, k)
	if err != nil {
		return nil, nil, err
	}
	for d := range values {
		values[d] += views[0].diagonal[0]
	}
	u.Scale(1/math.Sqrt2, u)
	v.Scale(1/math.Sqrt2, v)
	return values, []*mat.Dense{u, v}, nil
}

func (m Multiview) leadingByEigen(views []whitenedView, k int) ([]float64, []*mat.Dense, error) {
	starts := make([]int, len(views)+1)
	for i, view := range views {
		starts[i+1] = starts[i] + len(view.diagonal)
	}
	order := starts[len(views)]
	upper := mat.NewDense(order, order, nil)
	for i, view := range views {
		for d, v := range view.diagonal {
			upper.Set(starts[i]+d, starts[i]+d, v)
		}
		for j := i + 1; j < len(views); j++ {
			m.fillBlock(upper.Slice(starts[i], starts[i+1], starts[j], starts[j+1]).(*mat.Dense), views, i, j)
		}
	}
	values, vectors, err := topEigenPenalised(mat.NewSymDense(order, upper.RawMatrix().Data), k, float64(len(views)))
	if err != nil {
		return nil, nil, err
	}
	parts := make([]*mat.Dense, len(views))
	for i := range parts {
		parts[i] = vectors.Slice(starts[i], starts[i+1], 0, k).(*mat.Dense)
	}
	return values, parts, nil
}

// fillBlock sets dst to the covariance of whitened views i and j.
func (m Multiview) fillBlock(dst *mat.Dense, views []whitenedView, i, j int) {
	cross := m.Cross(i, j)
	for r, left := range views[i].deviations {
		rights := views[j].deviations
		from, to := cross.RawRowView(r)[:len(rights)], dst.RawRowView(r)[:len(rights)]
		for s, right := range rights {
			to[s] = left * right * from[s]
		}
	}
}
