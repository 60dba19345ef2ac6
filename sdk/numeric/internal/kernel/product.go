package kernel

import "sync"

const (
	tileRows = 6
	tileCols = 8
	// blockDepth fixes the order of addition: changing it changes results.
	blockDepth = 256
	blockCols  = 128  // a packed block of B fills half of a 512 KiB L2 cache
	blockRows  = 1536 // a packed block of A stays in L3
	// An operand that meets at most this many rows or columns is read too few
	// times to repay packing.
	skinny = 2 * tileRows
)

// Operand is a factor of a product, stored by rows.
type Operand struct {
	Data   []float64
	Stride int
	// SumRows says that the product sums over the stored rows, as it does for
	// both factors of A'B. Otherwise it sums over the columns, as in AB'.
	// A line is what is left: a stored column, or a stored row.
	SumRows bool
	Order   []int     // optional, with SumRows: the stored rows to take
	Means   []float64 // optional: subtracted from each stored row
	// panels, if not nil, stand for all the above; see [Pack].
	panels        []float64
	lines, length int
}

// Part selects entries of a result.
type Part int

// The triangles include the diagonal.
const (
	Whole Part = iota
	Upper
	Lower
)

// columns returns the range of row i, of n columns, that lies in the part.
func (p Part) columns(i, n int) (from, to int) {
	switch p {
	case Upper:
		return min(i, n), n
	case Lower:
		return 0, min(i+1, n)
	default:
		return 0, n
	}
}

// product is the state of one AddProduct, pooled for the sake of its buffers.
type product struct {
	a, b             Operand
	c                []float64
	rowStep, colStep int // of c
	part             Part
	packA, packB     bool
	packedA, packedB []float64
	offsets          [blockDepth + rowsAhead]int
	tile             tile
}

var products = sync.Pool{New: func() any { return new(product) }}

// AddProduct adds alpha times the product of a's m lines and b's n lines, each
// of length k, to a part of the m x n matrix c.
//
// Every entry is summed by fused multiply-adds, in order, in runs of blockDepth
// terms. It therefore depends on its own two lines alone, whatever the shape.
func AddProduct(part Part, m, n, k int, alpha float64, a, b Operand, c []float64, stride int) {
	if m == 0 || n == 0 || k == 0 {
		return
	}
	require(a.holds(m, k) && b.holds(n, k) && b.panels == nil && fits(m, n, c, stride))
	const perCore, perRound = 1 << 22, 1 << 32 // multiplications
	// A long product goes in rounds of whole runs, so that it takes up cores that fall idle, and gives back those that are needed.
	entries := float64(m) * float64(n)
	round := blockDepth * (1 + int(min(perRound/entries, float64(k)))/blockDepth)
	for from := 0; from < k; from += round {
		terms := span{from, min(k, from+round)}
		parts := 1 + borrow(int(entries*float64(terms.len())/perCore)-1)
		if parts == 1 {
			addShare(0, 1, part, m, n, terms, alpha, a, b, c, stride)
			continue
		}
		spread(parts-1, parts, func(_, share int) { addShare(share, parts, part, m, n, terms, alpha, a, b, c, stride) })
	}
}

// addShare computes one of several equal shares of the entries.
func addShare(share, parts int, part Part, m, n int, terms span, alpha float64, a, b Operand, c []float64, stride int) {
	p := products.Get().(*product)
	p.a, p.b, p.c, p.rowStep, p.colStep, p.part = a, b, c, stride, 1, part
	// A tile can read A in place along stored rows, and B across them. The
	// transposed product is taken where that spares packing the large factor.
	if part == Whole && a.panels == nil && (n <= skinny && m > skinny && a.SumRows || m <= skinny && n > skinny && !b.SumRows) {
		p.a, p.b, p.rowStep, p.colStep = b, a, 1, stride
		m, n = n, m
	}
	p.packA = p.a.SumRows && (m > skinny || p.a.Order != nil || p.a.Means != nil) || p.a.panels == nil && suitsWideTiles(m, n)
	// A tile centres one factor at most.
	p.packB = !p.b.SumRows || m > skinny || p.b.Order != nil || p.a.Means != nil && !p.packA
	p.tile.alpha = alpha
	p.run(span{part.firstRow(share, parts, m), part.firstRow(share+1, parts, m)}, n, terms)
	p.a, p.b, p.c, p.tile = Operand{}, Operand{}, nil, tile{}
	products.Put(p)
}

// span is a range of rows, columns or terms.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

func (p *product) run(own span, n int, all span) {
	for l := all.from; l < all.to; l += blockDepth {
		terms := span{l, min(all.to, l+blockDepth)}
		for i := own.from; i < own.to; i += blockRows {
			rows := span{i, min(own.to, i+blockRows)}
			if p.packA {
				p.packedA = p.pack(p.packedA, &p.a, rows, terms, tileRows)
			}
			first, _ := p.part.columns(rows.from, n)
			_, last := p.part.columns(rows.to-1, n)
			for j := first; j < last; j += blockCols {
				p.block(rows, span{j, min(last, j+blockCols)}, terms)
			}
		}
	}
}

// block streams a block of B past one panel of A after another.
func (p *product) block(rows, cols, terms span) {
	packed := cols
	if !p.packB {
		// A last, partial panel is packed even so: a tile reads whole ones.
		packed.from = cols.to - cols.len()%tileCols
	}
	if packed.len() > 0 {
		p.packedB = p.pack(p.packedB, &p.b, packed, terms, tileCols)
	}
	if p.wideBlock(rows, cols, terms) {
		return
	}
	t := &p.tile
	t.depth = terms.len()
	for i := rows.from; i < rows.to; i += tileRows {
		height := min(tileRows, rows.to-i)
		p.selectA(i, height, rows, terms)
		first, innerLast := p.part.columns(i, cols.to)
		innerFirst, last := p.part.columns(i+height-1, cols.to)
		for j := cols.from; j < last; j += tileCols {
			if j+tileCols <= first {
				continue
			}
			p.selectB(j, packed, terms)
			if height == tileRows && p.colStep == 1 && j >= innerFirst && j+tileCols <= innerLast {
				t.c, t.cStep = p.c[i*p.rowStep+j:], p.rowStep
				multiplyTile(t)
				continue
			}
			t.c = nil
			multiplyTile(t)
			p.addSums(span{i, i + height}, span{j, min(cols.to, j+tileCols)})
		}
	}
}

// selectA points the tile at the rows of A from i on.
func (p *product) selectA(i, height int, packed, terms span) {
	t, a := &p.tile, &p.a
	lineStep := 1
	t.aMeans = nil
	switch {
	case p.packA || a.panels != nil:
		t.a, t.aStep = p.panelOfA(i, packed, terms), tileRows
	case a.SumRows:
		t.a, t.aStep = a.Data[terms.from*a.Stride+i:], a.Stride
	default:
		t.a, t.aStep, lineStep = a.Data[i*a.Stride+terms.from:], 1, a.Stride
		if a.Means != nil {
			t.aMeans, t.aNext = a.Means[terms.from:], tileRows*a.Stride
		}
	}
	for r := range t.aRows {
		t.aRows[r] = min(r, height-1) * lineStep
	}
}

// panelOfA returns a packed A from the panel with row i on.
func (p *product) panelOfA(i int, packed, terms span) []float64 {
	if p.a.panels != nil {
		return p.a.panels[p.a.panelAt(i, terms):]
	}
	return p.packedA[(i-packed.from)/tileRows*panelSize(terms.len(), tileRows):]
}

// selectB points the tile at the columns of B from j on.
func (p *product) selectB(j int, packed, terms span) {
	t, b := &p.tile, &p.b
	t.bMeans, t.narrow = nil, packed.to-j <= tileCols/2
	if j >= packed.from {
		t.b, t.bStep = p.packedB[(j-packed.from)/tileCols*panelSize(t.depth, tileCols):], tileCols
		return
	}
	t.b, t.bStep = b.Data[terms.from*b.Stride+j:], b.Stride
	if b.Means != nil {
		t.bMeans = b.Means[j:]
	}
}

// addSums finishes a tile that is transposed, or cut by an edge or the diagonal.
func (p *product) addSums(rows, cols span) {
	c, step, alpha := p.c, p.colStep, p.tile.alpha
	for i := rows.from; i < rows.to; i++ {
		from, to := p.part.columns(i, cols.to)
		from = max(from, cols.from)
		if from >= to {
			continue
		}
		at := i*p.rowStep + from*step
		for _, sum := range p.tile.sums[i-rows.from][from-cols.from : to-cols.from] {
			c[at] += float64(alpha * sum)
			at += step
		}
	}
}

// holds reports whether the operand has that many lines of that length.
func (o *Operand) holds(lines, length int) bool {
	if o.panels != nil {
		return lines == o.lines && length == o.length
	}
	rows, cols := lines, length
	if o.SumRows {
		rows, cols = length, lines
	}
	if o.Means != nil && len(o.Means) < cols {
		return false
	}
	if o.Order == nil {
		return fits(rows, cols, o.Data, o.Stride)
	}
	if !o.SumRows || len(o.Order) < rows || !fits(1, cols, o.Data, o.Stride) {
		return false
	}
	last := (len(o.Data) - cols) / o.Stride
	for _, row := range o.Order {
		if row < 0 || row > last {
			return false
		}
	}
	return true
}

// fits reports whether data holds a matrix of that shape, and not an empty one.
func fits(rows, cols int, data []float64, stride int) bool {
	return rows > 0 && cols > 0 && stride >= cols && len(data) >= (rows-1)*stride+cols
}

func require(inBounds bool) {
	if !inBounds {
		panic("kernel: index out of range")
	}
}
