package prep

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// reversible is a stage that can be undone, at least for the columns that it keeps.
type reversible interface {
	// undo returns the rows that went in, and may overwrite those that came out.
	undo(y *mat.Dense, samples *table.Frame) (*mat.Dense, error)
}

// Undo takes some preprocessed rows back to the units of their file. It returns them with the features that they are, of p: all that no filter took out.
// After pca they are the part that the components span.
func (f Fitted) Undo(y *mat.Dense, p int, samples *table.Frame) (x *mat.Dense, features []int, err error) {
	widths := []int{p}
	for i, stage := range f {
		out, _ := stage.width(widths[i])
		widths = append(widths, out)
	}
	x, features = mat.DenseCopyOf(y), lists.Range(widths[len(f)])
	for i, stage := range slices.Backward(f) {
		if selection, ok := stage.(*Selection); ok {
			features = lists.Pick(selection.Kept, features)
			continue
		}
		undoable, ok := stage.(reversible)
		if !ok {
			return nil, nil, fmt.Errorf("%s cannot be undone", operationOf(stage))
		}
		// Columns that a later filter took out count as 0, which is the mean of a principal component.
		x = mat.DenseCopyOf(spreadRows(mat.DenseCopyOf(x.T()), features, widths[i+1]).T())
		if x, err = undoable.undo(x, samples); err != nil {
			return nil, nil, err
		}
		if stage.effect().newColumns() {
			features = lists.Range(widths[i])
		}
		x = numeric.Columns(x, features)
	}
	return x, features, nil
}

// operationOf names the one that learnt a stage which cannot be undone.
func operationOf(stage Stage) string {
	switch stage := stage.(type) {
	case *ExternalStage:
		return stage.Name()
	case Operation:
		return stage.Name()
	case *LogRatios:
		return "clr"
	case *LogCPM:
		return "tmm"
	case *Ranks, *Curves:
		return "rank_normal"
	}
	return "combat"
}

func (*Fill) undo(y *mat.Dense, _ *table.Frame) (*mat.Dense, error) { return y, nil }

func (*Refilled) undo(y *mat.Dense, _ *table.Frame) (*mat.Dense, error) { return y, nil }

func (*Log1p) undo(y *mat.Dense, _ *table.Frame) (*mat.Dense, error) { //nolint:unparam // Other stages can fail.
	return input{x: y, spare: true}.eachValue(func(_ int, v float64) float64 { return math.Expm1(v) }), nil
}

// undo gives a constant feature its value.
func (a *Affine) undo(y *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	if a.Factor != nil {
		numeric.ScaleColumns(y, numeric.Reciprocals(1, a.Factor))
	}
	return input{x: y, spare: true}.eachRow(func(row []float64) { numeric.Axpy(row, 1, a.Shift) }), nil
}

func (p *Projection) undo(y *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	return (&Affine{Shift: p.Means}).undo(numeric.Mul(y, p.Axes.T()), nil)
}

// undo adds what the samples' confounds predict.
func (r *Residual) undo(y *mat.Dense, samples *table.Frame) (*mat.Dense, error) {
	if slices.ContainsFunc(r.Confounds, func(c Confound) bool { return c.OfView }) {
		return nil, errors.New("regress_out with totals cannot be undone")
	}
	if samples == nil {
		return nil, fmt.Errorf("undoing regress_out needs the samples' %s", suggest.List(r.Confounds.names(), 5))
	}
	n, p := y.Dims()
	zeros := input{x: mat.NewDense(n, p, nil), spare: true, samples: samples}
	design, err := newDesign(r.Confounds, zeros)
	if err != nil {
		return nil, err
	}
	y.Sub(y, (&Residual{Means: r.Means, Coefficients: r.Coefficients}).subtract(zeros, design))
	return y, nil
}
