package resample

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// FillGaps replaces each NaN by the fitted value of a regression on its column's other rows. A filled cell then has
// the residual 0, and a regression on all rows gives the same slopes (Yates, 1933). residuals is the regression's
// orthogonal projection, for centred columns. It returns x itself if there is no gap.
func FillGaps(x *mat.Dense, residuals func(*mat.Dense) *mat.Dense) *mat.Dense {
	const together = 128 // Columns share each product, but their copies should stay small.
	if numeric.Finite(x) {
		return x
	}
	filled := mat.DenseCopyOf(x)
	project := func(v *mat.Dense) *mat.Dense { return residuals(numeric.Centered(v, numeric.Means(v))) }
	for columns := range slices.Chunk(columnsWithGaps(x), together) {
		part := numeric.Columns(x, columns)
		fillColumns(part, project)
		for at, j := range columns {
			filled.SetCol(j, mat.Col(nil, at, part))
		}
	}
	return filled
}

func columnsWithGaps(x *mat.Dense) (columns []int) {
	for j, mean := range numeric.Means(x) {
		if math.IsNaN(mean) {
			columns = append(columns, j)
		}
	}
	return columns
}

// fillColumns starts from each column's mean, and minimises its sum of squared residuals over the gaps.
func fillColumns(x *mat.Dense, project func(*mat.Dense) *mat.Dense) {
	const tolerance, mostSteps = 1e-12, 500
	n, p := x.Dims()
	searches := make([]*gapSearch, p)
	for j := range searches {
		searches[j] = startAtMean(x, j)
	}
	norms := numeric.Norms(x, numeric.Means(x))
	residuals := project(x)
	for j, s := range searches {
		s.residuals = s.pick(residuals)
		s.direction = slices.Clone(s.residuals)
		s.enough = tolerance * norms[j]
	}
	directions := mat.NewDense(n, p, nil)
	for range mostSteps {
		searches = slices.DeleteFunc(searches, (*gapSearch).done)
		if len(searches) == 0 {
			return
		}
		for _, s := range searches {
			for at, row := range s.rows {
				directions.Set(row, s.column, s.direction[at])
			}
		}
		projected := project(directions)
		for _, s := range searches {
			s.step(x, s.pick(projected))
		}
	}
}

// gapSearch is the method of conjugate gradients (Hestenes and Stiefel, 1952) for the gaps of one column.
type gapSearch struct {
	column int
	rows   []int
	// residuals and direction have an entry per gap. The search ends once the residuals' norm is down to enough.
	residuals, direction []float64
	enough               float64
}

func startAtMean(x *mat.Dense, column int) *gapSearch {
	s := &gapSearch{column: column}
	values := mat.Col(nil, column, x)
	for row, v := range values {
		if math.IsNaN(v) {
			s.rows = append(s.rows, row)
		}
	}
	observed := slices.DeleteFunc(values, math.IsNaN)
	mean := floats.Sum(observed) / float64(max(len(observed), 1))
	for _, row := range s.rows {
		x.Set(row, column, mean)
	}
	return s
}

func (s *gapSearch) pick(x *mat.Dense) []float64 {
	values := make([]float64, len(s.rows))
	for at, row := range s.rows {
		values[at] = x.At(row, s.column)
	}
	return values
}

func (s *gapSearch) done() bool { return !(floats.Norm(s.residuals, 2) > s.enough) }

// step takes the projection of the direction, at the gaps.
func (s *gapSearch) step(x *mat.Dense, projected []float64) {
	const flat = 1e-9
	curvature := numeric.Dot(s.direction, projected)
	if !(curvature > flat*numeric.Dot(s.direction, s.direction)) {
		// The observed rows do not decide this direction, as when a whole site lacks the feature.
		clear(s.residuals)
		return
	}
	before := numeric.Dot(s.residuals, s.residuals)
	length := before / curvature
	for at, row := range s.rows {
		x.Set(row, s.column, x.At(row, s.column)-length*s.direction[at])
	}
	numeric.Axpy(s.residuals, -length, projected)
	floats.AddScaledTo(s.direction, s.residuals, numeric.Dot(s.residuals, s.residuals)/before, s.direction)
}

// Among applies f to the rows of x that are not left out, and gives zeros for those that are, unless they are absent. left is in increasing order.
func Among(x *mat.Dense, left []int, f func(*mat.Dense) *mat.Dense) *mat.Dense {
	if len(left) == 0 {
		return f(x)
	}
	n, k := x.Dims()
	out := mat.NewDense(n, k, nil)
	rows := Others(n, left)
	if len(rows) > 0 {
		own := f(absent.Centered(numeric.Rows(x, rows))) // So that the zeros lie at the mean.
		for at, row := range rows {
			out.SetRow(row, own.RawRowView(at))
		}
	}
	return absent.Except(out, absent.Present(x))
}

// Others lists those of n rows that are not among some, which are in increasing order.
func Others(n int, some []int) []int {
	rows := make([]int, 0, n-len(some))
	for row := range n {
		_, found := slices.BinarySearch(some, row)
		if !found {
			rows = append(rows, row)
		}
	}
	return rows
}
