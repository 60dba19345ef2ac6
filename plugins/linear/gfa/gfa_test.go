package gfa

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// planted has a strong factor in the first view alone, and a weaker one in both. With gaps, a share of cells is missing, and so are some rows of the second view.
func planted(seed uint64, n int, widths [2]int, gaps float64) []*mat.Dense {
	random := numeric.NewRand(seed, "planted", 0)
	views := []*mat.Dense{mat.NewDense(n, widths[0], nil), mat.NewDense(n, widths[1], nil)}
	for r := range n {
		private, shared := random.NormFloat64(), random.NormFloat64()
		for i, x := range views {
			for j := range widths[i] {
				v := float64(j) + random.NormFloat64() + shared*float64(j%2)
				if i == 0 && j%2 == 0 {
					v += 3 * private
				}
				if j > 0 && random.Float64() < gaps || i == 1 && gaps > 0 && r%5 == 0 {
					v = math.NaN()
				}
				x.Set(r, j, v)
			}
		}
	}
	return views
}

func fitted(t testing.TB, views []*mat.Dense, params map[string]any) *model {
	t.Helper()
	m, err := sdk.Fit(t.Context(), Estimator{}, views, params)
	require.NoError(t, err)
	return m.(*model)
}

// naive follows the updates cell by cell, on the joined views. NaN marks a gap.
type naive struct {
	x, z, v, w, u [][]float64
	t             []float64
	a             [][]float64
	view          []int
}

func grid(rows, columns int) (g [][]float64) {
	for range rows {
		g = append(g, make([]float64, columns))
	}
	return g
}

func newNaive(q *posterior, views []*mat.Dense) *naive {
	n, p := q.x.Dims()
	s := &naive{x: grid(n, 0), z: grid(n, q.k), v: grid(n, q.k), w: grid(p, q.k), u: grid(p, q.k)}
	for i, part := range q.parts {
		s.t = append(s.t, part.t...)
		s.a = append(s.a, slices.Clone(part.a))
		for j, mean := range part.means {
			s.view = append(s.view, i)
			for r := range n {
				s.x[r] = append(s.x[r], views[i].At(r, j)-mean)
			}
		}
	}
	for r := range n {
		copy(s.z[r], q.z.RawRowView(r))
	}
	return s
}

// cells visits the observed ones, with their residuals.
func (s *naive) cells(visit func(r, j int, residual float64)) {
	for r, row := range s.x {
		for j, x := range row {
			if !math.IsNaN(x) {
				visit(r, j, x-numeric.Dot(s.z[r], s.w[j]))
			}
		}
	}
}

func (s *naive) sweep() (bound float64) {
	n, p, k := len(s.z), len(s.w), len(s.z[0])
	zz := func(r, d int) float64 { return s.z[r][d]*s.z[r][d] + s.v[r][d] }
	ww := func(j, d int) float64 { return s.w[j][d]*s.w[j][d] + s.u[j][d] }
	ratio := func(prior, count, squares float64) float64 {
		shape, rate := prior+count/2, prior+squares/2
		ofPrior, _ := math.Lgamma(prior)
		ofShape, _ := math.Lgamma(shape)
		bound += prior*math.Log(prior) - ofPrior + ofShape - shape*math.Log(rate)
		return shape / rate
	}
	for d := range k {
		sums := grid(p, 2)
		s.cells(func(r, j int, e float64) {
			sums[j][0] += zz(r, d)
			sums[j][1] += s.z[r][d] * (e + s.z[r][d]*s.w[j][d])
		})
		for j := range p {
			s.u[j][d] = 1 / (s.a[s.view[j]][d] + s.t[j]*sums[j][0])
			s.w[j][d] = s.u[j][d] * s.t[j] * sums[j][1]
		}
	}
	for d := range k {
		sums := grid(n, 2)
		s.cells(func(r, j int, e float64) {
			sums[r][0] += s.t[j] * ww(j, d)
			sums[r][1] += s.t[j] * s.w[j][d] * (e + s.z[r][d]*s.w[j][d])
		})
		for r := range n {
			s.v[r][d] = 1 / (1 + sums[r][0])
			s.z[r][d] = s.v[r][d] * sums[r][1]
		}
	}
	sums := grid(p, 2)
	s.cells(func(r, j int, e float64) {
		bound -= math.Log(2*math.Pi) / 2
		sums[j][0]++
		sums[j][1] += e * e
		for d := range k {
			product := s.z[r][d] * s.w[j][d]
			sums[j][1] += zz(r, d)*ww(j, d) - product*product
		}
	})
	for j := range p {
		s.t[j] = ratio(noisePrior, sums[j][0], sums[j][1])
	}
	for d := range k {
		size := 0.0
		for r := range n {
			size += zz(r, d) / float64(n)
		}
		for r := range n {
			s.z[r][d] /= math.Sqrt(size)
			s.v[r][d] /= size
			bound += (1 + math.Log(s.v[r][d]) - zz(r, d)) / 2
		}
		byView := grid(len(s.a), 2)
		for j := range p {
			s.w[j][d] *= math.Sqrt(size)
			s.u[j][d] *= size
			bound += (1 + math.Log(s.u[j][d])) / 2
			byView[s.view[j]][0]++
			byView[s.view[j]][1] += ww(j, d)
		}
		for i, own := range byView {
			s.a[i][d] = ratio(relevancePrior, own[0], own[1])
		}
	}
	return bound
}

func TestSweepsFollowTheNaiveOnesAndRaiseTheBound(t *testing.T) {
	for seed, gaps := range []float64{0, 0.2, 0.6} {
		views := planted(uint64(seed), 30, [2]int{8, 40 - 15*seed}, gaps)
		d, err := newData(sdk.FitRequest{Views: views, Names: []string{"a", "b"}, Params: sdk.Params{sdk.LatentDimensions: 3, sdk.Center: true}})
		require.NoError(t, err)
		q, err := start(d, 3)
		require.NoError(t, err)
		slow, last := newNaive(q, views), math.Inf(-1)
		for range 40 {
			bound := q.sweep()
			require.InDelta(t, slow.sweep(), bound, 1e-8)
			require.Greater(t, bound, last)
			last = bound
		}
		require.InDeltaSlice(t, slices.Concat(slow.z...), q.z.RawMatrix().Data, 1e-9)
	}
}

func TestAFactorOfOneViewComesBeforeASharedOneAndAnEmptyOne(t *testing.T) {
	for _, gaps := range []float64{0, 0.2} {
		views := planted(1, 300, [2]int{10, 8}, gaps)
		m := fitted(t, views, map[string]any{sdk.LatentDimensions: 3})
		first, total := m.Shares(0)
		second, _ := m.Shares(1)
		// Of the first view's variance of 60, the private factor has 45 and the shared one 5. That has 4 of the second view's 12.
		require.InDeltaSlice(t, []float64{0.75, 0.083, 0}, first, 0.05)
		require.InDeltaSlice(t, []float64{0, 0.33, 0}, second, 0.07)
		require.InDelta(t, first[0]+first[1], total, 0.03)
		require.Zero(t, mat.Norm(m.Weights(0).ColView(2), 1))
		require.Equal(t, []string{"GFA found a use for 2 of the 3 factors; the others explain nothing in any view, and score 0"}, m.Diagnostics().Warnings)
	}
}

func TestScoresSolveTheSystemOfTheObservedCells(t *testing.T) {
	views := planted(2, 40, [2]int{6, 5}, 0.3)
	m := fitted(t, views, map[string]any{sdk.LatentDimensions: 2})
	solve := func(r int, chosen ...int) []float64 {
		system, target := mat.NewDense(2, 2, []float64{1, 0, 0, 1}), mat.NewVecDense(2, nil)
		for _, i := range chosen {
			v := m.Views[i]
			for j, x := range views[i].RawRowView(r) {
				if w := v.Weights.RowView(j); !math.IsNaN(x) {
					system.RankOne(system, v.Precisions[j], w, w)
					system.Add(system, mat.NewDiagDense(2, []float64{v.Precisions[j] * v.Variances.At(j, 0), v.Precisions[j] * v.Variances.At(j, 1)}))
					target.AddScaledVec(target, v.Precisions[j]*(x-v.Means[j]), w)
				}
			}
		}
		require.NoError(t, target.SolveVec(system, target))
		return target.RawVector().Data
	}
	joint, err := m.Factors(views)
	require.NoError(t, err)
	own, err := m.Transform(1, views[1])
	require.NoError(t, err)
	for r := range 40 {
		require.InDeltaSlice(t, solve(r, 0, 1), joint.RawRowView(r), 1e-10)
		require.InDeltaSlice(t, solve(r, 1), own.RawRowView(r), 1e-10)
	}
}

func TestConstantAndUnobservedFeaturesChangeNothing(t *testing.T) {
	views := planted(3, 50, [2]int{6, 5}, 0.1)
	want := fitted(t, views, nil)
	useless := mat.NewDense(50, 2, slices.Repeat([]float64{0.1, math.NaN()}, 50))
	var wider mat.Dense
	wider.Augment(views[0], useless)
	got := fitted(t, []*mat.Dense{&wider, views[1]}, nil)
	require.Equal(t, want.Diagnostics(), got.Diagnostics())
	require.Equal(t, append(want.Weights(0).RawMatrix().Data, 0, 0), got.Weights(0).RawMatrix().Data)
}

func TestRefusals(t *testing.T) {
	views := planted(4, 20, [2]int{4, 3}, 0.1)
	_, err := sdk.Fit(t.Context(), Estimator{}, views, map[string]any{sdk.LatentDimensions: 8})
	require.ErrorContains(t, err, "allow 7")
	views[0].SetRow(5, slices.Repeat([]float64{math.NaN()}, 4))
	_, err = sdk.Fit(t.Context(), Estimator{}, views, nil)
	require.ErrorContains(t, err, "training row 6 has no value")

	m := fitted(t, planted(4, 20, [2]int{4, 3}, 0), nil)
	m.Views[1].Precisions = nil
	state, err := m.MarshalBinary()
	require.NoError(t, err)
	_, err = Estimator{}.Load(state)
	require.ErrorContains(t, err, "damaged")
}

func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		rows, features, factors int
		gaps                    float64
	}{{160, 8, 1, 0.1}, {200, 300, 8, 0}, {500, 5000, 10, 0}, {500, 5000, 10, 0.1}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			views := planted(0, c.rows, [2]int{c.features, c.features}, c.gaps)
			for b.Loop() {
				fitted(b, views, map[string]any{sdk.LatentDimensions: c.factors, maxIter: 50, tol: 1e-300})
			}
		})
	}
}

func TestMomentumNeverLowersTheBoundAndSavesSweeps(t *testing.T) {
	views := planted(5, 60, [2]int{12, 9}, 0.2)
	fresh := func() *posterior {
		d, err := newData(sdk.FitRequest{Views: views, Names: []string{"a", "b"}, Params: sdk.Params{sdk.LatentDimensions: 3, sdk.Center: true}})
		require.NoError(t, err)
		q, err := start(d, 3)
		require.NoError(t, err)
		return q
	}
	climb, steps := newAscent(fresh()), 0
	for done := false; !done; steps++ {
		last := climb.bound
		done = climb.step(1e-6)
		require.GreaterOrEqual(t, climb.bound, last)
	}
	plain, bound := fresh(), 0.0
	for range 2 * steps {
		bound = plain.sweep()
	}
	require.Less(t, bound, climb.bound)
	for range 20_000 {
		bound = plain.sweep()
	}
	require.InDelta(t, bound, climb.bound, 0.05)
}
