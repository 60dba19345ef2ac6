package tune

import (
	"math"
	"testing"
)

func TestDifferenceAllowsForSharedTrainingRows(t *testing.T) {
	// The differences have mean 2.5 and variance 5/3, and t with 3 degrees of freedom has the quantile 3.1824463052837.
	radius := 3.1824463052837 * math.Sqrt((1.0/4+1.0/3)*5/3)
	mean, lower, upper := Difference([]float64{2, 4, 6, 8}, []float64{1, 2, 3, 4}, split(t, 4, 1))
	expectClose(t, "the interval", []float64{mean, lower, upper}, []float64{2.5, 2.5 - radius, 2.5 + radius})
}
