package ridge

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const permutations = 6

// study is noise in some views, with five strata. Its fold tests the last.
type study struct {
	views    []*mat.Dense
	rows     resample.Fold
	strata   [][]int
	shuffles [][]resample.Shuffle
}

func newStudy(rows int, widths ...int) (s study) {
	random := numeric.NewRand(uint64(rows), "", 0)
	for _, width := range widths {
		x := mat.NewDense(rows, width, nil)
		x.Apply(func(_, j int, _ float64) float64 { return float64(j%3) + float64(1+j%2)*random.NormFloat64() }, x)
		s.views = append(s.views, x)
	}
	codes := lists.Map(lists.Range(rows), func(row int) int { return row % 5 })
	s.strata = resample.Members(codes)
	s.rows = resample.Fold{Train: resample.Others(rows, s.strata[4]), Test: s.strata[4]}
	s.shuffles = lists.Map(lists.Range(permutations), resample.Exchange{Rows: rows, Strata: codes}.Plain(len(widths)).Draw)
	return s
}

func ones(rows int) *mat.Dense { return resample.Confounds{}.WithIntercept(rows) }

func (s study) fold(t *testing.T) Fold {
	t.Helper()
	f := Fold{Fold: s.rows}
	for _, x := range s.views {
		basis, err := numeric.NewBasis(numeric.Rows(x, s.rows.Train), true)
		require.NoError(t, err)
		frame := NewFrame(x, ones(x.RawMatrix().Rows))
		f.Views = append(f.Views, frame.Directions(basis, s.rows.Train, func(w *mat.Dense) *mat.Dense { return w }))
		test := mat.DenseCopyOf(basis.Project(numeric.Rows(x, s.rows.Test)).T())
		f.Tested = append(f.Tested, numeric.Centered(test, numeric.Means(test)))
	}
	return f
}

// solve returns each permutation's test scores by view, in the rows' own order, and its terms.
func (s study) solve(t *testing.T, f Fold, p Problem, shuffles [][]resample.Shuffle) (scores [][]*mat.Dense, terms [][]float64) {
	t.Helper()
	p.Take = func(_ int, solved Solutions) {
		for b, err := range solved.Errs {
			require.NoError(t, err)
			scores = append(scores, lists.Map(lists.Range(len(f.Views)), func(i int) *mat.Dense {
				return numeric.Mul(f.Tested[i], solved.Coordinates[i].Slice(b*p.Dimensions, (b+1)*p.Dimensions, 0, f.Views[i].Rank()).T())
			}))
			terms = append(terms, solved.Terms.RawRowView(b))
		}
	}
	f.Problems = []Problem{p}
	solver := NewSolver(shuffles, s.strata)
	solver.Add(t.Context(), f)
	solver.Flush(t.Context())
	return scores, terms
}

// whitened has all rows of each view, centred on the training rows and times ((1-c)S + cI)^-½.
func (s study) whitened(t *testing.T, c float64) []*mat.Dense {
	t.Helper()
	return lists.Map(s.views, func(x *mat.Dense) *mat.Dense {
		train := numeric.Rows(x, s.rows.Train)
		b := numeric.Gram(train, numeric.Means(train))
		b.ScaleSym((1-c)/float64(len(s.rows.Train)-1), b)
		for j := range b.SymmetricDim() {
			b.SetSym(j, j, b.At(j, j)+c)
		}
		var root mat.SymDense
		require.NoError(t, root.PowPSD(b, -0.5))
		return numeric.Mul(numeric.Centered(x, numeric.Means(train)), &root)
	})
}

// naive forms the whole eigenproblem of some shuffled, whitened views.
func (s study) naive(t *testing.T, whitened []*mat.Dense, shuffles []resample.Shuffle, k int) (scores []*mat.Dense, terms []float64) {
	t.Helper()
	var train, test []*mat.Dense
	ends := []int{0}
	for i, y := range whitened {
		y = shuffles[i].Apply(y)
		tested := numeric.Rows(y, s.rows.Test)
		train, test = append(train, numeric.Rows(y, s.rows.Train)), append(test, numeric.Centered(tested, numeric.Means(tested)))
		ends = append(ends, ends[i]+y.RawMatrix().Cols)
	}
	order := ends[len(train)]
	blocks := mat.NewDense(order, order, nil)
	terms = make([]float64, len(s.rows.Test))
	for i, l := range pairsOf(len(train)) {
		m := numeric.Mul(train[i].T(), train[l])
		blocks.Slice(ends[i], ends[i+1], ends[l], ends[l+1]).(*mat.Dense).Copy(m)
		forward, size := numeric.Mul(test[i], m), mat.Norm(m, 2)
		for row := range terms {
			terms[row] += mat.Dot(forward.RowView(row), test[l].RowView(row)) / size
		}
	}
	_, vectors, err := numeric.TopEigen(mat.NewSymDense(order, blocks.RawMatrix().Data), k)
	require.NoError(t, err)
	for i, y := range test {
		scores = append(scores, shuffles[i].Among(s.rows.Test).Undo(numeric.Mul(y, vectors.Slice(ends[i], ends[i+1], 0, k))))
	}
	return scores, terms
}

func TestEveryRouteAgreesWithTheWholeEigenproblem(t *testing.T) {
	for name, c := range map[string]struct {
		study
		k               int
		pools, iterates bool
	}{
		"small":                   {study: newStudy(50, 6, 4, 5), k: 2},
		"one far wider":           {study: newStudy(200, 2, 24, 3), k: 2},
		"tall":                    {study: newStudy(600, 12, 30), k: 2, pools: true},
		"three tall views":        {study: newStudy(600, 20, 10, 15), k: 1, pools: true},
		"wide":                    {study: newStudy(150, 110, 130), k: 1, iterates: true},
		"three wide views":        {study: newStudy(100, 90, 70, 85), k: 1, iterates: true},
		"two dimensions of three": {study: newStudy(100, 90, 70, 85), k: 2, iterates: true},
		"narrow beside long rows": {study: newStudy(400, 150, 155), k: 1, iterates: true},
	} {
		t.Run(name, func(t *testing.T) {
			const shrinkage = 0.6
			f, p := c.fold(t), Problem{Shrinkage: slices.Repeat([]float64{shrinkage}, len(c.views)), Dimensions: c.k, Terms: true}
			require.Equal(t, c.pools, NewSolver(nil, c.strata).pools(f))
			require.Equal(t, c.iterates, !c.pools && f.iterates(p))
			scores, terms := c.solve(t, f, p, c.shuffles)
			require.Len(t, scores, permutations)
			whitened := c.whitened(t, shrinkage)
			for b, shuffles := range c.shuffles {
				want, wantTerms := c.naive(t, whitened, shuffles, c.k)
				assert.InDeltaSlice(t, wantTerms, terms[b], 1e-9)
				// A dimension's sign is arbitrary, but common to all views.
				signs := lists.Map(numeric.ColumnCorrelations(scores[b][0], want[0]), func(r float64) float64 { return math.Copysign(1, r) })
				for i := range want {
					assert.InDeltaSlice(t, signs, numeric.ColumnCorrelations(scores[b][i], want[i]), 1e-10)
				}
			}
			alone, aloneTerms := c.solve(t, f, p, c.shuffles[4:5])
			assert.Equal(t, []any{scores[4], terms[4]}, []any{alone[0], aloneTerms[0]}, "a permutation has the same bits by itself")
		})
	}
}

func TestAFrameIsUsedOnlyIfItGivesTheDirections(t *testing.T) {
	s := newStudy(200, 6)
	x, confound := s.views[0], numeric.Columns(newStudy(201, 1).views[0], []int{0}).Slice(0, 200, 0, 1).(*mat.Dense)
	frame := NewFrame(x, resample.SideBySide(ones(200), confound))
	framed := func(change func(i, j int, v float64) float64, factor float64) bool {
		var changed mat.Dense
		changed.Apply(change, x)
		basis, err := numeric.NewBasis(numeric.Rows(&changed, s.rows.Train), true)
		require.NoError(t, err)
		directions := frame.Directions(basis, s.rows.Train, func(w *mat.Dense) *mat.Dense {
			w.Scale(factor, w)
			return w
		})
		assert.True(t, mat.EqualApprox(basis.U(), directions.u(), 1e-12))
		return directions.frame != nil
	}
	assert.True(t, framed(func(i, j int, v float64) float64 { return 2*v - float64(j)*confound.At(i, 0) + 7 }, 2))
	assert.False(t, framed(func(_, _ int, v float64) float64 { return 2 * v }, 3))
	assert.False(t, framed(func(_, _ int, v float64) float64 { return v + 1e-6*v*v }, 1))
}

func TestDirectionsWithAFrameKeepNoRows(t *testing.T) {
	directions := newStudy(200, 6).fold(t).Views[0]
	require.NotNil(t, directions.frame)
	rows := weak.Make(directions.u())
	runtime.GC()
	assert.True(t, rows.Value() == nil, "they keep U, which Bytes does not count")
	runtime.KeepAlive(directions)
}
