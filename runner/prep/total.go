package prep

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

func init() {
	registerOperation(45, &TotalSum{})
	registerStage("total_sum", &TotalSum{})
}

// BadRow is a row that an operation is not defined for.
type BadRow struct {
	Row    int
	Reason string
}

func (b *BadRow) Error() string { return b.Reason }

// TotalSum is the operation total_sum: Total · x / Σx, summed over the values
// that the row has. It learns nothing, and so is its own stage.
type TotalSum struct {
	Total float64 `key:"total" default:"1" above:"0" help:"the sum of each row; 1e6 gives counts per million" cbor:"total"`
}

// Name implements [Operation].
func (*TotalSum) Name() string { return "total_sum" }

// Help implements [Operation].
func (*TotalSum) Help() string { return "scale each row to the same sum, for counts" }

// Traits implements [Operation].
func (op *TotalSum) Traits() Traits {
	return Traits{
		Words: "scaled to a sum of " + humanize.Commaf(op.Total) + " in each sample", Option: "sum of each sample",
		Missing: Passes, KeepsFeatures: true, Sparse: true, Compositional: true,
	}
}

func (op *TotalSum) learn(input) (Stage, error) { return op, nil }

func (*TotalSum) effect() effect { return effect{sameColumns: true, sparse: true} }

func (op *TotalSum) width(in int) (int, bool) { return in, op.Total > 0 }

func (op *TotalSum) apply(in input) (matrix.Matrix, error) {
	width := matrix.Width(in.rows())
	scale := func(i int, row *matrix.Row) error {
		sum, negative := sumOf(*row, width)
		if negative {
			j, v := row.Find(width, func(v float64) bool { return v < 0 })
			return &BadValue{Row: i, Feature: j, Value: v, Advice: "total_sum needs values of 0 or more, so put it before any centring or leave this view out of it"}
		}
		if sum == 0 {
			return &BadRow{i, "its values sum to 0, so total_sum cannot scale them; leave the sample out with `exclude_samples`, or put total_sum before any filter"}
		}
		if math.IsInf(sum, 0) {
			return &BadRow{i, "its values are too large for total_sum to add up; check their units"}
		}
		for at, v := range row.Values {
			row.Values[at] = v / sum * op.Total
		}
		row.Fill = row.Fill / sum * op.Total
		return nil
	}
	return matrix.Change(in.rows(), in.spare, func() matrix.RowChange { return scale })
}

// sumOf adds up the values that a row of so many cells has, and reports whether any is negative.
func sumOf(row matrix.Row, width int) (sum float64, negative bool) {
	if unlisted := width - len(row.Values); unlisted > 0 {
		sum, negative = row.Fill*float64(unlisted), row.Fill < 0
	}
	for _, v := range row.Values {
		if v >= 0 {
			sum += v
		} else if v < 0 {
			negative = true
		}
	}
	return sum, negative
}

// LogTotals is the logarithm of each row's sum, over the values that it has. For counts that sum is the depth of sequencing.
func LogTotals(x matrix.Matrix) (*table.Column, error) {
	logs := make([]float64, matrix.Height(x))
	for i, row := range matrix.EachRow(x) {
		sum, negative := sumOf(row, matrix.Width(x))
		if negative {
			return nil, &BadRow{i, "it has negative values, so `totals` has no meaning; give regress_out only the `views` that hold counts or amounts"}
		}
		logs[i] = math.Log(sum)
		if math.IsInf(logs[i], 0) {
			return nil, &BadRow{i, fmt.Sprintf("its values sum to %v, so `totals` has no logarithm; leave the sample out with `exclude_samples`", sum)}
		}
	}
	return table.NumberColumn(logTotal, logs), nil
}

// The figures of a row that regress_out's totals stand for.
const (
	logTotal = "log total"
	gapShare = "share of gaps"
)

func viewFigure(name string, raw matrix.Matrix) (*table.Column, error) {
	if name == logTotal {
		return LogTotals(raw)
	}
	shares := make([]float64, matrix.Height(raw))
	copy(shares, GapShares(raw))
	return table.NumberColumn(gapShare, shares), nil
}

// learnTotals codes the logarithm of each row's total, and its square. Gaps make a row look
// shallower than it was, in every view that has them, so their share is a confound too.
func learnTotals(raw matrix.Matrix) (Confounds, error) {
	totals, err := LogTotals(raw)
	if err != nil {
		return nil, err
	}
	total := learnConfound(totals, false, false)
	total.OfView = true
	confounds := Confounds{total, total.squared(totals)}
	shares := GapShares(raw)
	if shares != nil {
		gaps := learnConfound(table.NumberColumn(gapShare, shares), false, false)
		gaps.OfView = true
		confounds = append(confounds, gaps)
	}
	return confounds, nil
}
