package starter

import (
	"fmt"
	"math"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestTextStaysText(t *testing.T) {
	survives := func(text string) bool {
		var got map[string][]string
		err := yaml.Unmarshal([]byte("a: ["+quote(text)+"] # "+quote(text)+printable(text)), &got)
		return err == nil && len(got) == 1 && len(got["a"]) == 1 && got["a"][0] == text
	}
	for _, text := range []string{"", "null", "~", "a\nb: [c]", "a\rb: [c]", "a\u0085b: [c]", "a\u2028b: [c]", `C:\new "x"`, "*a", "\x00\x7f\ufeff"} {
		if !survives(text) {
			t.Errorf("%q does not survive", text)
		}
	}
	if err := quick.Check(survives, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestDimensionsFitEveryFold(t *testing.T) {
	const rows = 30
	rng := numeric.NewRand(1, "test", 0)
	x := mat.NewDense(rows, 5, nil)
	for i := range rows {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		x.SetRow(i, []float64{0.1, a, b, a + b, 0})
	}
	x.Set(7, 4, 1) // a third dimension, which the fold that tests this row lacks
	p := planFor(rows, []int{5, 5})
	if err := p.fitRanks(&dataset.Dataset{Train: &dataset.Rows{IDs: make([]string, rows), X: []matrix.Matrix{x, x}}}); err != nil || p.dimensions != 2 {
		t.Errorf("got %d dimensions and error %v, want 2", p.dimensions, err)
	}
}

func TestHoldoutOnlyWhenSlowAndPlenty(t *testing.T) {
	for _, c := range []struct {
		rows, width int
		want        bool
	}{{400, 5, false}, {60, 20000, false}, {5000, 200, true}} {
		if got := planFor(c.rows, []int{c.width, c.width}).holdout > 0; got != c.want {
			t.Errorf("%d rows of %d features: holdout is %t", c.rows, c.width, got)
		}
	}
}

func TestOnlyCountsAreTakenForCounts(t *testing.T) {
	rng := numeric.NewRand(1, "test", 0)
	for _, c := range []struct {
		name string
		draw func() float64
		want bool
	}{
		{"reads", func() float64 { return math.Floor(math.Exp(3 + rng.NormFloat64())) }, true},
		{"genotypes", func() float64 { return math.Floor(3 * math.Pow(rng.Float64(), 4)) }, false},
		{"test scores", func() float64 { return math.Round(100 + 15*rng.NormFloat64()) }, false},
		{"concentrations", func() float64 { return math.Exp(3 + rng.NormFloat64()) }, false},
		{"changes in dose", func() float64 { return math.Floor(math.Exp(3+rng.NormFloat64())) - 10 }, false},
	} {
		x := mat.NewDense(80, 30, nil)
		x.Apply(func(int, int, float64) float64 { return c.draw() }, x)
		if got := areCounts(x); got != c.want {
			t.Errorf("%s: counts is %t", c.name, got)
		}
	}
}

// TestDraftsReadOtherLayouts pairs each file with an upright view of the samples S1 to S24.
func TestDraftsReadOtherLayouts(t *testing.T) {
	const samples = 24
	rng := numeric.NewRand(1, "test", 0)
	// In a line, {i} is the sample's number, {x} a measurement, {n} an amount, {c} a code and {w} a word.
	fill := func(text string, i int) string {
		for strings.Contains(text, "{x}") {
			text = strings.Replace(text, "{x}", fmt.Sprintf("%.3f", rng.NormFloat64()), 1)
		}
		return strings.NewReplacer("{i}", fmt.Sprint(i), "{c}", fmt.Sprint(i%2), "{w}", []string{"ill", "well"}[i%2],
			"{n}", fmt.Sprintf("%.2f", math.Exp(7+rng.NormFloat64()))).Replace(text)
	}
	each := func(text string) (all string) {
		for i := 1; i <= samples; i++ {
			all += fill(text, i)
		}
		return all
	}
	genes := func(cells string) (all string) {
		for j := range 8 {
			all += fmt.Sprint("\ng", j) + each(cells)
		}
		return all
	}
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text+"\n"), 0o600))
		return path
	}
	head := "gene" + each(",S{i}")
	upright := write("upright.csv", "id,a,b,c"+each("\nS{i},{x},{x},{x}"))
	numbered := write("numbered.csv", "id,a,b,c"+each("\n{i}07,{x},{x},{x}"))
	sideways := write("sideways.csv", "name"+each(",S{i}")+strings.ReplaceAll(genes(",{x}"), "g", "q"))
	sets := "Protein" + each(",Intensity S{i},LFQ intensity S{i},MS/MS count S{i}") + genes(",{x},{x},{c}")
	for _, c := range []struct{ text, other, want string }{
		{head + "\nResponder" + each(",{c}") + genes(",{x}"), upright, "exclude: [Responder]"},
		{head + "\nDisease" + each(",{w}") + genes(",{x}"), upright, `2 ("Disease")`},
		{head + genes(",{x}") + "\nDisease" + each(",{w}"), upright, "exclude: [Disease]"},
		{head + genes(",{x}") + "\nAge" + each(",{i}0"), upright, "exclude: [Age]"},
		{head + genes(",{x}") + "\n__no_feature" + each(",{x}"), upright, "exclude: [__no_feature]"},
		{head + genes(",{n}"), upright, "log1p: {views: [view]}"},
		{"id,order,p,q,r" + each("\nS{i},{i},{x},{x},{x}"), upright, "exclude: [order]"},
		{"#FID,IID,p,q" + each("\n{c},S{i},{x},{x}"), upright, "FID"},
		{"FID IID p q" + each("\nF{c} S{i} {x} {x}"), upright, "exclude: [FID]"},
		{each("{c} {i}07 {x} {x}\n"), numbered, "exclude: [V1]"},
		{each("F{i} {i}07 {x} {x}\n"), numbered, "id: V2"},
		{"FID IID p q" + each("\nF{c} {i}07 {x} {x}"), numbered, "exclude: [FID]"},
		{"id,p,q" + strings.Replace(each("\nS{i},{x},1{c}"), ",10", ",-999", 2), upright, "missing: [-999]"},
		{"tube,animal,a,b,c" + each("\nT{i},S{i},{x},{x},{x}"), upright, "id: animal"},
		{sets, upright, `sample_pattern: "LFQ intensity *"`},
		{sets, sideways, `sample_pattern: "LFQ intensity *"`},
		{sets, write("other.csv", strings.ReplaceAll(sets, "0.", "3.")), `sample_pattern: "LFQ intensity *"`},
	} {
		draft, err := Workflow(t.Context(), requestFor("", write("view.csv", c.text), c.other), 1)
		require.NoError(t, err, c.want)
		require.Contains(t, draft, c.want)
		require.Contains(t, draft, "# 24 samples")
	}
	draft, err := Workflow(t.Context(), requestFor("", upright, sideways, write("x.fam", each("F{c} S{i} 0 0 1 {c}\n"))), 1)
	require.NoError(t, err)
	require.Regexp(t, `samples:.*pedigree\n.*\n +id: V2`, draft)
	design := write("design.csv", "id,arm,age"+strings.Replace(each("\nS{i},{w},4{c}"), ",40", ",999", 1))
	draft, err = Workflow(t.Context(), requestFor(design, upright, sideways), 1)
	require.NoError(t, err)
	require.Regexp(t, `samples:.*\n.*\n +missing: \[999\]`, draft)
}

func TestPlansFilterOnlyWhatWouldTakeLong(t *testing.T) {
	assert.Equal(t, []int{0, 0}, planFor(200, []int{20_000, 300}).kept)
	kept := planFor(10_000, []int{15_000, 100}).kept
	assert.Positive(t, kept[0])
	assert.Zero(t, kept[1])
}

func TestPlansRepeatCheapFolds(t *testing.T) {
	assert.Equal(t, 3, planFor(150, []int{200, 184}).repeats)
	assert.Equal(t, 1, planFor(90, []int{200_000, 184}).repeats)
}

// requestFor takes "" for no table of samples.
func requestFor(samples string, paths ...string) (request Request) {
	for _, path := range paths {
		request.Files = append(request.Files, File{Source: table.Source{Path: path}})
	}
	if samples != "" {
		request.Samples = &File{Source: table.Source{Path: samples}}
	}
	return request
}
