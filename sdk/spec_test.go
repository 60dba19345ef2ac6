package sdk

import (
	"reflect"
	"testing"
)

var pairSpec = Spec{
	Name: "Pair", TwoViewsOnly: "Many", PrepareUses: []string{"knots"},
	Params: []Param{{Name: "knots", Type: Int, Default: 5, PerView: true}, SeedParam},
}

func TestSpecResolveFillsInDefaults(t *testing.T) {
	got, err := pairSpec.Resolve(map[string]any{"knots": []any{3, nil}}, 2, 7)
	want := Params{LatentDimensions: 1, Center: true, "knots": PerView{3, 5}, RandomState: 7}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestSpecResolveRefuses(t *testing.T) {
	for _, c := range []struct {
		given map[string]any
		views int
		want  string
	}{
		{nil, 3, "Pair takes two views, not 3; use Many"},
		{map[string]any{"z": 1, "a": 1}, 2, `Pair has no parameter "a"`},
		{map[string]any{LatentDimensions: 0}, 2, "latent_dimensions must be at least 1, not 0"},
	} {
		if _, err := pairSpec.Resolve(c.given, c.views, 0); errorText(err) != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestPrepareSeesOnlyWhatItDeclares(t *testing.T) {
	params, spec := Params{"knots": PerView{3, 4}, Center: true, RandomState: 7}, pairSpec
	if used, seed := spec.PrepareInputs(params, 1, 7); !reflect.DeepEqual(used, Params{"knots": 4}) || seed != 0 {
		t.Errorf("got %v and seed %d", used, seed)
	}
	spec.PrepareUses = []string{RandomState}
	if used, seed := spec.PrepareInputs(params, 1, 7); used.Has("knots") || seed != 7 {
		t.Errorf("got %v and seed %d", used, seed)
	}
}
