package kernel

import "gonum.org/v1/gonum/blas/blas64"

// ColumnSums returns the sum of each column of x-origin, added in row order.
func ColumnSums(x blas64.General, origin []float64) []float64 {
	require(fits(x.Rows, x.Cols, x.Data, x.Stride) && len(origin) >= x.Cols)
	return sumStrips(x.Rows, x.Cols, func(sums *[tileCols]float64, rows, cols span) {
		stripSums(sums, rows.len(), x.Data[rows.from*x.Stride+cols.from:], x.Stride, origin[cols.from:cols.to])
	})
}

// ColumnProducts returns the inner product of each column of a-meansA with the
// same column of b-meansB, added in row order.
func ColumnProducts(a blas64.General, meansA []float64, b blas64.General, meansB []float64) []float64 {
	n, p := a.Rows, a.Cols
	require(fits(n, p, a.Data, a.Stride) && fits(n, p, b.Data, b.Stride) && b.Rows >= n && b.Cols >= p && len(meansA) >= p && len(meansB) >= p)
	return sumStrips(n, p, func(sums *[tileCols]float64, rows, cols span) {
		stripProducts(sums, rows.len(),
			a.Data[rows.from*a.Stride+cols.from:], a.Stride, meansA[cols.from:cols.to],
			b.Data[rows.from*b.Stride+cols.from:], b.Stride, meansB[cols.from:cols.to])
	})
}

// sumStrips covers an n x p matrix with strips of at most tileCols columns.
func sumStrips(n, p int, add func(sums *[tileCols]float64, rows, cols span)) []float64 {
	sums := make([]float64, p+tileCols-1)
	// Few rows at a time keep the reading of a wide matrix close to sequential.
	block := max(16, 2048/p)
	for i := 0; i < n; i += block {
		for j := 0; j < p; j += tileCols {
			add((*[tileCols]float64)(sums[j:]), span{i, min(n, i+block)}, span{j, min(p, j+tileCols)})
		}
	}
	return sums[:p:p]
}

func stripSumsGo(sums *[tileCols]float64, rows int, x []float64, stride int, origin []float64) {
	for i := range rows {
		for j, v := range x[i*stride:][:len(origin)] {
			sums[j] += v - origin[j]
		}
	}
}

func stripProductsGo(sums *[tileCols]float64, rows int, a []float64, strideA int, meansA, b []float64, strideB int, meansB []float64) {
	for i := range rows {
		for j, v := range a[i*strideA:][:len(meansA)] {
			sums[j] += float64((v - meansA[j]) * (b[i*strideB+j] - meansB[j]))
		}
	}
}
