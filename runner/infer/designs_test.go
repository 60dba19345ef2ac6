package infer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func (s study) planOn(t *testing.T, splitter resample.Splitter) *tune.Plan {
	t.Helper()
	folds, err := splitter.Split(s.exchange.Rows)
	check(t, err)
	m := s.model(t)
	plan, err := tune.NewPlan(tune.Settings{Strategy: tune.Strategy{Spaces: []tune.Space{{}}}}, m.Pipeline, m.Session.Data.ViewNames(), folds)
	check(t, err)
	return plan
}

// byUnits is z_1 of two views, from the sum of each unit's products.
func byUnits(folds []testScores, units []int) float64 {
	e := make([]float64, len(units))
	for _, fold := range folds {
		for at, row := range fold.rows {
			e[units[row]] += fold.views[0].At(at, 0) * fold.views[1].At(at, 0)
		}
	}
	var sum, squares float64
	for _, term := range e {
		sum += term
		squares += term * term
	}
	return sum / math.Sqrt(squares)
}

func TestShufflesInsideStrataMoveEachFoldsResiduals(t *testing.T) {
	for name, s := range map[string]study{"plain": newStudy(1, 120, 0.4, 4, 3), "confounds": newStudy(1, 120, 0.4, 4, 3).withConfounds(2)} {
		t.Run(name, func(t *testing.T) {
			search := s.planOn(t, resample.Splitter{Folds: 5, Repeats: 2, Shuffle: true, Strata: true})
			got := s.run(t, options{method: CrossValidated{}, search: search})
			if !got.InFolds {
				t.Fatal("the rows left their folds")
			}
			permuter := s.exchange.InFolds(search.Folds).Plain(2)
			var want []float64
			for b := range permutations {
				var scored []testScores
				for _, fold := range search.Folds {
					views := shuffled(regressOnTrain(t, s.views, s.confounds, fold.Train), permuter, b)
					model := s.naiveModel(t, rowsOf(views, fold.Train), 1)
					scored = append(scored, testScores{fold.Test, lists.Map(transform(t, model, rowsOf(views, fold.Test)), naiveStandardise)})
				}
				want = append(want, byUnits(scored, lists.Range(120)))
			}
			expectClose(t, "null", got.NullLargest, want)
		})
	}
}

func TestUnequalBlocksChangeTheSignsOfTheirResiduals(t *testing.T) {
	s := newStudy(2, 78, 0.5, 4, 3).withConfounds(1)
	s.exchange.Whole, s.exchange.Signs = true, true
	for block := range 12 {
		s.exchange.Blocks = append(s.exchange.Blocks, slices.Repeat([]int{block}, block+1)...)
	}
	search := s.planOn(t, resample.Splitter{Folds: 3, Groups: s.exchange.Blocks})
	got := s.run(t, options{method: CrossValidated{}, search: search, features: true})
	residuals := regressOut(t, s.views, s.confounds)
	confounds, err := resample.NewConfounds(s.confounds)
	require.NoError(t, err)
	residuals[1] = confounds.Rebalance(residuals[1], resample.Members(s.exchange.Blocks))
	var want []float64
	for b := range permutations {
		random := numeric.NewRand(s.exchange.Seed, "permutation", b)
		signs := lists.Map(lists.Range(12), func(int) float64 { return float64(2*random.IntN(2) - 1) })
		flipped := numeric.ScaleRows(mat.DenseCopyOf(residuals[1]), lists.Pick(signs, s.exchange.Blocks))
		scored, _ := s.naiveFolds(t, []*mat.Dense{residuals[0], flipped}, search.Folds, 1)
		want = append(want, byUnits(scored, s.exchange.Blocks))
	}
	expectClose(t, "null", got.NullLargest, want)
}

func TestASeriesIsShiftedByEveryAmountOnce(t *testing.T) {
	const rows = permutations + 1
	s := newStudy(2, rows, 0.5, 4, 3)
	s.exchange.Time = lists.Range(rows)
	search := s.planOn(t, resample.Splitter{Folds: 4, Time: s.exchange.Time})
	got := s.run(t, options{method: CrossValidated{}, search: search})
	runs := lists.Map(lists.Range(rows), func(row int) int { return row * 6 / rows })
	var want []float64
	for by := 1; by < rows; by++ {
		shifted := numeric.Rows(s.views[1], lists.Map(lists.Range(rows), func(row int) int { return (row + by) % rows }))
		scored, _ := s.naiveFolds(t, []*mat.Dense{s.views[0], shifted}, search.Folds, 1)
		want = append(want, byUnits(scored, runs))
	}
	expectClose(t, "null", slices.Sorted(slices.Values(got.NullLargest)), slices.Sorted(slices.Values(want)))
}

func TestRefitsFollowPermutationsThatRepeatRows(t *testing.T) {
	s := newStudy(3, 40, 1, 4, 3)
	s.exchange.Repeats = true
	for b := range permutations {
		random := numeric.NewRand(0, "spin", b)
		s.exchange.Table = append(s.exchange.Table, lists.Map(lists.Range(40), func(int) int { return random.IntN(40) }))
	}
	got := s.run(t, options{method: Simple{}, features: true, keepNullLoadings: true})
	for b, order := range s.exchange.Table {
		views := []*mat.Dense{s.views[0], numeric.Rows(s.views[1], order)}
		scores := s.naiveFit(t, views, 2)
		expectClose(t, "null correlations", got.Null.RawRowView(b), naiveCorrelations(scores))
		// A rotation keeps the sum of squares.
		own, want := got.Views[1].NullLoadings.RawRowView(b), flat(naiveLoadings(views[1:], scores[1:]))
		expectClose(t, "null loadings", []float64{numeric.Dot(own, own)}, []float64{numeric.Dot(want, want)})
	}
}
