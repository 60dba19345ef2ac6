package matrix

import (
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Wide is a matrix that is made of others side by side, and is dense only a block of columns at a time.
type Wide struct {
	height, width int
	parts         []Part
}

// Part is some columns of a [Wide].
type Part struct {
	// Places has the place there of each column of X.
	Places []int
	X      Matrix
	// Finish, if not nil, turns a dense copy of some columns of X into those of the whole. It may overwrite the copy.
	Finish func(columns []int, x *mat.Dense) *mat.Dense
}

// Join takes parts that fill so many columns between them. It returns a dense matrix, unless that would be large and a part is sparse.
func Join(height, width int, parts []Part) Matrix {
	w := &Wide{height, width, parts}
	if IsLarge(w) && slices.ContainsFunc(parts, func(p Part) bool { return IsSparse(p.X) }) {
		return w
	}
	return Dense(w)
}

// Dims implements [mat.Matrix].
func (w *Wide) Dims() (rows, columns int) { return w.height, w.width }

// At implements [mat.Matrix]. It works out the whole column.
func (w *Wide) At(i, j int) float64 { return w.columnsAt([]int{j}).At(i, 0) }

// T implements [mat.Matrix].
func (w *Wide) T() mat.Matrix { return mat.Transpose{Matrix: w} }

func (p Part) finished(columns []int, x *mat.Dense) *mat.Dense {
	if p.Finish == nil {
		return x
	}
	return p.Finish(columns, x)
}

func (w *Wide) columnsAt(places []int) *mat.Dense {
	wanted := lists.Positions(places)
	out := mat.NewDense(w.height, len(places), nil)
	for _, part := range w.parts {
		var columns, targets []int
		for j, place := range part.Places {
			if target, ok := wanted[place]; ok {
				columns, targets = append(columns, j), append(targets, target)
			}
		}
		if columns == nil {
			continue
		}
		x := part.X
		if len(columns) < len(part.Places) || part.Finish != nil {
			x = Columns(x, columns)
		}
		own := part.finished(columns, Dense(x))
		for i := range w.height {
			row := out.RawRowView(i)
			for at, v := range own.RawRowView(i) {
				row[targets[at]] = v
			}
		}
	}
	return out
}

// Map applies f, which treats each column by itself and must not change its argument, to a dense matrix or a [Wide]. f gives so many rows.
func Map(x Matrix, height int, f func(*mat.Dense) *mat.Dense) Matrix {
	w, ok := x.(*Wide)
	if !ok {
		return f(Dense(x))
	}
	return &Wide{height, w.width, lists.Map(w.parts, func(p Part) Part {
		return Part{p.Places, p.X, func(columns []int, x *mat.Dense) *mat.Dense { return f(p.finished(columns, x)) }}
	})}
}

// Blocks yields dense copies of all columns of any kind, a few megabytes at a time, with their places.
func Blocks(x Matrix) iter.Seq2[[]int, *mat.Dense] {
	parts := []Part{{Places: lists.Range(Width(x)), X: x}}
	if w, ok := x.(*Wide); ok {
		parts = w.parts
	}
	return func(yield func([]int, *mat.Dense) bool) {
		for _, part := range parts {
			for columns, block := range part.blocks() {
				if !yield(lists.Pick(part.Places, columns), part.finished(columns, block)) {
					return
				}
			}
		}
	}
}

// blocks yields the columns of X in order.
func (p Part) blocks() iter.Seq2[[]int, *mat.Dense] {
	const mostColumns, mostNumbers = 384, 2 << 20
	n, width := p.X.Dims()
	return func(yield func([]int, *mat.Dense) bool) {
		// next has each row's first listed cell that no block has had.
		next := make([]int, n)
		for columns := range slices.Chunk(lists.Range(width), max(1, min(mostColumns, mostNumbers/n))) {
			first, end := columns[0], columns[0]+len(columns)
			block := mat.NewDense(n, len(columns), nil)
			for i, row := range EachRow(p.X) {
				cells := block.RawRowView(i)
				if len(row.Values) == width {
					copy(cells, row.Values[first:end])
					continue
				}
				Row{Fill: row.Fill}.Expand(cells)
				for ; next[i] < len(row.Columns) && int(row.Columns[next[i]]) < end; next[i]++ {
					cells[int(row.Columns[next[i]])-first] = row.Values[next[i]]
				}
			}
			if !yield(columns, block) {
				return
			}
		}
	}
}

// correlator makes dense only the parts that have to be finished.
func (w *Wide) correlator() func(units *mat.Dense) *mat.Dense {
	direct := lists.Map(w.parts, func(p Part) func(*mat.Dense) *mat.Dense { return Correlator(p.X) })
	return func(units *mat.Dense) *mat.Dense {
		all := mat.NewDense(w.width, units.RawMatrix().Cols, nil)
		place := func(places []int, correlations *mat.Dense) {
			for at, j := range places {
				all.SetRow(j, correlations.RawRowView(at))
			}
		}
		for i, part := range w.parts {
			if part.Finish == nil {
				place(part.Places, direct[i](units))
				continue
			}
			for places, block := range Blocks(&Wide{w.height, w.width, w.parts[i : i+1]}) {
				place(places, Correlator(block)(units))
			}
		}
		return all
	}
}
