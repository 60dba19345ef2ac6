package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/ccaflow/ccaflow/sdk"
)

func TestGridOrder(t *testing.T) {
	got := Grid(grids([]map[string][]any{
		{"latent_dimensions": {2, 1}, "c": {0.5, 0.0}},
		{"c__2": {0.1, 0.1}, "c__10": {0.2, 0.3}, "Z": {true}}, // By code point: Z, c__10, c__2.
		{},
	}))
	want := []Candidate{
		{"c": 0.5, "latent_dimensions": 2},
		{"c": 0.5, "latent_dimensions": 1},
		{"c": 0.0, "latent_dimensions": 2},
		{"c": 0.0, "latent_dimensions": 1},
		{"Z": true, "c__10": 0.2, "c__2": 0.1},
		{"Z": true, "c__10": 0.2, "c__2": 0.1},
		{"Z": true, "c__10": 0.3, "c__2": 0.1},
		{"Z": true, "c__10": 0.3, "c__2": 0.1},
		{},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func grids(lists []map[string][]any) (spaces []Space) {
	for _, list := range lists {
		space := Space{}
		for name, values := range list {
			space[name] = Choice{Values: values}
		}
		spaces = append(spaces, space)
	}
	return spaces
}

func TestSize(t *testing.T) {
	if size := Size(grids([]map[string][]any{{"a": {1, 2}, "b": {1, 2, 3}}, {}})); size != 7 {
		t.Errorf("the grids count as %v candidates, not 7", size)
	}
	wraps := map[string][]any{}
	for name := range rune(64) {
		wraps[string(name)] = []any{1, 2}
	}
	if Size(grids([]map[string][]any{wraps})) < MaxCandidates {
		t.Error("2^64 candidates passed the limit")
	}
}

var ridge = sdk.Spec{Name: "Ridge", Params: []sdk.Param{
	{Name: "c", Type: sdk.Float, Default: 0.25, PerView: true, Range: sdk.AtLeast(0).AtMost(1)},
	sdk.SeedParam,
}}

func TestApply(t *testing.T) {
	views := []string{"1", "gene", "a__b"}
	for name, c := range map[string]struct {
		base      any
		candidate Candidate
		want      sdk.PerView
	}{
		"other views keep the default": {nil, Candidate{"c__gene": 0.9}, sdk.PerView{0.25, 0.9, 0.25}},
		"a scalar is repeated":         {0.5, Candidate{"c__2": 0.9}, sdk.PerView{0.5, 0.5, 0.9}},
		"a list is kept":               {[]any{0.1, 0.2, 0.3}, Candidate{"c__a__b": 1}, sdk.PerView{0.1, 0.2, 1.0}},
		"the plain name goes first":    {0.5, Candidate{"c__0": 0.9, "c": 0.1}, sdk.PerView{0.9, 0.1, 0.1}},
		"a name beats an index":        {0.5, Candidate{"c__1": 0.9}, sdk.PerView{0.9, 0.5, 0.5}},
		"an empty candidate":           {0.5, Candidate{}, sdk.PerView{0.5, 0.5, 0.5}},
	} {
		got, err := Apply(ridge, map[string]any{"c": c.base}, c.candidate, views, 7)
		want := sdk.Params{"c": c.want, "latent_dimensions": 1, "center": true, "random_state": 7}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestApplyLeavesItsInputsAlone(t *testing.T) {
	shared := []any{0.1, 0.2}
	for _, candidate := range []Candidate{{"c__0": 0.9}, {"c": shared, "c__1": 0.9}} {
		if _, err := Apply(ridge, map[string]any{"c": shared}, candidate, []string{"a", "b"}, 0); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(shared, []any{0.1, 0.2}) {
			t.Fatalf("%v changed the list to %v", candidate, shared)
		}
	}
}

func TestApplyRefuses(t *testing.T) {
	for want, candidate := range map[string]Candidate{
		`unknown parameter "centre"; did you mean "center"?`:                  {"centre": true},
		`center has one value for all views; write "center", not "center__0"`: {"center__0": true},
		`c__2: there is no view 2; the views are numbered 0 to 1`:             {"c__2": 0.1},
		`c__gen: unknown view "gen"; did you mean "gene"?`:                    {"c__gen": 0.1},
		`c has 3 values for 2 views`:                                          {"c": []any{0, 0, 0}, "c__0": 0.1},
		`c must be at least 0 and at most 1, not 2`:                           {"c__0": 2},
	} {
		if _, err := Apply(ridge, nil, candidate, []string{"gene", "lipid"}, 0); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRank(t *testing.T) {
	nan := math.NaN()
	got := Rank([]float64{0.5, nan, 0.9, 0.9, math.Inf(-1), nan})
	if want := []int{3, 5, 1, 1, 4, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRankCountsLargerMeans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	means := make([]float64, 200)
	for i := range means {
		means[i] = float64(random.IntN(30))
	}
	for i, rank := range Rank(means) {
		larger := slices.DeleteFunc(slices.Clone(means), func(other float64) bool { return other <= means[i] })
		if rank != 1+len(larger) {
			t.Fatalf("mean %d has rank %d with %d larger means", i, rank, len(larger))
		}
	}
}

func TestSampleOfListsHasNoRepeatsAndExtendsShorterOnes(t *testing.T) {
	spaces := grids([]map[string][]any{{"a": {1, 2}, "b": {1, 2, 3}}, {"a": {9}}})
	all, seen := Sample(spaces, 100, 3), map[string]bool{}
	for _, candidate := range all {
		seen[fmt.Sprint(candidate)] = true
	}
	if len(all) != 7 || len(seen) != 7 || !reflect.DeepEqual(Sample(spaces, 4, 3), all[:4]) {
		t.Errorf("got %v", all)
	}
}

func TestLawsHaveTheirMediansAndBounds(t *testing.T) {
	space := Space{"u": {Law: Uniform, Low: 2, High: 4}, "l": {Law: LogUniform, Low: 0.01, High: 100}, "i": {Law: RandInt, Low: 1, High: 3}}
	var below [3]int
	for _, c := range Sample([]Space{space}, 1000, 0) {
		u, l, i := c["u"].(float64), c["l"].(float64), c["i"].(int)
		if u < 2 || u >= 4 || l < 0.01 || l >= 100 || i < 1 || i > 2 {
			t.Fatalf("drew %v", c)
		}
		for law, isBelow := range []bool{u < 3, l < 1, i == 1} {
			if isBelow {
				below[law]++
			}
		}
	}
	if slices.Min(below[:]) < 440 || slices.Max(below[:]) > 560 { // 500, give or take 3.8 deviations.
		t.Errorf("%v of 1000 fell below the medians", below)
	}
}

func TestHalvingSchedules(t *testing.T) {
	for want, c := range map[string]struct {
		Halving
		candidates int
	}{
		"[{243 1} {81 3} {27 9} {9 27} {3 81} {1 243}]": {Halving{Factor: 3, Min: 1, Max: 243}, 243},
		"[{2 50}]":                        {Halving{Factor: 3, Min: 20, Max: 50}, 2},
		"[{27 50}]":                       {Halving{Factor: 3, Min: 20, Max: 50}, 27},
		"[{27 40} {9 120}]":               {Halving{Factor: 3, Min: 40, Max: 150}, 27},
		"[{27 40} {9 40} {3 40} {1 120}]": {Halving{Factor: 3, Min: 40, Max: 150, Aggressive: true}, 27},
	} {
		if got := fmt.Sprint(c.schedule(c.candidates)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := Survivors([]float64{2, math.NaN(), 1, 2, 1}, 3); !slices.Equal(got, []int{4, 0, 3}) {
		t.Errorf("the survivors are %v", got)
	}
}
