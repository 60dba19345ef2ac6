package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// testFeatures asks of each feature whether it follows the other views' test scores. Training scores would
// not do: a wide model's follow shuffled rows as well as real ones. Nothing is fitted again. Each permutation
// shuffles every view's features and scores together, and gives the largest statistic over all features,
// views and significant dimensions (Westfall and Young, 1993). In other dimensions,
// and in views that the tested rows lack, the p-values are 1.
func (t Test) testFeatures(ctx context.Context, m Model, scheme *Scheme, scores []*mat.Dense, r *results.Permtest) error {
	tested := m.Session.Data.Train.Present()
	if t.Method.Traits().Holdout {
		tested = m.Session.Data.Holdout.Present()
	}
	features, err := t.ownFeatures(m, tested)
	if err != nil {
		return err
	}
	significant := r.SignificantDimensions()
	var null []float64
	if significant > 0 {
		leading := lists.Map(scores, func(z *mat.Dense) *mat.Dense { return firstColumns(z, significant) })
		null = largestFeatureStatistics(ctx, scheme, features, leading, t.Permutations)
		slices.Sort(null)
	}
	for i, x := range features {
		others := scheme.centredResiduals(fit.SumOfOthers(scores, i))
		p, k := matrix.Width(x), others.RawMatrix().Cols
		pValues, cross := mat.NewDense(p, k, nil), mat.NewDense(p, k, nil)
		for places, block := range matrix.Blocks(x) {
			own, some := absent.Present(block), scheme.featureProducts(block)
			z, loadings := some.statistics(others, squared(others)), numeric.Loadings(numeric.Rows(some.x, own), numeric.Rows(others, own))
			for at, j := range places {
				pValues.SetRow(j, z.RawRowView(at))
				cross.SetRow(j, loadings.RawRowView(at))
			}
		}
		pValues.Apply(func(_, d int, z float64) float64 {
			if d >= significant {
				return 1
			}
			return resample.PValueAmongSorted(null, z)
		}, pValues)
		r.Views[tested[i]].FeaturePValues = pValues
		r.Views[tested[i]].CrossLoadings = cross
	}
	for i, view := range r.Views {
		if !slices.Contains(tested, i) {
			p, k := view.Loadings.Dims()
			r.Views[i].FeaturePValues = mat.NewDense(p, k, slices.Repeat([]float64{1}, p*k))
		}
	}
	return ctx.Err()
}

// ownFeatures returns those of the tested rows, on the scale of their loadings, with NaN for the rows that lack a view.
func (t Test) ownFeatures(m Model, tested []int) ([]matrix.Matrix, error) {
	views, err := m.Session.Data.Preprocess(m.Pipeline.Recipes)
	features := make([]matrix.Matrix, len(tested))
	for at := 0; at < len(tested) && err == nil; at++ {
		i := tested[at]
		if t.Method.Traits().Holdout {
			features[at], err = heldOutFeatures(m.Session.Data.Holdout, m.Pipeline.Recipes[i], views[i])
		} else {
			features[at], err = views[i].MarkedFeatures()
		}
	}
	return features, err
}

func heldOutFeatures(holdout *dataset.Rows, recipe prep.Recipe, view *fit.PreparedView) (matrix.Matrix, error) {
	own := holdout.Own(view.Index)
	features, err := recipe.OwnFeatures(view.Recipe, own.X[view.Index], own.Samples)
	if err != nil {
		return nil, err
	}
	return matrix.Map(features, holdout.Len(), func(x *mat.Dense) *mat.Dense {
		return absent.Spread(absent.FillGaps(x, nil), holdout.Places(nil, view.Index), holdout.Len())
	}), nil
}

// largestFeatureStatistics returns each permutation's. A shuffle of the features is undone on the narrow scores instead.
func largestFeatureStatistics(ctx context.Context, scheme *Scheme, views []matrix.Matrix, scores []*mat.Dense, permutations int) []float64 {
	n, k := scores[0].Dims()
	largest := make([]float64, permutations)
	// Several permutations go side by side into one product, which reads the features once.
	together := max(1, min(mostColumns, mostNumbers/n)/k)
	for first := 0; first < permutations && ctx.Err() == nil; first += together {
		count := min(together, permutations-first)
		others := lists.Map(views, func(matrix.Matrix) *mat.Dense { return mat.NewDense(n, count*k, nil) })
		for b := range count {
			shuffles := scheme.plain.Draw(first + b)
			shuffled := lists.Map(lists.Range(len(scores)), func(i int) *mat.Dense { return shuffles[i].Apply(scores[i]) })
			for i := range views {
				others[i].Slice(0, n, b*k, (b+1)*k).(*mat.Dense).Copy(shuffles[i].Undo(fit.SumOfOthers(shuffled, i)))
			}
		}
		for i, x := range views {
			residuals := scheme.centredResiduals(others[i])
			squares := squared(residuals)
			for _, block := range matrix.Blocks(x) {
				raiseLargest(largest[first:first+count], scheme.featureProducts(block).statistics(residuals, squares))
			}
		}
	}
	return largest
}

// raiseLargest takes equally many columns of z for each of the values.
func raiseLargest(largest []float64, z *mat.Dense) {
	rows, columns := z.Dims()
	byColumn := make([]float64, columns)
	for i := range rows {
		for j, v := range z.RawRowView(i) {
			if v > byColumn[j] {
				byColumn[j] = v
			}
		}
	}
	for b, own := range slices.Collect(slices.Chunk(byColumn, columns/len(largest))) {
		largest[b] = max(largest[b], slices.Max(own))
	}
}

// Scores are taken in groups of at most so many columns and numbers.
const mostColumns, mostNumbers = 384, 2 << 20

// featureProducts are some of a view's features, centred and freed of confounds as the scores are.
type featureProducts struct {
	x *mat.Dense
	// blocks is nil, or lists the rows whose products are added up first.
	blocks [][]int
}

func (s *Scheme) featureProducts(x *mat.Dense) featureProducts {
	return featureProducts{s.centredResiduals(x), s.largerUnits}
}

// statistics returns |Σxt| / √(Σx²t²) for each feature x (a row) and each column t of the scores, or 0 if all products are 0.
func (f featureProducts) statistics(scores, squaredScores *mat.Dense) *mat.Dense {
	z := numeric.CrossProduct(f.x, nil, scores, nil)
	squares := f.sumsOfSquares(scores, squaredScores)
	for i, sum := range z.RawMatrix().Data {
		z.RawMatrix().Data[i] = 0
		if squares[i] > 0 {
			z.RawMatrix().Data[i] = math.Abs(sum) / math.Sqrt(squares[i])
		}
	}
	return z
}

func (f featureProducts) sumsOfSquares(scores, squaredScores *mat.Dense) []float64 {
	if f.blocks == nil {
		return numeric.CrossProduct(squared(f.x), nil, squaredScores, nil).RawMatrix().Data
	}
	sums := make([]float64, f.x.RawMatrix().Cols*scores.RawMatrix().Cols)
	for _, rows := range f.blocks {
		for i, sum := range numeric.CrossProduct(f.x, rows, scores, rows).RawMatrix().Data {
			sums[i] += sum * sum
		}
	}
	return sums
}

func squared(x *mat.Dense) *mat.Dense {
	squares := mat.DenseCopyOf(x)
	floats.Mul(squares.RawMatrix().Data, squares.RawMatrix().Data)
	return squares
}

func firstColumns(x *mat.Dense, count int) *mat.Dense {
	return mat.DenseCopyOf(x.Slice(0, x.RawMatrix().Rows, 0, count))
}
