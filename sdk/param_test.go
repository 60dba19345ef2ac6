package sdk

import (
	"math"
	"reflect"
	"testing"
)

func TestParamResolve(t *testing.T) {
	var (
		count   = Param{Type: Int, Default: 3, Range: AtLeast(1)}
		ridge   = Param{Type: Float, Default: 0, Range: AtLeast(0).Below(1), PerView: true}
		kernel  = Param{Type: String, Choices: []string{"rbf", "linear"}}
		layers  = Param{Type: IntList, Default: []int{8, 4}, Range: Above(0)}
		columns = Param{Type: Confounds, Required: true}
	)
	for _, c := range []struct {
		param       Param
		value, want any
		problem     string
	}{
		{count, nil, 3, ""},
		{count, 1e3, 1000, ""},
		{count, 2.7, nil, "must be an integer, not 2.7"},
		{count, 1e300, nil, "must be an integer, not 1e+300"},
		{count, "2", nil, `must be an integer, not "2"`},
		{count, []any{1, 2}, nil, "must be an integer, not a list"},
		{count, 0, nil, "must be at least 1, not 0"},
		{ridge, 0.5, PerView{0.5, 0.5}, ""},
		{ridge, []any{nil, 0.5}, PerView{0.0, 0.5}, ""},
		{ridge, PerView{0.25, 0}, PerView{0.25, 0.0}, ""},
		{ridge, []any{0.5}, nil, "has 1 values for 2 views; give one value, or one for each view"},
		{ridge, 1, nil, "must be at least 0 and below 1, not 1"},
		{ridge, math.NaN(), nil, "must be a number, not NaN"},
		{kernel, nil, nil, ""},
		{kernel, "RBF", "rbf", ""},
		{kernel, "poly", nil, `must be one of rbf, linear, not "poly"`},
		{layers, nil, []int{8, 4}, ""},
		{layers, 5, []int{5}, ""},
		{layers, []any{5, nil}, nil, "must be an integer, not empty"},
		{layers, []any{5, 0}, nil, "must be above 0, not 0"},
		{columns, "age", []string{"age"}, ""},
		{columns, nil, nil, "is required"},
		{columns, []any{}, nil, "must name at least one column"},
		{columns, []any{1}, nil, "must be text, not 1"},
		{Param{Type: Bool}, false, false, ""},
		{Param{Type: Bool}, "yes", nil, `must be true or false, not "yes"`},
		{Param{Type: "date"}, 1, nil, `is declared with the unknown type "date"`},
	} {
		got, err := c.param.Resolve(c.value, 2)
		if errorText(err) != c.problem || err == nil && !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %#v: got %#v, %v; want %#v, %q", c.param.Type, c.value, got, err, c.want, c.problem)
		}
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestRangeBounds(t *testing.T) {
	for _, c := range []struct {
		r     Range
		words string
		holds [4]bool // of -1, 0, 1 and 2
	}{
		{Range{}, "", [4]bool{true, true, true, true}},
		{AtLeast(0).AtMost(1), "at least 0 and at most 1", [4]bool{false, true, true, false}},
		{Above(0).Below(2), "above 0 and below 2", [4]bool{false, false, true, false}},
		{Range{}.Below(1).AtMost(1), "at most 1", [4]bool{true, true, true, false}},
	} {
		holds := [4]bool{c.r.Contains(-1), c.r.Contains(0), c.r.Contains(1), c.r.Contains(2)}
		if holds != c.holds || c.r.String() != c.words {
			t.Errorf("got %q %v, want %q %v", c.r, holds, c.words, c.holds)
		}
	}
}

func TestParamsGetters(t *testing.T) {
	all := Params{LatentDimensions: 2, "c": PerView{0.1, 0.2}, "on": true, "kind": "a", "layers": []int{3}, "unset": nil}
	p := all.View(1)
	got := []any{p.Dimensions(), p.Float("c"), p.Bool("on"), p.Text("kind"), p.Ints("layers"), p.Has("unset"), p.Has("on"), p.Seed(9), Params{RandomState: 0}.Seed(9), all["c"]}
	want := []any{2, 0.2, true, "a", []int{3}, false, true, uint64(9), uint64(0), PerView{0.1, 0.2}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
