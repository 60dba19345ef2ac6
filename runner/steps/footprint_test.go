package steps

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/sdk"
)

func TestFootprintCountsWhatTheEstimatorSees(t *testing.T) {
	set := &dataset.Dataset{Train: &dataset.Rows{IDs: make([]string, 10)}}
	for _, width := range []int{3, 50, 20} {
		set.Views = append(set.Views, dataset.View{Features: make([]string, width)})
		set.Train.X = append(set.Train.X, mat.NewDense(10, width, nil))
	}
	recipes := []prep.Recipe{nil, {&prep.TopVariance{Count: 7}}, nil}
	f := footprintOf(&step.Data{Data: fit.NewData(set)}, fit.Pipeline{Recipes: recipes})
	require.InDelta(t, 10*(3+7+20), f.fitted, 0)
}

func TestFootprintFollowsTheDeclaredBasis(t *testing.T) {
	const rows, copies = 100, 2 * 100 * (3 + 50)
	for basis, order := range map[sdk.Basis]float64{"": 0, sdk.BasisPerView: 4 + 6, sdk.BasisPerFeature: 4*3 + rows} {
		spec := sdk.Spec{Linear: true, Params: []sdk.Param{{Name: "size", Type: sdk.Int, PerView: true, Basis: basis}}}
		p := fit.Pipeline{Estimator: &catalog.Estimator{Spec: spec}, Params: sdk.Params{"size": sdk.PerView{4, 6}}}
		require.InDelta(t, copies+3.5*order*order, estimatorFootprint(p, rows, []float64{3, 50}), 0, basis)
	}
}
