package kernel

import (
	"fmt"
	"math"
	"testing"
)

// operand draws a factor, and returns its lines written out as well.
func (d draws) operand(count, length int) (Operand, [][]float64) {
	o := Operand{SumRows: pick(d, true, false)}
	rows, cols := count, length
	if o.SumRows {
		rows, cols = length, count
	}
	o.Data, o.Stride = d.matrix(rows, cols)
	if o.SumRows && d.IntN(3) == 0 {
		o.Order = d.Perm(rows)
	}
	if d.IntN(2) == 0 {
		o.Means, _ = d.matrix(1, cols)
	}
	lines := make([][]float64, count)
	for i := range lines {
		for l := range length {
			row, col := i, l
			if o.SumRows {
				row, col = l, i
			}
			if o.Order != nil {
				row = o.Order[row]
			}
			v := o.Data[row*o.Stride+col]
			if o.Means != nil {
				v -= o.Means[col]
			}
			lines[i] = append(lines[i], v)
		}
	}
	return o, lines
}

// checkOrder holds every entry, bit for bit, to a sum that knows its two lines
// and nothing of tiles, shapes or alignment.
func checkOrder(t *testing.T) {
	t.Helper()
	for seed := range 800 {
		d := newDraws(seed)
		m, n, k, part := d.size(), d.size(), d.size(), pick(d, Whole, Whole, Upper, Lower)
		switch seed % 40 {
		case 0:
			m, n = blockRows+d.size(), 1+d.IntN(20)
		case 1, 2:
			m, k = 1+d.IntN(20), 2*blockDepth+d.size()
		case 3:
			m, n, k = blockRows+d.size(), blockRows+d.size(), 2
			if seed > 200 {
				continue
			}
		}
		a, linesA := d.operand(m, k)
		b, linesB := d.operand(n, k)
		got, stride := d.matrix(m, n)
		want, alpha := append([]float64(nil), got...), pick(d, 1, -0.3)
		for i, x := range linesA {
			for j, y := range linesB {
				if part == Upper && j < i || part == Lower && j > i {
					continue
				}
				for from := 0; from < k; from += blockDepth {
					var sum float64
					for l := from; l < min(k, from+blockDepth); l++ {
						sum = math.FMA(x[l], y[l], sum)
					}
					want[i*stride+j] += float64(alpha * sum)
				}
			}
		}
		AddProduct(part, m, n, k, alpha, a, b, got, stride)
		agree(t, fmt.Sprintf("seed %d, %d x %d x %d", seed, m, n, k), got, want, 0)
	}
}

func TestAnEntryDependsOnItsLinesAlone(t *testing.T) { checkOrder(t) }
