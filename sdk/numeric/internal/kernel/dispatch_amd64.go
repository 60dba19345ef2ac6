package kernel

import "golang.org/x/sys/cpu"

var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = cpu.X86.HasAVX512F
)

// laneMasks, read from index tileCols-n on, selects the first n lanes.
var laneMasks = [2 * tileCols]int64{-1, -1, -1, -1, -1, -1, -1, -1} //nolint:unused // The assembly reads it.

func multiplyTile(t *tile) {
	if useAVX2 {
		multiplyTileAVX2(t)
	} else {
		multiplyTileGo(t)
	}
}

func packAcross(dst, src []float64, offsets []int, means []float64, width, size int) {
	if useAVX2 {
		packAcrossAVX2(dst, src, offsets, means, width, size)
	} else {
		packAcrossGo(dst, src, offsets, means, width, size)
	}
}

func packAlong(dst, src []float64, stride, rows int, means []float64, width int) {
	done := 0
	if useAVX2 && rows == width {
		done = len(means) &^ 3
		packAlongAVX2(dst, src, stride, means[:done], width)
	}
	packAlongGo(dst[done*width:], src[done:], stride, rows, means[done:], width)
}

func dot(x, y []float64) float64 {
	if useAVX2 {
		return dotAVX2(x, y)
	}
	return dotGo(x, y)
}

func axpy(dst []float64, alpha float64, x []float64) {
	switch {
	case useAVX512 && len(x) >= 64:
		axpyAVX512(dst, alpha, x)
	case useAVX2:
		axpyAVX2(dst, alpha, x)
	default:
		axpyGo(dst, alpha, x)
	}
}

func dotRows(dst, x []float64, stride int, rows []int, t []float64) {
	switch {
	case useAVX512:
		dotRowsAVX512(dst, x, stride, rows, t)
	case useAVX2:
		dotRowsAVX2(dst, x, stride, rows, t)
	default:
		dotRowsGo(dst, x, stride, rows, t)
	}
}

func addRows(dst, x []float64, stride int, rows []int, weights []float64) {
	switch {
	case useAVX512:
		addRowsAVX512(dst, x, stride, rows, weights)
	case useAVX2:
		addRowsAVX2(dst, x, stride, rows, weights)
	default:
		addRowsGo(dst, x, stride, rows, weights)
	}
}

func rotate(x, y []float64, c, s float64) {
	if useAVX2 {
		rotateAVX2(x, y, c, s)
	} else {
		rotateGo(x, y, c, s)
	}
}

func stripSums(sums *[tileCols]float64, rows int, x []float64, stride int, origin []float64) {
	if useAVX2 {
		stripSumsAVX2(sums, rows, x, stride, origin)
	} else {
		stripSumsGo(sums, rows, x, stride, origin)
	}
}

func stripProducts(sums *[tileCols]float64, rows int, a []float64, strideA int, meansA, b []float64, strideB int, meansB []float64) {
	if useAVX2 {
		stripProductsAVX2(sums, rows, a, strideA, meansA, b, strideB, meansB)
	} else {
		stripProductsGo(sums, rows, a, strideA, meansA, b, strideB, meansB)
	}
}

func sweep(a []float64, first int, v, w, next, out []float64) {
	if useAVX2 {
		sweepAVX2(a, first, v, w, next, out)
	} else {
		sweepGo(a, first, v, w, next, out)
	}
}

func countBelow(diagonal, couplings []float64, shifts *Shifts, below *[8]int64) {
	if useAVX2 {
		countBelowAVX2(diagonal, couplings, shifts, below)
	} else {
		countBelowGo(diagonal, couplings, shifts, below)
	}
}

//go:noescape
func sweepAVX2(a []float64, first int, v, w, next, out []float64)

//go:noescape
func countBelowAVX2(diagonal, couplings []float64, shifts *Shifts, below *[8]int64)

//go:noescape
func multiplyTileAVX2(t *tile)

//go:noescape
func packAcrossAVX2(dst, src []float64, offsets []int, means []float64, width, size int)

//go:noescape
func packAlongAVX2(dst, src []float64, stride int, means []float64, width int)

//go:noescape
func dotAVX2(x, y []float64) float64

//go:noescape
func axpyAVX2(dst []float64, alpha float64, x []float64)

//go:noescape
func rotateAVX2(x, y []float64, c, s float64)

//go:noescape
func stripSumsAVX2(sums *[tileCols]float64, rows int, x []float64, stride int, origin []float64)

//go:noescape
func stripProductsAVX2(sums *[tileCols]float64, rows int, a []float64, strideA int, meansA, b []float64, strideB int, meansB []float64)

//go:noescape
func dotRowsAVX2(dst, x []float64, stride int, rows []int, t []float64)

//go:noescape
func dotRowsAVX512(dst, x []float64, stride int, rows []int, t []float64)

//go:noescape
func addRowsAVX2(dst, x []float64, stride int, rows []int, weights []float64)

//go:noescape
func addRowsAVX512(dst, x []float64, stride int, rows []int, weights []float64)

//go:noescape
func axpyAVX512(dst []float64, alpha float64, x []float64)
