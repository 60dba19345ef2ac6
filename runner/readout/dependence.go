package readout

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Dependence has a row for each column of x, with the share of each score's variance that lies between
// that column's deciles. Unlike a loading, it sees a curve. It is Pearson's correlation ratio η², less
// its bias (Kelley, 1935), and 0 unless it passes the F-test at 0.05 over the number of columns.
func Dependence(x matrix.Matrix, scores *mat.Dense) *mat.Dense {
	all := mat.NewDense(matrix.Width(x), scores.RawMatrix().Cols, nil)
	for places, block := range matrix.Blocks(x) {
		own := dependenceOf(numeric.Rows(block, absent.Present(scores)), absent.Own(scores), 0.05/float64(matrix.Width(x)))
		for at, j := range places {
			all.SetRow(j, own.RawRowView(at))
		}
	}
	return all
}

func dependenceOf(x, scores *mat.Dense, level float64) *mat.Dense {
	n, p := x.Dims()
	units := numeric.UnitColumns(scores)
	_, k := units.Dims()
	bins := min(10, max(2, n/8))
	dependence := mat.NewDense(p, k, nil)
	if n <= bins {
		return dependence
	}
	chance := distuv.Beta{Alpha: float64(bins-1) / 2, Beta: float64(n-bins) / 2}.Quantile(1 - level)
	values, order := make([]float64, n), make([]int, n)
	for j := range p {
		floats.Argsort(mat.Col(values, j, x), order)
		shares := dependence.RawRowView(j)
		for bin, first := 1, 0; first < n; bin++ {
			end := max(bin*n/bins, first+1)
			for end < n && values[end] == values[end-1] {
				end++ // Ties stay together.
			}
			for d, mean := range numeric.Means(numeric.Rows(units, order[first:end])) {
				shares[d] += float64(end-first) * mean * mean
			}
			first = end
		}
		for d, share := range shares {
			shares[d] = 0
			if share > chance {
				shares[d] = 1 - (1-share)*float64(n-1)/float64(n-bins)
			}
		}
	}
	return dependence
}
