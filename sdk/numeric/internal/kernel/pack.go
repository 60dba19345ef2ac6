package kernel

// rowsAhead is how far ahead of its reading packAcross may prefetch.
const rowsAhead = 4

// noMeans stands in for absent means: subtracting zero changes no bit.
var noMeans [blockRows]float64

// panelSize is the distance between packed panels. The padding keeps them out
// of each other's cache sets, and lets packAcross write whole vectors.
func panelSize(depth, width int) int { return depth*width + tileCols }

// Pack lays out a first factor with SumRows once, for many products. Their bits stay the same.
func Pack(o Operand, lines, length int) Operand {
	require(o.SumRows && o.holds(lines, length))
	packed := Operand{lines: lines, length: length}
	last := span{(length - 1) / blockDepth * blockDepth, length}
	packed.panels = make([]float64, packed.panelAt(lines+tileRows-1, last))
	var p product
	for l := 0; l < length; l += blockDepth {
		terms := span{l, min(length, l+blockDepth)}
		for i := 0; i < lines; i += blockRows {
			p.pack(packed.panels[packed.panelAt(i, terms):], &o, span{i, min(lines, i+blockRows)}, terms, tileRows)
		}
	}
	return packed
}

// panelAt is where the panel with a packed operand's given line and terms starts.
func (o *Operand) panelAt(line int, terms span) int {
	panels := (o.lines + tileRows - 1) / tileRows
	return terms.from/blockDepth*panels*panelSize(blockDepth, tileRows) + line/tileRows*panelSize(terms.len(), tileRows)
}

// pack gathers and centres a block of o into panels of width lines, term after
// term, with zeros for missing lines. It returns dst, grown if need be.
func (p *product) pack(dst []float64, o *Operand, lines, terms span, width int) []float64 {
	depth := terms.len()
	size := panelSize(depth, width)
	if need := (lines.len() + width - 1) / width * size; len(dst) < need {
		dst = make([]float64, need)
	}
	if !o.SumRows {
		means := o.meansOf(terms)
		for i, at := lines.from, 0; i < lines.to; i, at = i+width, at+size {
			packAlong(dst[at:], o.Data[i*o.Stride+terms.from:], o.Stride, min(width, lines.to-i), means, width)
		}
		return dst
	}
	offsets := p.offsets[:depth]
	for l := range offsets {
		row := terms.from + l
		if o.Order != nil {
			row = o.Order[row]
		}
		offsets[l] = row * o.Stride
	}
	packAcross(dst, o.Data[lines.from:], offsets, o.meansOf(lines), width, size)
	return dst
}

func (o *Operand) meansOf(cols span) []float64 {
	if o.Means == nil {
		return noMeans[:cols.len()]
	}
	return o.Means[cols.from:cols.to]
}

// packAcrossGo packs len(means) stored columns of the rows that start at offsets.
func packAcrossGo(dst, src []float64, offsets []int, means []float64, width, size int) {
	for l, offset := range offsets {
		for j, at := 0, l*width; j < len(means); j, at = j+width, at+size {
			out, count := dst[at:at+width], min(width, len(means)-j)
			for r, v := range src[offset+j:][:count] {
				out[r] = v - means[j+r]
			}
			clear(out[count:])
		}
	}
}

// packAlongGo transposes len(means) columns of stored rows into a panel.
func packAlongGo(dst, src []float64, stride, rows int, means []float64, width int) {
	if rows < width {
		clear(dst[:len(means)*width])
	}
	for r := range rows {
		for l, v := range src[r*stride:][:len(means)] {
			dst[l*width+r] = v - means[l]
		}
	}
}
