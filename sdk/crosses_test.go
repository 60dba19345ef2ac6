package sdk

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestCrossesAreSharedOnlyByLikePartnersAndOrders(t *testing.T) {
	var own, first, second Crosses
	order, computed := []int{1, 0}, 0
	for step, c := range []struct {
		partner *Crosses
		change  func()
		want    int
	}{
		{&first, func() {}, 1},
		{&first, func() {}, 1},
		{&second, func() {}, 2},
		{&second, func() { order[0], order[1] = 0, 1 }, 3},
		{&second, func() {}, 3},
	} {
		c.change()
		cross, err := own.With(c.partner, []PreparedView{{}, {Order: order}}, 0, 1, func() (*mat.Dense, error) {
			computed++
			return mat.NewDense(1, 1, []float64{float64(computed)}), nil
		})
		if err != nil || cross.At(0, 0) != float64(c.want) {
			t.Errorf("step %d gave product %v and the error %v, want product %d", step, cross.At(0, 0), err, c.want)
		}
	}
}
