package numeric

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Dot returns the inner product of a and b.
func Dot(a, b []float64) float64 { return floats.Dot(a, b) }

// Axpy adds alpha times x to dst.
func Axpy(dst []float64, alpha float64, x []float64) { floats.AddScaled(dst, alpha, x) }

// Mul returns the product ab.
func Mul(a, b mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Mul(a, b)
	return &product
}

// CrossProduct returns A[orderA]'B[orderB]. A nil order takes the rows as stored.
func CrossProduct(a *mat.Dense, orderA []int, b *mat.Dense, orderB []int) *mat.Dense {
	return Mul(Rows(a, orderA).T(), Rows(b, orderB))
}

// Gram returns (X-means)'(X-means). Nil means leave X as it is.
func Gram(x *mat.Dense, means []float64) *mat.SymDense {
	g := CenteredCross(x, means, lessMeans(x, means)).RawMatrix()
	return mat.NewSymDense(g.Rows, g.Data)
}

// RowGram returns (X-means)(X-means)'. Nil means leave X as it is.
func RowGram(x *mat.Dense, means []float64) *mat.SymDense {
	x = lessMeans(x, means)
	g := Mul(x, x.T()).RawMatrix()
	return mat.NewSymDense(g.Rows, g.Data)
}

// CenteredMul returns (X-means)W. Nil means leave X as it is.
func CenteredMul(x *mat.Dense, means []float64, w *mat.Dense) *mat.Dense {
	return Mul(lessMeans(x, means), w)
}

// CenteredCross returns (X-means)'Z. Nil means leave X as it is.
func CenteredCross(x *mat.Dense, means []float64, z *mat.Dense) *mat.Dense {
	return Mul(lessMeans(x, means).T(), z)
}

func lessMeans(x *mat.Dense, means []float64) *mat.Dense {
	if means == nil {
		return x
	}
	return Centered(x, means)
}
