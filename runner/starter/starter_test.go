package starter

import (
	"math"
	"math/rand"
	"testing"
	"testing/quick"

	"gonum.org/v1/gonum/mat"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/dataset"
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
	if err := p.fitRanks(&dataset.Dataset{Train: &dataset.Rows{IDs: make([]string, rows), X: []*mat.Dense{x, x}}}); err != nil || p.dimensions != 2 {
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
