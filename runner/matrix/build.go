package matrix

import "slices"

// FromCompressed takes over the parts of a compressed sparse row matrix, whose row i has the cells from starts[i] to starts[i+1].
// Those may be in any order, and cells at one place are added up, as SciPy does. All indices must lie in range.
func FromCompressed(columns int, starts []int, indices []int32, values []float64) *Sparse {
	rows := make([]Row, len(starts)-1)
	for i := range rows {
		from, to := starts[i], starts[i+1]
		rows[i] = Row{Columns: indices[from:to:to], Values: values[from:to:to]}.tidy()
	}
	return &Sparse{columns, rows}
}

// FromTriplets is [FromCompressed] for cells that are listed by row, column and value.
func FromTriplets(rows, columns int, rowOf, columnOf []int32, values []float64) *Sparse {
	starts := make([]int, rows+1)
	for _, i := range rowOf {
		starts[i+1]++
	}
	accumulate(starts)
	if slices.IsSorted(rowOf) {
		return FromCompressed(columns, starts, columnOf, values)
	}
	next := slices.Clone(starts)
	indices := make([]int32, len(values))
	moved := make([]float64, len(values))
	for at, i := range rowOf {
		indices[next[i]] = columnOf[at]
		moved[next[i]] = values[at]
		next[i]++
	}
	return FromCompressed(columns, starts, indices, moved)
}

// Transposed returns a copy whose rows are the columns of s, in which every Fill must be 0.
func (s *Sparse) Transposed() *Sparse {
	starts := make([]int, s.columns+1)
	for _, row := range s.rows {
		for _, j := range row.Columns {
			starts[j+1]++
		}
	}
	accumulate(starts)
	next := slices.Clone(starts)
	indices := make([]int32, starts[s.columns])
	values := make([]float64, len(indices))
	for i, row := range s.rows {
		for at, j := range row.Columns {
			indices[next[j]] = int32(i)
			values[next[j]] = row.Values[at]
			next[j]++
		}
	}
	return FromCompressed(len(s.rows), starts, indices, values)
}

// Beside joins matrices of the same rows side by side. They must have no gaps, and every Fill must be 0.
func Beside(parts []Matrix) *Sparse {
	count, _ := parts[0].Dims()
	joined := &Sparse{rows: make([]Row, count)}
	var row Row
	for i := range joined.rows {
		row.Columns, row.Values = row.Columns[:0], row.Values[:0]
		joined.columns = 0
		for _, part := range parts {
			joined.columns += row.extend(part, i, int32(joined.columns))
		}
		joined.rows[i] = Row{Columns: slices.Clone(row.Columns), Values: slices.Clone(row.Values)}
	}
	return joined
}

// extend appends row i of x, starting at the given column, and returns its width.
func (r *Row) extend(x Matrix, i int, first int32) int {
	_, width := x.Dims()
	if s, sparse := x.(*Sparse); sparse {
		for _, j := range s.rows[i].Columns {
			r.Columns = append(r.Columns, first+j)
		}
		r.Values = append(r.Values, s.rows[i].Values...)
		return width
	}
	for j, value := range Dense(x).RawRowView(i) {
		if value != 0 {
			r.Columns = append(r.Columns, first+int32(j))
			r.Values = append(r.Values, value)
		}
	}
	return width
}

func accumulate(counts []int) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}

// tidy sorts a new row, adds up its cells at one place, and drops its zeros.
func (r Row) tidy() Row {
	clean := true
	for at, j := range r.Columns {
		if at > 0 && j <= r.Columns[at-1] || r.Values[at] == 0 {
			clean = false
			break
		}
	}
	if clean {
		return r
	}
	if r.Columns[0] > r.Columns[len(r.Columns)-1] { // Some versions of Cell Ranger list a cell's genes backwards.
		slices.Reverse(r.Columns)
		slices.Reverse(r.Values)
	}
	if !slices.IsSorted(r.Columns) {
		r.Sort()
	}
	end := 0
	for at := 0; at < len(r.Columns); {
		j, sum := r.Columns[at], 0.0
		for ; at < len(r.Columns) && r.Columns[at] == j; at++ {
			sum += r.Values[at]
		}
		if sum != 0 {
			r.Columns[end], r.Values[end] = j, sum
			end++
		}
	}
	return Row{Columns: r.Columns[:end:end], Values: r.Values[:end:end]}
}
