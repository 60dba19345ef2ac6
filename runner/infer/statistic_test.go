package infer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func naiveStandardise(z *mat.Dense) *mat.Dense {
	out := &mat.Dense{}
	out.Apply(func(_, d int, v float64) float64 {
		mean, deviation := stat.PopMeanStdDev(mat.Col(nil, d, z), nil)
		return (v - mean) / deviation
	}, z)
	return out
}

func naiveOthers(scores []*mat.Dense, view int) *mat.Dense {
	sum := &mat.Dense{}
	sum.Scale(-1, scores[view])
	for _, z := range scores {
		sum.Add(sum, z)
	}
	return sum
}

func naiveWhiten(x *mat.Dense, d int) *mat.Dense {
	m, _ := x.Dims()
	var (
		scatter  mat.SymDense
		cholesky mat.Cholesky
		inverse  mat.TriDense
	)
	scatter.SymOuterK(1/float64(m), x.Slice(0, m, 0, d).T())
	if !cholesky.Factorize(&scatter) || inverse.InverseTri(cholesky.RawU()) != nil {
		panic("the scores lack full rank")
	}
	return numeric.Mul(x.Slice(0, m, 0, d), &inverse)
}

// naiveZ returns z_d of all views together, and then of each.
func (s study) naiveZ(folds []testScores, d int) []float64 {
	e := lists.Map(lists.Range(1+len(s.views)), func(int) []float64 { return make([]float64, s.exchange.Rows) })
	m := 0.0
	for _, fold := range folds {
		m += float64(len(fold.rows)) / float64(len(folds))
		for i := range fold.views {
			u, v := naiveWhiten(fold.views[i], d), naiveWhiten(naiveOthers(fold.views, i), d)
			var (
				svd  mat.SVD
				a, b mat.Dense
			)
			svd.Factorize(numeric.Mul(u.T(), v), mat.SVDFull)
			svd.UTo(&a)
			svd.VTo(&b)
			sign := math.Copysign(1, mat.Det(numeric.Mul(u.T(), v)))
			for at, row := range fold.rows {
				term := sign * mat.Dot(u.RowView(at), a.ColView(d-1)) * mat.Dot(v.RowView(at), b.ColView(d-1))
				e[0][s.unit(row)] += term
				e[1+i][s.unit(row)] += term
			}
		}
	}
	return lists.Map(e, func(e []float64) float64 {
		if floats.Norm(e, 2) == 0 {
			return 0
		}
		return floats.Sum(e) / floats.Norm(e, 2) * math.Sqrt((m-float64(d))/(m-1))
	})
}

func (s study) unit(row int) int {
	if s.exchange.Whole {
		return s.exchange.Blocks[row]
	}
	return row
}

// naiveDemean centres some rows in their blocks, if the study exchanges rows within blocks.
func (s study) naiveDemean(x *mat.Dense, rows []int) *mat.Dense {
	if x == nil || s.exchange.Blocks == nil || s.exchange.Whole {
		return x
	}
	out := &mat.Dense{}
	out.Apply(func(i, j int, v float64) float64 {
		var block []float64
		for at, row := range rows {
			if s.exchange.Blocks[row] == s.exchange.Blocks[rows[i]] {
				block = append(block, x.At(at, j))
			}
		}
		return v - stat.Mean(block, nil)
	}, x)
	return out
}

// naiveResiduals frees columns of all rows of the blocks' means and the confounds.
func (s study) naiveResiduals(t *testing.T, views ...*mat.Dense) []*mat.Dense {
	t.Helper()
	all := lists.Range(s.exchange.Rows)
	return regressOut(t, lists.Map(views, func(x *mat.Dense) *mat.Dense { return s.naiveDemean(x, all) }), s.naiveDemean(s.confounds, all))
}

// naiveFeatureZ has a value for each feature of all views and each of the first k dimensions.
func (s study) naiveFeatureZ(t *testing.T, features, scores []*mat.Dense, k int) (z []float64) {
	t.Helper()
	centre := func(x []float64) []float64 {
		floats.AddConst(-stat.Mean(x, nil), x)
		return x
	}
	for i, x := range features {
		others := naiveOthers(scores, i)
		for j := range x.RawMatrix().Cols {
			for d := range k {
				sums := make([]float64, s.exchange.Rows)
				own := centre(mat.Col(nil, j, x))
				for row, score := range centre(mat.Col(nil, d, others)) {
					sums[s.unit(row)] += own[row] * score
				}
				z = append(z, math.Abs(floats.Sum(sums))/floats.Norm(sums, 2))
			}
		}
	}
	return z
}

func TestADimensionThatRepeatsAnEarlierOneHasNoEvidence(t *testing.T) {
	s := newStudy(1, 200, 5, 2, 2)
	scores := lists.Map(s.views, standardise)
	fold := []testScores{{lists.Range(200), scores}}
	if first, second := studentised(fold, 1, lists.Range(200)).All, studentised(fold, 2, lists.Range(200)).All; first < 7 || math.Abs(second) > 2.5 {
		t.Errorf("two scores of one factor give z = %v and %v", first, second)
	}
	scores[0].SetCol(1, mat.Col(nil, 0, scores[0]))
	if got := studentised(fold, 2, lists.Range(200)); got.All != 0 || slices.Max(got.ByView) != 0 {
		t.Errorf("scores without full rank give %v", got)
	}
}
