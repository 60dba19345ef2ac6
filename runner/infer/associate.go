package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Associations relates test scores to columns of samples.
type Associations struct {
	// Columns may have unknown values.
	Columns  []*readout.Target
	Exchange resample.Exchange
	// Supervised is set if the scores come from folds that learnt from each other's outcome. That about
	// doubles the statistic of any column that follows the outcome, so the observed one is halved.
	Supervised bool
}

// On returns the test of some of the rows.
func (a Associations) On(rows []int) Associations {
	a.Columns = lists.Map(a.Columns, func(column *readout.Target) *readout.Target { return column.Take(rows) })
	a.Exchange = a.Exchange.Take(rows)
	return a
}

// Test relates each dimension's scores, averaged over views, to each column. The p-values come from
// shuffled scores, and are adjusted over all dimensions and columns after Holm (1979).
func (a Associations) Test(ctx context.Context, views []*mat.Dense) (all []results.Association, err error) {
	scores := meanScores(views)
	// Enough for an adjusted p-value to reach half of the level.
	permutations := max(2000, 40*len(a.Columns)*scores.RawMatrix().Cols) - 1
	if a.Exchange.Table != nil {
		permutations = len(a.Exchange.Table)
	}
	for _, column := range a.Columns {
		own, err := a.test(ctx, column, scores, permutations)
		if err != nil {
			return nil, err
		}
		all = append(all, own...)
	}
	tested := slices.DeleteFunc(lists.Range(len(all)), func(i int) bool { return math.IsNaN(all[i].PValue) })
	for at, p := range resample.Holm(lists.Map(tested, func(i int) float64 { return all[i].PValue })) {
		all[tested[at]].Adjusted = p
	}
	return all, ctx.Err()
}

// meanScores is the mean of the standardised scores of the views that each row has, times the number of all views.
func meanScores(views []*mat.Dense) *mat.Dense {
	sum := absent.Zeroed(standardise(views[0]))
	for _, z := range views[1:] {
		sum.Add(sum, absent.Zeroed(standardise(z)))
	}
	return numeric.ScaleRows(sum, lists.Map(lists.Range(sum.RawMatrix().Rows), func(row int) float64 {
		return float64(len(views)) / float64(lists.Count(views, func(z *mat.Dense) bool { return !math.IsNaN(z.At(row, 0)) }))
	}))
}

// test leaves out a column that is known for too few rows to vary.
func (a Associations) test(ctx context.Context, column *readout.Target, scores *mat.Dense, permutations int) (own []results.Association, err error) {
	known := column.Known()
	if len(known) <= resample.MinTestRows || !column.Take(known).Informative() {
		return nil, nil
	}
	column = column.Take(known)
	shuffles, err := shufflesFor(column, a.Exchange.Take(known))
	if err != nil {
		return nil, err
	}
	scores = shuffles.centredResiduals(numeric.Rows(scores, known))
	products := shuffles.featureProducts(column.Columns())
	observed := products.sumsOfSquaredStatistics(scores)
	if a.Supervised {
		floats.Scale(0.5, observed)
	}
	null := shuffles.null(ctx, products, scores, shuffles.plain.Limit(permutations))
	for d := range observed {
		found := results.Association{
			Dimension: d, Column: column.Name, Samples: len(known), Exchange: shuffles.kind, PValue: math.NaN(), Adjusted: math.NaN(),
			Survival: column.IsSurvival(),
		}
		if shuffles.enough {
			found.PValue = resample.PValueAmong(mat.Col(nil, d, null), observed[d])
		}
		if found.Effect, found.Highest, err = effectSize(column, products.x, mat.Col(nil, d, scores)); err != nil {
			return nil, err
		}
		own = append(own, found)
	}
	return own, nil
}

// effectSize takes centred columns of length 1. For numbers, and survival's residuals, it is Pearson's r. For labels it is η²,
// the share of the scores' variance that a regression on the labels explains.
func effectSize(column *readout.Target, design *mat.Dense, scores []float64) (effect float64, highest string, err error) {
	if !column.Labelled() {
		return numeric.Dot(mat.Col(nil, 0, design), scores), "", nil
	}
	labels, err := resample.NewConfounds(design)
	if err != nil {
		return 0, "", err
	}
	residuals := labels.Remove(mat.NewDense(len(scores), 1, scores)).RawMatrix().Data
	present, indicators := column.Present(), column.Columns()
	means := lists.Map(present, func(class int) float64 { return stat.Mean(scores, mat.Col(nil, class, indicators)) })
	return max(0, numeric.Dot(scores, scores)-numeric.Dot(residuals, residuals)), column.Classes[present[floats.MaxIdx(means)]], nil
}

// sumsOfSquaredStatistics adds up the features' z² for each column of scores. Each z is studentised, so that
// groups of unequal spread do not pass for groups of unequal mean (DiCiccio and Romano, 2017).
func (f featureProducts) sumsOfSquaredStatistics(scores *mat.Dense) []float64 {
	z := squared(f.statistics(scores, squared(scores)))
	sums := make([]float64, scores.RawMatrix().Cols)
	for j := range z.RawMatrix().Rows {
		floats.Add(sums, z.RawRowView(j))
	}
	return sums
}

// columnShuffles is how scores are moved against one column.
type columnShuffles struct {
	*Scheme
	// kind is as in [results.Association], and enough is set if a p-value can reach the level.
	kind   string
	enough bool
}

// shufflesFor respects the blocks and time. A column that varies inside blocks is tested there, if rows may be exchanged within them.
// One that belongs to whole blocks has blocks of equal size swapped. Where neither would move enough, each block's
// scores get a random sign. A column that names the blocks asks whether they matter at all, so they are disregarded.
func shufflesFor(column *readout.Target, exchange resample.Exchange) (s columnShuffles, err error) {
	if exchange.Table != nil {
		return shufflesByTable(exchange)
	}
	var blocks [][]int
	if exchange.Blocks != nil {
		blocks = resample.Members(exchange.Blocks)
	}
	varies := slices.ContainsFunc(blocks, func(rows []int) bool { return !column.Take(rows).Constant() })
	exchange.Signs = false
	switch {
	case blocks == nil && exchange.Time != nil:
		s.kind = results.ShiftsInTime
	case blocks == nil || !varies && column.Labelled() && len(column.Present()) == len(blocks):
		s.kind = results.Freely
		exchange = resample.Exchange{Rows: exchange.Rows, Patterns: exchange.Patterns, Seed: exchange.Seed}
	case !varies && exchange.Swappable():
		s.kind = results.WholeBlocks
		exchange.Whole = true
		exchange.Inside = false
	case !varies || exchange.Whole:
		s.kind = results.SignsOfBlocks
		exchange.Whole = true
		exchange.Signs = true
	default:
		s.kind = results.WithinBlocks
	}
	if s.Scheme, err = NewScheme(exchange, 2, nil, nil); err != nil {
		return s, err
	}
	s.enough = s.Check(HeldOut{}) == nil
	return s, nil
}

// shufflesByTable gives no p-value for only some of the table's rows, since it cannot tell which of those are exchangeable.
func shufflesByTable(exchange resample.Exchange) (s columnShuffles, err error) {
	s.kind = results.ByTable
	s.enough = len(exchange.Table[0]) == exchange.Rows
	if !s.enough {
		exchange.Table = nil
	}
	s.Scheme, err = NewScheme(exchange, 2, nil, nil)
	return s, err
}

// null has a row per permutation. Several go side by side into one product.
func (s columnShuffles) null(ctx context.Context, products featureProducts, scores *mat.Dense, permutations int) *mat.Dense {
	n, k := scores.Dims()
	null := mat.NewDense(permutations, k, nil)
	together := max(1, 32/k)
	for first := 0; first < permutations && s.enough && ctx.Err() == nil; first += together {
		count := min(together, permutations-first)
		moved := mat.NewDense(n, count*k, nil)
		for b := range count {
			moved.Slice(0, n, b*k, (b+1)*k).(*mat.Dense).Copy(s.plain.Draw(first + b)[1].Apply(scores))
		}
		copy(null.RawMatrix().Data[first*k:], products.sumsOfSquaredStatistics(moved))
	}
	return null
}
