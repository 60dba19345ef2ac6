package starter

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestRecipesForCounts(t *testing.T) {
	const samples, width = 40, 60
	rng := numeric.NewRand(1, "test", 0)
	write := func(name string, row func(i int) string) string {
		text := ""
		for i := range samples + 1 {
			text += row(i) + "\n"
		}
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	// view writes reads at uneven depths, after a change to each sample's.
	view := func(name string, change func(sample int, reads []float64)) string {
		return write(name, func(i int) string {
			line, reads, depth := fmt.Sprint("S", i), make([]float64, width), rng.NormFloat64()
			header := "id"
			for j := range reads {
				header += fmt.Sprint(",", name[:1], j)
				reads[j] = math.Floor(math.Exp(float64(j%8) + depth + rng.NormFloat64()))
			}
			if i == 0 {
				return header
			}
			change(i, reads)
			for _, v := range reads {
				line += fmt.Sprintf(",%.2f", v)
			}
			return line
		})
	}
	each := func(change func(v float64) float64) func(int, []float64) {
		return func(_ int, reads []float64) {
			for j, v := range reads {
				reads[j] = change(v)
			}
		}
	}
	scaleTo := func(total float64) func(int, []float64) {
		return func(_ int, reads []float64) { floats.Scale(total/floats.Sum(reads), reads) }
	}
	other := view("other.csv", each(func(float64) float64 { return rng.NormFloat64() }))
	operation := regexp.MustCompile(`(?m)^      - (\w+)`)
	const full = "drop_rare clr regress_out standardize"
	for _, c := range []struct {
		name   string
		change func(int, []float64)
		want   string
	}{
		{"counts", func(int, []float64) {}, full},
		{"some reads shared", each(func(v float64) float64 { return v + float64(rng.IntN(2))*rng.Float64() }), full},
		{"all reads shared", each(func(v float64) float64 { return v * (0.9 + rng.Float64()/10) }), full},
		{"a sample without reads", func(i int, reads []float64) { floats.Scale(float64(min(i-1, 1)), reads) }, full},
		{"a gap", func(i int, reads []float64) { reads[i] = math.NaN() }, "drop_rare log1p regress_out impute standardize"},
		{"rarefied", func(i int, reads []float64) { scaleTo(1e4)(i, reads); each(math.Round)(i, reads) }, "drop_rare clr standardize"},
		{"TPM", scaleTo(1e6), "log1p standardize"},
		{"percentages", scaleTo(100), "standardize"},
		{"intensities", each(func(v float64) float64 { return 100 * (v + 1 + rng.Float64()) }), "log1p standardize"},
	} {
		draft, err := Workflow(t.Context(), requestFor("", view("genes.csv", c.change), other), 1)
		require.NoError(t, err, c.name)
		var got []string
		for _, match := range operation.FindAllStringSubmatch(draft, -1) {
			got = append(got, match[1])
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.name)
		assert.Equal(t, c.name == "a sample without reads", strings.Contains(draft, "exclude_samples: [S1]"), c.name)
	}

	few := filepath.Join(t.TempDir(), "few.csv")
	text, err := os.ReadFile(view("genes.csv", func(int, []float64) {}))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(few, text[:strings.Index(string(text), "\nS9,")], 0o600))
	draft, err := Workflow(t.Context(), requestFor("", few, other), 1)
	require.NoError(t, err)
	assert.Contains(t, draft, "clr")
	assert.NotRegexp(t, "totals|permtest", draft)

	design := write("design.csv", func(i int) string {
		if i == 0 {
			return "id,donor,visit"
		}
		return fmt.Sprintf("S%d,D%d,v%d", i, i/2, i%2)
	})
	draft, err = Workflow(t.Context(), requestFor(design, view("genes.csv", scaleTo(1)), other), 1)
	require.NoError(t, err)
	assert.Contains(t, draft, "# - center_within: {column: donor}")
	assert.Contains(t, draft, "# - regress_out: {columns: [visit]}")
}

func TestSparseCountsAreFilteredWhileSparse(t *testing.T) {
	const rows, width = 40, 1500
	rng := numeric.NewRand(1, "test", 0)
	cells := make([]matrix.Row, rows)
	for i := range cells {
		for j := range int32(width) {
			if rng.IntN(10) == 0 {
				cells[i].Columns = append(cells[i].Columns, j)
				cells[i].Values = append(cells[i].Values, float64(1+rng.IntN(4)))
			}
		}
	}
	x := matrix.NewSparse(width, cells)
	s := &study{views: []*input{{Proposal: &sniff.Proposal{}, name: "rna"}}}
	s.data = &dataset.Dataset{Views: []dataset.View{{Features: make([]string, width)}}, Train: &dataset.Rows{IDs: make([]string, rows), X: []matrix.Matrix{x}}}
	p := planFor(rows, denseWidths(s.data.Train.X))
	p.planForDepth(s.data)
	names := lists.Map(s.operations(p), func(op draftedOp) string { return op.Operation.Name() })
	require.Equal(t, []string{"total_sum", "log1p", "top_variance", "regress_out"}, names)
}
