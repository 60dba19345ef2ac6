package results

import "gonum.org/v1/gonum/mat"

// PartialDependence shows how a view's leading inputs act on a nonlinear model's scores.
type PartialDependence struct {
	// Curves has the leading input first.
	Curves []PartialCurve
	// OriginalUnits is set if each X is in the file's units, and not the recipe's.
	OriginalUnits bool
}

// PartialCurve has a row of Values for each X, with a column per dimension.
type PartialCurve struct {
	Input  string
	X      []float64
	Values *mat.Dense
}

// Units names the units of X.
func (p *PartialDependence) Units() string { return unitsName(p.OriginalUnits) }

// tables lays the curves out as an additive model's are. p may be nil.
func (p *PartialDependence) tables(view string) []File {
	if p == nil {
		return nil
	}
	return []File{p.Table("partial_dependence_" + view + ".csv")}
}

// Table lists the curves' points.
func (p *PartialDependence) Table(name string) File {
	return csvFile(name, func(w *csvWriter) {
		w.text("feature", "x")
		w.text(numbered("dim", 1, p.Curves[0].Values.RawMatrix().Cols)...)
		w.endRow()
		for _, curve := range p.Curves {
			for i, x := range curve.X {
				w.text(curve.Input)
				w.numbers(x)
				w.numbers(curve.Values.RawRowView(i)...)
				w.endRow()
			}
		}
	})
}
