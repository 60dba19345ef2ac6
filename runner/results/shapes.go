package results

import "gonum.org/v1/gonum/mat"

// Shapes are an additive model's curves for one view.
type Shapes struct {
	// X has the points of input j's curve in column j.
	X *mat.Dense
	// Values has the first input's points, then the second's, with a column per dimension.
	Values *mat.Dense
	// OriginalUnits is set if X is in the file's units, and not the recipe's.
	OriginalUnits bool
}

// Curve returns one input's curve in one dimension.
func (s *Shapes) Curve(input, dimension int) (x, y []float64) {
	x = mat.Col(nil, input, s.X)
	for i := range x {
		y = append(y, s.Values.At(input*len(x)+i, dimension))
	}
	return x, y
}

// Units names the units of X.
func (s *Shapes) Units() string { return unitsName(s.OriginalUnits) }

func unitsName(original bool) string {
	if original {
		return "original"
	}
	return "preprocessed"
}

func (v FitView) shapeTable() []File {
	if v.Shapes == nil {
		return nil
	}
	return []File{v.Shapes.Table(v.Name, v.Inputs)}
}

// Table lists the curves of a view's inputs.
func (s *Shapes) Table(view string, inputs []string) File {
	return csvFile("shape_"+view+".csv", func(w *csvWriter) {
		points, _ := s.X.Dims()
		w.text("feature", "x")
		w.text(numbered("dim", 1, s.Values.RawMatrix().Cols)...)
		w.endRow()
		for j, name := range inputs {
			for i := range points {
				w.text(name)
				w.numbers(s.X.At(i, j))
				w.numbers(s.Values.RawRowView(j*points + i)...)
				w.endRow()
			}
		}
	})
}
