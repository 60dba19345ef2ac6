package prep

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() {
	registerOperation(60, &CLR{})
	registerStage("clr", &LogRatios{})
}

// CLR is the operation clr, the centred log-ratio of Aitchison (1982).
type CLR struct {
	Pseudocount   float64 `key:"pseudocount" min:"0" help:"added to every value first, so that zeros have a logarithm; by default 0"`
	MinPrevalence float64 `key:"min_prevalence" default:"0.05" min:"0" max:"1" help:"the least share of rows, and at least three, in which a feature must be non-zero; 0 keeps all"`
}

// Name implements [Operation].
func (*CLR) Name() string { return "clr" }

// Help implements [Operation].
func (*CLR) Help() string { return "take logarithms and subtract each row's mean, for compositions" }

// Traits implements [Operation].
func (op *CLR) Traits() Traits {
	words := fmt.Sprintf("transformed to centred log-ratios with a pseudocount of %g", op.Pseudocount)
	if op.MinPrevalence > 0 {
		words += fmt.Sprintf(", without those that are non-zero in under %.4g%% of samples or in under three", 100*op.MinPrevalence)
	}
	return Traits{
		Words: words, Option: "pseudocount",
		Citation: "Aitchison, J. (1982). The statistical analysis of compositional data. Journal of the Royal Statistical Society B, 44, 139-177.",
		Missing:  Blocks, KeepsFeatures: true, Sparse: true, Compositional: true, Erases: origin,
	}
}

// learn leaves out rare features. The log-ratio of one that is nearly always zero is just
// minus the row's mean, so all such features agree, and would pass for a strong factor.
func (op *CLR) learn(in input) (Stage, error) {
	const fewestRows = 3
	stage := &LogRatios{Pseudocount: op.Pseudocount}
	if op.MinPrevalence == 0 {
		return stage, nil
	}
	n, p := in.rows().Dims()
	kept, err := prevalent(in, max(op.MinPrevalence, fewestRows/float64(n)))
	if len(kept) < p {
		stage.Kept = kept
	}
	return stage, err
}

// LogRatios maps a row to ln(x + Pseudocount), less the mean of those logarithms.
type LogRatios struct {
	Pseudocount float64 `cbor:"pseudocount"`
	// Kept lists the features that take part, in increasing order, and is nil for all.
	Kept []int `cbor:"kept,omitempty"`
}

func (l *LogRatios) effect() effect {
	return effect{sameColumns: l.Kept == nil, kept: l.Kept, sparse: true}
}

func (l *LogRatios) width(in int) (int, bool) {
	if l.Kept == nil {
		return in, true
	}
	return (&Selection{l.Kept}).width(in)
}

func (l *LogRatios) apply(in input) (matrix.Matrix, error) {
	x, spare := in.rows(), in.spare
	if err := requireAbove(x, -l.Pseudocount, "clr needs positive values, so for counts with zeros write clr: {pseudocount: 1}"); err != nil {
		return nil, err
	}
	if l.Kept != nil {
		x, spare = matrix.Columns(x, l.Kept), true
	}
	width := matrix.Width(x)
	return matrix.Change(x, spare, func() matrix.RowChange {
		logs := newLogarithms(func(v float64) float64 { return math.Log(v + l.Pseudocount) })
		return func(_ int, row *matrix.Row) error {
			logs.take(row)
			centreRow(row, width)
			return nil
		}
	})
}

// centreRow subtracts the mean of a row of so many cells.
func centreRow(row *matrix.Row, width int) {
	// Differences from one of its cells make a row of equal values exactly 0. They are 0 for any that are not listed.
	origin := row.Fill
	if len(row.Values) == width {
		origin = row.Values[0]
	}
	floats.AddConst(-origin, row.Values)
	sum := 0.0
	for _, v := range row.Values {
		sum += v
	}
	row.Fill = -sum / float64(width)
	floats.AddConst(row.Fill, row.Values)
}
