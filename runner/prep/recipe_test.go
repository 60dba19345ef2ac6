package prep

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func numericColumn(name string, values []float64) *table.Column {
	column := &table.Column{Name: name, Numbers: values}
	for _, v := range values {
		column.Text = append(column.Text, strconv.FormatFloat(v, 'g', -1, 64))
	}
	return column
}

func mustLearn(t *testing.T, recipe Recipe, x *mat.Dense, samples *table.Frame) (Fitted, *mat.Dense) {
	t.Helper()
	fitted, out, err := recipe.Learn(x, nil, samples)
	if err != nil {
		t.Fatal(err)
	}
	return fitted, matrix.Dense(out)
}

func TestStandardizeUsesTrainingFiguresAndSparesConstants(t *testing.T) {
	x := mat.NewDense(3, 3, []float64{1, 0.1, 0.3, 2, 0.1, math.Nextafter(0.3, 1), 3, 0.1, 0.3})
	fitted, out := mustLearn(t, Recipe{&Standardize{}}, x, nil)
	if want := mat.NewDense(3, 3, []float64{-1, 0, 0, 0, 0, 0, 1, 0, 0}); !mat.Equal(out, want) {
		t.Errorf("got %v", mat.Formatted(out))
	}
	if _, centred := mustLearn(t, Recipe{&Center{}, &Standardize{}}, x, nil); !mat.Equal(centred, out) {
		t.Errorf("centring first gave %v", mat.Formatted(centred))
	}
	if got, _ := fitted.Apply(mat.NewDense(1, 3, []float64{5, 9, 9}), nil); !mat.Equal(got, mat.NewDense(1, 3, []float64{3, 0, 0})) {
		t.Errorf("a new row gave %v", mat.Formatted(got))
	}
}

func TestRegressOutLeavesNothingOfTheConfounds(t *testing.T) {
	const n = 40
	random := numeric.NewRand(0, "test", 0)
	x, age, dose := mat.NewDense(n, 2, nil), make([]float64, n), make([]float64, n)
	site := &table.Column{Name: "site"}
	inB := make([]float64, n)
	for i := range n {
		age[i], dose[i], inB[i] = 1e9+1e7*random.Float64(), 1e-9*random.Float64(), float64(i%2)
		site.Text = append(site.Text, string(rune('A'+i%2)))
		explainedPart := age[i]/1e7 + dose[i]*1e9 + 3*inB[i]
		x.SetRow(i, []float64{explainedPart + random.NormFloat64(), explainedPart})
	}
	samples := &table.Frame{Columns: []*table.Column{numericColumn("age", age), numericColumn("dose", dose), numericColumn("copy", dose), site}}
	_, out := mustLearn(t, Recipe{&RegressOut{Columns: []string{"age", "dose", "copy", "site"}}, &Standardize{}}, x, samples)
	for _, confound := range [][]float64{age, dose, inB} {
		if r := stat.Correlation(mat.Col(nil, 0, out), confound, nil); !(math.Abs(r) < 1e-10) {
			t.Errorf("a residual correlates %g with a confound", r)
		}
	}
	if norm := mat.Norm(out.ColView(1), 2); norm != 0 {
		t.Errorf("rounding noise was scaled up to a norm of %g", norm)
	}
}

func TestUnseenLevelIsTheTrainingAverage(t *testing.T) {
	sites := func(codes ...float64) *table.Frame {
		return &table.Frame{Columns: []*table.Column{numericColumn("site", codes)}}
	}
	op := &RegressOut{Columns: []string{"site"}, Categorical: []string{"site"}}
	fitted, _ := mustLearn(t, Recipe{op}, mat.NewDense(6, 1, []float64{1, 3, 20, 22, 6, 8}), sites(1, 1, 2, 2, 3, 3))
	got, err := fitted.Apply(mat.NewDense(2, 1, []float64{25, 25}), sites(2, 9))
	if err != nil || !mat.EqualApprox(got, mat.NewDense(2, 1, []float64{25 - 21, 25 - 10}), 1e-12) {
		t.Errorf("got %v, %v", got, err)
	}
	warnings := fitted.Warnings(sites(2, 9))
	if len(warnings) != 1 || !strings.Contains(warnings[0], `site "9"`) {
		t.Errorf("reported %q", warnings)
	}
}

// labelled is a table with the column "site", which holds numbers if all its cells can be read so.
func labelled(cells string) *table.Frame {
	column := &table.Column{Name: "site", Text: strings.Fields(cells)}
	for _, cell := range column.Text {
		v, err := strconv.ParseFloat(cell, 64)
		if err != nil || strings.Contains(cell, "_") {
			column.Numbers = nil
			break
		}
		column.Numbers = append(column.Numbers, v)
	}
	return &table.Frame{Columns: []*table.Column{column}}
}

func TestLevelsAreText(t *testing.T) {
	op := &RegressOut{Columns: []string{"site"}, Categorical: []string{"site"}}
	// The three levels' means are 2, 21 and 7, and the mean of all is 10.
	x := mat.NewDense(6, 1, []float64{1, 3, 20, 22, 6, 8})
	for _, c := range []struct {
		trained, given string
		old            bool
		want           []float64
	}{
		{"1_11 1_11 11_1 11_1 2_1 2_1", "11_1 1_11 111", false, []float64{-21, -2, -10}},
		{"1.1 1.1 1.10 1.10 2 2", "1.10 1.1 2.0", false, []float64{-21, -2, -7}},
		{"1 1 1.0 1.0 2.0 2.0", "1.0 01 2", false, []float64{-21, -10, -7}},
		// Such a model was learnt from 1_11, 0.50 and 007, for instance.
		{"111 111 0.5 0.5 7 7", "1_11 0.50 007", true, []float64{-2, -21, -7}},
	} {
		fitted, _ := mustLearn(t, Recipe{op}, x, labelled(c.trained))
		fitted[0].(*Residual).Confounds[0].AsWritten = !c.old
		got, err := storedAndRead(t, fitted).Apply(mat.NewDense(3, 1, nil), labelled(c.given))
		if err != nil || !mat.EqualApprox(got, mat.NewDense(3, 1, c.want), 1e-12) {
			t.Errorf("%s after %s: got %v, %v", c.given, c.trained, got, err)
		}
	}
}

func TestDoubtfulLevels(t *testing.T) {
	plain := &RegressOut{Columns: []string{"site"}}
	named := &RegressOut{Columns: plain.Columns, Categorical: plain.Columns}
	for cells, refused := range map[string]bool{"1 1.0 1 2 2 2": true, "1.1 1.10 1.1 2 2 2": true, "a a 1 01": true, "30 30.0 41 52 63 74": false, "-0.0 0.0 0.0 0.1 0.1 0.1": false} {
		err := plain.reads().CheckSamples(labelled(cells), nil)
		if refused != (err != nil && strings.Contains(err.Error(), `categorical: ["site"]`)) {
			t.Errorf("%s: got %v", cells, err)
		}
		if err := named.reads().CheckSamples(labelled(cells), nil); err != nil {
			t.Errorf("%s, as categorical: %v", cells, err)
		}
	}
	warnings := named.reads().Warnings(labelled("1 1.0 1 2 2 2"))
	if len(warnings) != 2 || !strings.Contains(warnings[0], `"1" and "1.0" as two levels`) || !strings.Contains(warnings[1], `a single sample ("1.0")`) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestConfoundWithALevelPerSampleIsRefused(t *testing.T) {
	samples := &table.Frame{Columns: []*table.Column{{Name: "day", Text: strings.Fields("a b c d")}}}
	_, _, err := Recipe{&RegressOut{Columns: []string{"day"}}}.Learn(mat.NewDense(4, 1, []float64{1, 2, 4, 8}), nil, samples)
	if err == nil || !strings.Contains(err.Error(), "leave nothing") {
		t.Errorf("got %v", err)
	}
}
