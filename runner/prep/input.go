package prep

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

// input is some rows of one view as they reach an operation, with all that is known of them.
type input struct {
	x *mat.Dense
	// sparse takes the place of x, for those that can use it.
	sparse *matrix.Sparse
	// spare is set if nothing will read x again, so that a stage may overwrite it.
	spare bool
	// samples has at least the columns that the recipe declares, and may be nil if there are none.
	samples *table.Frame
	// raw has the same rows as they were read, and done the stages that made x of them.
	raw  matrix.Matrix
	done Fitted
	// features name the columns of raw, and purpose is that of the training rows. Both are set while an operation learns.
	features []string
	purpose  Purpose
}

// with gives the input its rows. Sparse ones become dense, unless they may stay.
func (in input) with(rows matrix.Matrix, maySparse bool) input {
	in.x = nil
	in.sparse, _ = rows.(*matrix.Sparse)
	if in.sparse == nil || !maySparse {
		in.spare = in.spare || in.sparse != nil
		in.x, in.sparse = matrix.Dense(rows), nil
	}
	return in
}

// rows are x, or the sparse ones.
func (in input) rows() matrix.Matrix {
	if in.sparse != nil {
		return in.sparse
	}
	return in.x
}

// eachRow returns x after a change to each of its rows, made in place if x is spare.
func (in input) eachRow(change func(row []float64)) *mat.Dense {
	n, p := in.x.Dims()
	out := in.x
	if !in.spare {
		out = mat.NewDense(n, p, nil)
	}
	for i := range n {
		if !in.spare {
			copy(out.RawRowView(i), in.x.RawRowView(i))
		}
		change(out.RawRowView(i))
	}
	return out
}

// eachValue is eachRow for a function of each value of each column j.
func (in input) eachValue(f func(j int, v float64) float64) *mat.Dense {
	return in.eachRow(func(row []float64) {
		for j, v := range row {
			row[j] = f(j, v)
		}
	})
}

// cells yields rows and columns.
type cells = iter.Seq2[int, int]

func noCells(func(int, int) bool) {}

// gaps yields the cells of x that were missing in the file. Once new columns have been made, there are none.
func (in input) gaps() cells {
	n, p := in.raw.Dims()
	if matrix.Finite(in.raw) {
		return noCells
	}
	origins := in.done.Origins(p)
	return func(yield func(int, int) bool) {
		for i := range n {
			row := matrix.RowOf(in.raw, i).Values
			for j, origin := range origins {
				if math.IsNaN(row[origin]) && !yield(i, j) {
					return
				}
			}
		}
	}
}

// guessed yields the gaps if impute has filled them with values that stand for no measurement.
func (in input) guessed() cells {
	for _, stage := range in.done {
		switch stage := stage.(type) {
		case *Fill:
			if !stage.Guesses {
				return noCells
			}
			return in.gaps()
		case *ExternalStage:
			if stage.Fills {
				return in.gaps()
			}
		}
	}
	return noCells
}

// observed has NaN wherever nothing was measured. It may be x itself.
func (in input) observed() *mat.Dense { return withNaN(in.x, in.guessed()) }

// Observed takes impute's guesses out of x, which f has made of the rows raw, and leaves NaN. It may return x itself.
func (f Fitted) Observed(x *mat.Dense, raw matrix.Matrix) *mat.Dense {
	return input{x: x, raw: raw, done: f}.observed()
}

// withNaN copies x only if there is a cell to change.
func withNaN(x *mat.Dense, blanks cells) *mat.Dense {
	blanked := x
	for i, j := range blanks {
		if blanked == x {
			blanked = mat.DenseCopyOf(x)
		}
		blanked.Set(i, j, math.NaN())
	}
	return blanked
}

// GapShares has each row's share of missing values, and is nil if there are none.
func GapShares(raw matrix.Matrix) []float64 {
	if matrix.Finite(raw) {
		return nil
	}
	n, p := raw.Dims()
	shares := make([]float64, n)
	for i := range shares {
		shares[i] = float64(floats.Count(math.IsNaN, matrix.RowOf(raw, i).Values)) / float64(p)
	}
	return shares
}
