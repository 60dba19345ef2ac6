package steps

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/step"
)

func TestFootprintCountsTheViewThatStays(t *testing.T) {
	set := &dataset.Dataset{Train: &dataset.Rows{IDs: make([]string, 10)}}
	for _, width := range []int{3, 50, 20} {
		set.Views = append(set.Views, dataset.View{Features: make([]string, width)})
		set.Train.X = append(set.Train.X, mat.NewDense(10, width, nil))
	}
	recipes := []prep.Recipe{nil, {&prep.TopVariance{Count: 7}}, nil}
	f := footprintOf(&step.Data{Data: fit.NewData(set)}, fit.Pipeline{Recipes: recipes})
	require.InDelta(t, 10*7, f.widest, 0)
}
