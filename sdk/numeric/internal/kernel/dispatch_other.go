//go:build !amd64

package kernel

func suitsWideTiles(_, _ int) bool { return false }

func (*product) wideBlock(_, _, _ span) (done bool) { return false }

func packAcross(dst, src []float64, offsets []int, means []float64, width, size int) {
	packAcrossGo(dst, src, offsets, means, width, size)
}

func packAlong(dst, src []float64, stride, rows int, means []float64, width int) {
	packAlongGo(dst, src, stride, rows, means, width)
}

func dot(x, y []float64) float64 {
	return dotGo(x, y)
}

func axpy(dst []float64, alpha float64, x []float64) {
	axpyGo(dst, alpha, x)
}

func rotate(x, y []float64, c, s float64) {
	rotateGo(x, y, c, s)
}

func stripSums(sums *[tileCols]float64, rows int, x []float64, stride int, origin []float64) {
	stripSumsGo(sums, rows, x, stride, origin)
}

func stripProducts(sums *[tileCols]float64, rows int, a []float64, strideA int, meansA, b []float64, strideB int, meansB []float64) {
	stripProductsGo(sums, rows, a, strideA, meansA, b, strideB, meansB)
}

func sweep(a []float64, first int, v, w, next, out []float64) {
	sweepGo(a, first, v, w, next, out)
}

func countBelow(diagonal, couplings []float64, shifts *Shifts, below *[8]int64) {
	countBelowGo(diagonal, couplings, shifts, below)
}

func dotRows(dst, x []float64, stride int, rows []int, t []float64) {
	dotRowsGo(dst, x, stride, rows, t)
}

func addRows(dst, x []float64, stride int, rows []int, weights []float64) {
	addRowsGo(dst, x, stride, rows, weights)
}
