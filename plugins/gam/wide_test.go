package gam

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestBlocksDecomposeTheWholeBasis(t *testing.T) {
	const n = 12
	// The second row is far from the first, the same, or too close for FF' to tell.
	for _, distance := range []float64{1, 0, 1e-4} {
		x := noise(n, 3*blockFeatures+5, 0)
		for j, v := range x.RawRowView(0) {
			x.Set(1, j, v+distance*x.At(1, j))
		}
		x.Slice(0, n, blockFeatures-1, 2*blockFeatures).(*mat.Dense).Zero()
		whole := must(prepare(t.Context(), x, 3))
		p := &prepared{x: x, basis: whole.basis}
		if err := p.decomposeInBlocks(t.Context()); err != nil {
			t.Fatal(err)
		}
		rank := len(whole.variances)
		near(t, "variances", mat.NewVecDense(len(p.variances), p.variances), mat.NewVecDense(rank, whole.variances), 1e-10)

		coordinates := noise(rank, 2, 1)
		e := encoder{p.basis, p.means, p.weights(coordinates)}
		want := numeric.Mul(centred(whole.wholeBasis()), e.weights)
		near(t, "scores", e.scores(x), want, 1e-10)
		near(t, "weights' products", numeric.Mul(e.weights.T(), e.weights), numeric.Mul(coordinates.T(), coordinates), 1e-8)
		along := numeric.Mul(p.u().T(), want)
		numeric.ScaleRows(along, (&prepared{x: x}).setVariances(squaresOf(p, n)))
		near(t, "coordinates", along, coordinates, 1e-8)
	}
}

func squaresOf(p *prepared, n int) (squares []float64) {
	for _, variance := range p.variances {
		squares = append(squares, variance*float64(n-1))
	}
	return squares
}

func BenchmarkViews(b *testing.B) {
	for _, count := range []int{2, 10} {
		views := make([]*mat.Dense, count)
		for i := range views {
			views[i] = noise(2000, 50, i+1)
			views[i].Add(views[i], numeric.Mul(noise(2000, 2, 0), noise(2, 50, 100+i)))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				must(sdk.Fit(b.Context(), gamCCA{}, views, params{sdk.LatentDimensions: 2}))
			}
		})
	}
}
