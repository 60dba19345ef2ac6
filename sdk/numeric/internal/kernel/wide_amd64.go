package kernel

import "slices"

const (
	wideRows = 2 * tileRows
	wideCols = 2 * tileCols
)

// wideTile is two tiles by two, of packed factors, which fills the registers of AVX-512.
type wideTile struct {
	depth            int // at least 1
	a, b             []float64
	aSecond, bSecond int // from the first panel to the second; 0 if there is none
	alpha            float64
	c                []float64
	cStep            int
	wanted           [wideRows]uint16 // a bit for each entry of c that gains alpha times its sum
}

var everyEntry = [wideRows]uint16(slices.Repeat([]uint16{1<<wideCols - 1}, wideRows))

// suitsWideTiles reports whether they repay packing an A that could be read in place.
func suitsWideTiles(m, n int) bool { return useAVX512 && m > skinny && n >= 2*wideCols }

// wideBlock does the work of block, once B is packed, if the processor and the layout allow.
func (p *product) wideBlock(rows, cols, terms span) (done bool) {
	if !useAVX512 || !p.packB || !p.packA && p.a.panels == nil || p.colStep != 1 || rows.len() <= tileRows {
		return false
	}
	t := wideTile{depth: terms.len(), alpha: p.tile.alpha, cStep: p.rowStep}
	sizeA, sizeB := panelSize(t.depth, tileRows), panelSize(t.depth, tileCols)
	for i := rows.from; i < rows.to; i += wideRows {
		height := min(wideRows, rows.to-i)
		t.a, t.aSecond = p.panelOfA(i, rows, terms), (height-1)/tileRows*sizeA
		first, innerLast := p.part.columns(i, cols.to)
		innerFirst, last := p.part.columns(i+height-1, cols.to)
		for panel := max(0, first-cols.from) / tileCols; cols.from+panel*tileCols < last; panel += 2 {
			j := cols.from + panel*tileCols
			width := min(wideCols, last-j)
			t.b, t.bSecond = p.packedB[panel*sizeB:], (width-1)/tileCols*sizeB
			t.c = p.c[i*p.rowStep+j:]
			if height == wideRows && j >= innerFirst && j+wideCols <= innerLast {
				t.wanted = everyEntry
			} else {
				t.want(p.part, span{i, i + height}, span{j, j + width})
			}
			multiplyWideTileAVX512(&t)
		}
	}
	return true
}

// want marks the entries of the tile that lie in the part.
func (t *wideTile) want(part Part, rows, cols span) {
	clear(t.wanted[:])
	for r := range rows.len() {
		from, to := part.columns(rows.from+r, cols.to)
		t.wanted[r] = uint16(1<<max(0, to-cols.from) - 1<<max(0, min(from, to)-cols.from))
	}
}

//go:noescape
func multiplyWideTileAVX512(t *wideTile)
