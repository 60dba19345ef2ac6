package sdk

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

type rankedModel struct{ Model }

func (rankedModel) Importance(int) *mat.Dense { return nil }

func TestWeightsNamesTheAlternative(t *testing.T) {
	want := mat.NewDense(1, 1, nil)
	if got, err := Weights(&LinearModel{Views: []LinearView{{Weights: want}}}, 0); got != want || err != nil {
		t.Errorf("a linear model gives %v, %v", got, err)
	}
	if _, err := Weights(rankedModel{}, 0); err == nil || !strings.Contains(err.Error(), "Importance") {
		t.Errorf("a ranked model gives %v", err)
	}
}
