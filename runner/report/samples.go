package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// scoresOf returns one view's scores of the training and then the held-out rows, cross-validated where they can be.
func scoresOf(view results.FitView, d int) []float64 {
	scores := mat.Col(nil, d, cmp.Or(view.CVScores, view.Scores))
	if view.HoldoutScores != nil {
		scores = append(scores, mat.Col(nil, d, view.HoldoutScores)...)
	}
	return scores
}

// zScores leaves what is not finite as it is, and makes a constant 0.
func zScores(values []float64) []float64 {
	mean, deviation := stat.MeanStdDev(slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) }), nil)
	if !(deviation > 0) {
		deviation = math.Inf(1)
	}
	return lists.Map(values, func(v float64) float64 { return (v - mean) / deviation })
}

// thin keeps up to so many rows: a tenth for lying furthest out along an axis or a diagonal, and the
// rest at random. The furthest come last, so that they lie on top.
func thin(rows []int, x, y []float64, most int) []int {
	zx, zy := zScores(lists.Pick(x, rows)), zScores(lists.Pick(y, rows))
	distances := make([]float64, len(rows))
	sums, differences := floats.AddTo(make([]float64, len(rows)), zx, zy), floats.SubTo(make([]float64, len(rows)), zx, zy)
	for _, z := range [][]float64{zx, zy, zScores(sums), zScores(differences)} {
		for i, v := range z {
			distances[i] = max(distances[i], math.Abs(orZero(v)))
		}
	}
	extremes := largest(distances, (min(most, len(rows))+9)/10)
	if len(rows) > most {
		extremes = lists.AppendNew(extremes, floats.MinIdx(zx), floats.MaxIdx(zx), floats.MinIdx(zy), floats.MaxIdx(zy))
	}
	slices.Reverse(extremes)
	others := numeric.NewRand(0, "thinning", 0).Perm(len(rows))
	others = slices.DeleteFunc(others[:min(len(others), most)], func(i int) bool { return slices.Contains(extremes, i) })
	others = others[:min(len(others), most-len(extremes))]
	slices.Sort(others)
	return lists.Pick(rows, append(others, extremes...))
}

func thinningNote(drawn, all int) string {
	if drawn == all {
		return ""
	}
	return fmt.Sprintf(" Thinned to %s of %s samples: the most extreme, and others at random.", integer(drawn), integer(all))
}

// extreme is a sample's score that lies furthest from the mean, in standard deviations.
type extreme struct {
	row, view, d int
	z            float64
}

// extremes lists the samples that lie furthest out in any view and dimension, the furthest first.
func (m *model) extremes() []extreme {
	const count = 10
	var all []extreme
	for v, view := range m.fit.Views {
		for d := range m.dimensions() {
			for row, z := range zScores(scoresOf(view, d)) {
				if row == len(all) {
					all = append(all, extreme{row: row})
				}
				if view.Has(d) && math.Abs(z) > math.Abs(all[row].z) {
					all[row] = extreme{row, v, d, z}
				}
			}
		}
	}
	return lists.Pick(all, largest(lists.Map(all, func(e extreme) float64 { return math.Abs(e.z) }), count))
}

func (m *model) extremesTable() Table {
	all := m.extremes()
	t := Table{Caption: "Each sample's score that lies furthest from the mean, in standard deviations.", Columns: []TableColumn{
		textColumn("Sample", all, func(e extreme) string { return m.data.nameOf(e.row) }),
		textColumn("View", all, func(e extreme) string { return m.fit.Views[e.view].Name }),
		numberColumn("Dimension", all, func(e extreme) string { return integer(e.d + 1) }),
		numberColumn("Distance", all, func(e extreme) string { return fmt.Sprintf("%+.1f", e.z) }),
	}}
	if m.data.Names == nil {
		t.Caption += " Rows are counted from 1, as the samples stand in the step's files of scores."
	}
	return t
}
