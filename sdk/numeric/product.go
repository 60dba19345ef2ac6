package numeric

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

func init() { blas64.Use(kernel.BLAS{}) }

// Dot returns the inner product of a and b.
func Dot(a, b []float64) float64 {
	requireShape(len(a) == len(b))
	return kernel.Dot(a, b)
}

// Axpy adds alpha times x to dst.
func Axpy(dst []float64, alpha float64, x []float64) {
	requireShape(len(dst) == len(x))
	kernel.Axpy(dst, alpha, x)
}

// DotRows sets dst[i] to the inner product of t with the first len(t) entries of row rows[i] of x.
// It is about twice as fast as a [Dot] for each, and a row gives the same bits whatever the others.
func DotRows(dst []float64, x *mat.Dense, rows []int, t []float64) {
	requireShape(len(dst) == len(rows))
	kernel.DotRows(dst, x.RawMatrix(), rows, t)
}

// AddRows adds weights[i] times row rows[i] of x to dst, for each i in turn.
func AddRows(dst []float64, x *mat.Dense, rows []int, weights []float64) {
	requireShape(len(weights) == len(rows) && len(dst) == x.RawMatrix().Cols)
	kernel.AddRows(dst, x.RawMatrix(), rows, weights)
}

// Mul returns the product ab.
func Mul(a, b mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Mul(denseIfSymmetric(a), denseIfSymmetric(b))
	return &product
}

// denseIfSymmetric steers a product away from gonum's slow symmetric routine.
func denseIfSymmetric(x mat.Matrix) mat.Matrix {
	if symmetric, ok := x.(*mat.SymDense); ok {
		return mat.DenseCopyOf(symmetric)
	}
	return x
}

// CrossProduct returns A[orderA]'B[orderB] without copying the chosen rows.
// A nil order takes the rows as stored.
func CrossProduct(a *mat.Dense, orderA []int, b *mat.Dense, orderB []int) *mat.Dense {
	return multiplyFactors(kernel.Whole, columnFactor(a, nil, orderA), columnFactor(b, nil, orderB))
}

// Packed is a matrix A laid out for many products A'B.
type Packed struct{ factor productFactor }

// Pack copies a.
func Pack(a *mat.Dense) Packed {
	f := columnFactor(a, nil, nil)
	f.Operand = kernel.Pack(f.Operand, f.count, f.length)
	return Packed{f}
}

// Cross returns the bits of CrossProduct(a, nil, b, order).
func (a Packed) Cross(b *mat.Dense, order []int) *mat.Dense {
	return multiplyFactors(kernel.Whole, a.factor, columnFactor(b, nil, order))
}

// Scatter returns (A-meansA)'(B-meansB) over the given rows, or all if those
// are nil. It centres as Gram does.
func Scatter(a *mat.Dense, meansA []float64, b *mat.Dense, meansB []float64, rows []int) *mat.Dense {
	if a == b && slices.Equal(meansA, meansB) {
		gram := selfProduct(columnFactor(a, meansA, rows)).RawSymmetric()
		return mat.NewDense(gram.N, gram.N, gram.Data)
	}
	return multiplyFactors(kernel.Whole, columnFactor(a, meansA, rows), columnFactor(b, meansB, rows))
}

// Gram returns (X-means)'(X-means), with both triangles of its storage filled.
// Nil means leave X as it is. Entries are centred as they are read, so X is not
// copied and large means cost no accuracy.
func Gram(x *mat.Dense, means []float64) *mat.SymDense {
	return selfProduct(columnFactor(x, means, nil))
}

// RowGram returns (X-means)(X-means)', in the manner of Gram.
func RowGram(x *mat.Dense, means []float64) *mat.SymDense {
	return selfProduct(rowFactor(x, means))
}

// CenteredMul returns (X-means)W, centring as Gram does. A row of X gives the
// same bits alone as in any batch.
func CenteredMul(x *mat.Dense, means []float64, w *mat.Dense) *mat.Dense {
	return multiplyFactors(kernel.Whole, rowFactor(x, means), columnFactor(w, nil, nil))
}

// CenteredCross returns (X-means)'Z, centring as Gram does.
func CenteredCross(x *mat.Dense, means []float64, z *mat.Dense) *mat.Dense {
	return multiplyFactors(kernel.Whole, columnFactor(x, means, nil), columnFactor(z, nil, nil))
}

// CenteredCrossOver is CenteredCross for some rows of X, of which Z has one each.
func CenteredCrossOver(x *mat.Dense, means []float64, rows []int, z *mat.Dense) *mat.Dense {
	return multiplyFactors(kernel.Whole, columnFactor(x, means, rows), columnFactor(z, nil, nil))
}

// productFactor is a matrix seen as count vectors of one length.
type productFactor struct {
	kernel.Operand
	count, length int
}

func rowFactor(x *mat.Dense, means []float64) productFactor {
	raw := x.RawMatrix()
	requireShape(means == nil || len(means) == raw.Cols)
	return productFactor{kernel.Operand{Data: raw.Data, Stride: raw.Stride, Means: means}, raw.Rows, raw.Cols}
}

func columnFactor(x *mat.Dense, means []float64, order []int) productFactor {
	f := rowFactor(x, means)
	f.SumRows, f.Order, f.count, f.length = true, order, f.length, f.count
	if order != nil {
		for _, row := range order {
			if row < 0 || row >= f.length {
				panic(mat.ErrRowAccess)
			}
		}
		f.length = len(order)
	}
	return f
}

// multiplyFactors returns the inner products of a's vectors with b's.
func multiplyFactors(part kernel.Part, a, b productFactor) *mat.Dense {
	requireShape(a.length == b.length)
	product := mat.NewDense(a.count, b.count, nil)
	// A new page that is read before it is written faults twice, and the second time stalls all cores.
	for at, data := 0, product.RawMatrix().Data; at < len(data); at += 512 {
		data[at] = 0
	}
	kernel.AddProduct(part, a.count, b.count, a.length, 1, a.Operand, b.Operand, product.RawMatrix().Data, b.count)
	return product
}

func selfProduct(f productFactor) *mat.SymDense {
	product := mat.NewSymDense(f.count, multiplyFactors(kernel.Upper, f, f).RawMatrix().Data)
	mirrored(product.RawSymmetric())
	return product
}

// mirrored fills the lower triangle of a's storage, and returns the whole.
func mirrored(a blas64.Symmetric) *mat.Dense {
	// A band of rows at a time uses each cache line whole.
	const band = 8
	for from := 0; from < a.N; from += band {
		for j := from + 1; j < a.N; j++ {
			for i := from; i < min(from+band, j); i++ {
				a.Data[j*a.Stride+i] = a.Data[i*a.Stride+j]
			}
		}
	}
	whole := &mat.Dense{}
	whole.SetRawMatrix(blas64.General{Rows: a.N, Cols: a.N, Stride: a.Stride, Data: a.Data})
	return whole
}

func requireShape(ok bool) {
	if !ok {
		panic(mat.ErrShape)
	}
}
