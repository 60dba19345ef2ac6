package numeric

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// tallGram is [Gram], with a shortcut for a large X in which most cells of a column have one value, as counts do after scaling.
// With F those values in every row, S = X - F is sparse. With s its column sums and d = means - F, the result is S'S - sd' - ds' + n dd'.
func tallGram(x *mat.Dense, means []float64) *mat.SymDense {
	usual := usualValues(x)
	if usual == nil {
		return Gram(x, means)
	}
	n, p := x.Dims()
	gram := mat.NewSymDense(p, nil)
	upper, sums := gram.RawSymmetric().Data, make([]float64, p)
	columns, values := make([]int, 0, p), make([]float64, 0, p)
	for i := range n {
		columns, values = columns[:0], values[:0]
		for j, v := range x.RawRowView(i) {
			if v != usual[j] {
				columns, values = append(columns, j), append(values, v-usual[j])
			}
		}
		for at, j := range columns {
			row, v, later := upper[j*p:][:p], values[at], values[at:]
			sums[j] += v
			for next, other := range columns[at:] {
				row[other] += v * later[next]
			}
		}
	}
	for j := range p {
		for other := j; other < p; other++ {
			d, e := means[j]-usual[j], means[other]-usual[other]
			upper[j*p+other] += float64(n)*d*e - sums[j]*e - d*sums[other]
		}
	}
	mirrored(gram.RawSymmetric())
	return gram
}

// tallScatter is [Scatter] over all rows, with the shortcut of tallGram if A suits it. With C = B - meansB, it is S'C - d1'C.
func tallScatter(a *mat.Dense, meansA []float64, b *mat.Dense, meansB []float64) *mat.Dense {
	usual := usualValues(a)
	if usual == nil {
		return Scatter(a, meansA, b, meansB, nil)
	}
	n, p := a.Dims()
	scatter := mat.NewDense(p, len(meansB), nil)
	centred, sums := make([]float64, len(meansB)), make([]float64, len(meansB))
	for i := range n {
		floats.Add(sums, floats.SubTo(centred, b.RawRowView(i), meansB))
		for j, v := range a.RawRowView(i) {
			if v != usual[j] {
				Axpy(scatter.RawRowView(j), v-usual[j], centred)
			}
		}
	}
	for j := range p {
		Axpy(scatter.RawRowView(j), usual[j]-meansA[j], sums)
	}
	return scatter
}

// usualValues returns each column's median over a few rows, or nil unless those rows mostly have them.
// A median lies near the mean, so subtracting it costs no digits.
func usualValues(x *mat.Dense) []float64 {
	// A scattered product costs as much as some dozens of dense ones.
	const fewestRows, fewestColumns, probes, scatterCost = 2048, 128, 31, 32
	n, p := x.Dims()
	if n < fewestRows || p < fewestColumns {
		return nil
	}
	rows := make([]int, probes)
	for k := range rows {
		rows[k] = k * n / probes
	}
	probed := Rows(x, rows)
	usual, column := make([]float64, p), make([]float64, probes)
	for j := range usual {
		slices.Sort(mat.Col(column, j, probed))
		usual[j] = column[probes/2]
	}
	products := 0
	for k := range probes {
		unusual := 0
		for j, v := range probed.RawRowView(k) {
			if v != usual[j] {
				unusual++
			}
		}
		products += unusual * unusual
	}
	if scatterCost*products > probes*p*p {
		return nil
	}
	return usual
}
