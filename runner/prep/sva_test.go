package prep

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// plainTable is a CSV file with ids in its first column. x has 0 for a word.
type plainTable struct {
	ids, names []string
	x          *mat.Dense
	frame      *table.Frame
}

func readPlain(t *testing.T, path string) (read plainTable) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	lines, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	cells := func(j int) []string { return lists.Map(lines[1:], func(line []string) string { return line[j] }) }
	read = plainTable{cells(0), lines[0][1:], mat.NewDense(len(lines)-1, len(lines[0])-1, nil), &table.Frame{}}
	for j, name := range read.names {
		column := &table.Column{Name: name, Text: cells(j + 1)}
		for i, cell := range column.Text {
			if v, err := strconv.ParseFloat(cell, 64); err == nil {
				read.x.Set(i, j, v)
				column.Numbers = append(column.Numbers, v)
			}
		}
		read.frame.Columns = append(read.frame.Columns, column)
	}
	return read
}

// The figures are those of sva 3.46.0, which stops its iteration early. For new rows they come from its map of each batch and feature.
func TestCombatAgreesWithSVA(t *testing.T) {
	const folder = "../../workflows/data/wdbc-split/"
	recipe := Recipe{&Combat{Batch: "diagnosis", Preserve: []string{"worst_radius"}}}
	learnt, _ := mustLearn(t, recipe, readPlain(t, folder+"mean.csv").x, readPlain(t, folder+"design.csv").frame)
	for prefix, cells := range map[string]map[[2]string]float64{
		"":      {{"p0001", "mean radius"}: 19.0682906, {"p0002", "mean fractal dimension"}: 0.0528803793, {"p0569", "mean perimeter"}: 37.5119166},
		"test_": {{"p0008", "mean radius"}: 14.1852578, {"p0288", "mean compactness"}: 0.0452955036, {"p0568", "mean perimeter"}: 140.205746},
	} {
		view := readPlain(t, folder+prefix+"mean.csv")
		got, err := learnt.Apply(view.x, readPlain(t, folder+prefix+"design.csv").frame)
		require.NoError(t, err)
		for cell, want := range cells {
			assert.InEpsilon(t, want, got.At(slices.Index(view.ids, cell[0]), slices.Index(view.names, cell[1])), 1e-5, cell)
		}
	}
}
