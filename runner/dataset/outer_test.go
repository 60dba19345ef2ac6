package dataset

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

func TestOuterJoin(t *testing.T) {
	const x = "id,a p,1 q,2 r,3 s,5"
	for name, c := range map[string]struct{ y, samples, want string }{
		"both lack one":     {"id,b t,9 r,6 q,4 p,7", "", "[p q r s t][1 2 3 5 NaN][7 4 6 NaN 9] dropped 0"},
		"empty row":         {"id,b p,7 q,4 r,6 s,NA t,NA", "", "[p q r s][1 2 3 5][7 4 6 NaN] dropped 1"},
		"too few shared":    {"id,b t,9 u,6 q,4 p,7", "", "view y shares at most 2 training samples with x, and a correlation needs 3"},
		"nothing in common": {"id,b t,9 u,6 v,4", "", "x.csv lacks 3 of the ids in y.csv"},
		"undescribed":       {"id,b t,9 r,6 q,4 p,7", "id,age p,1 q,2 r,3 s,4", "design.csv lacks 1 of the ids in y.csv (t); add a row"},
	} {
		spec := specOf(t, x, c.y, c.samples)
		spec.Join = Outer
		expect(t, name, spec, c.want)
	}
}

func TestAnAbsentRowIsNoGap(t *testing.T) {
	spec := specOf(t, "id,a p,1 q,2 r,3 s,5", "id,b p,7 q,4 r,6 s,NA", "")
	gapped := load(t, spec)
	spec.Join = Outer
	outer := load(t, spec)
	assert.Equal(t, []int{1, 0}, []int{gapped.Missing(1), outer.Missing(1)})
	assert.NotEqual(t, gapped.Hash(gapped.Train, 1), outer.Hash(outer.Train, 1))
	assert.Equal(t, []int{0, 0, 0, 1}, outer.Train.Patterns())
	assert.Equal(t, []int{1, 0}, outer.Train.Take([]int{3, 1}).Patterns())
}

func TestViewFromSamples(t *testing.T) {
	spec := specOf(t, "id,a p,1 q,2 r,3 s,5", "id,b", "id,group,dose,age s,b,1,40 p,a,1,10 q,a,2,20 r,a,1,30")
	for _, c := range []struct {
		view   SampleView
		names  []string
		values []float64
	}{
		{SampleView{Terms: []string{"group", "age"}}, []string{"group=a", "group=b", "age"}, []float64{1, 0, 10, 1, 0, 20, 1, 0, 30, 0, 1, 40}},
		{SampleView{Terms: []string{"dose"}, Categorical: []string{"dose"}}, []string{"dose=1", "dose=2"}, []float64{1, 0, 0, 1, 1, 0, 1, 0}},
		{
			SampleView{Terms: []string{"group*dose"}},
			[]string{"group=a & dose=1", "group=a & dose=2", "group=b & dose=1"},
			[]float64{1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1},
		},
	} {
		spec.Views[1] = ViewSpec{Name: "design", FromSamples: &c.view}
		d := load(t, spec)
		assert.Equal(t, c.names, d.Views[1].Features)
		assert.Equal(t, c.values, matrix.Dense(d.Train.X[1]).RawMatrix().Data)
	}
	spec.Views[1].FromSamples = &SampleView{Terms: []string{"group*age"}}
	expect(t, "a measurement as labels", spec, `"group*age" has too many different labels`)
}
