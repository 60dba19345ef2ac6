package steps

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// featureTest compares the features' loadings with those of permuted refits.
// Its matrices stack all views' features.
type featureTest struct {
	// columns are the views' features. Less their means and times their factors, they have length 1.
	columns        []*mat.Dense
	means, factors [][]float64
	// loadings and cross are observed. A cross-loading is a feature's
	// correlation with the mean of the other views' standardised scores.
	loadings, cross *mat.Dense
	// reached counts, for each loading, the permutations that reached it.
	reached []int
	// keep is set if the null loadings are to be saved.
	keep bool
}

// featureNull is what one permutation says about the features. It is a bit per
// loading, so the cache stays small and counts can be added in any order.
type featureNull struct {
	Reached []byte
	// LargestCross is the largest absolute cross-loading of any feature and dimension.
	LargestCross float64
	// Aligned holds the null loadings themselves, if they are to be saved.
	Aligned []float64
}

func newFeatureTest(features, scores []*mat.Dense, keep bool) *featureTest {
	t := &featureTest{columns: features, means: lists.Map(features, numeric.Means), keep: keep}
	for i, x := range features {
		t.factors = append(t.factors, numeric.Reciprocals(1, numeric.Norms(x, t.means[i])))
	}
	loadings, cross := t.correlate(scores, make([]resample.Shuffle, len(scores)))
	t.loadings, t.cross = stack(loadings), stack(cross)
	t.reached = make([]int, len(t.loadings.RawMatrix().Data))
	return t
}

// correlate returns the loadings and cross-loadings of the shuffled views,
// given their scores. A shuffle is orthogonal, so it is undone on the narrow
// scores and not done on the features.
func (t *featureTest) correlate(scores []*mat.Dense, shuffles []resample.Shuffle) (loadings, cross []*mat.Dense) {
	n, k := scores[0].Dims()
	scores = lists.Map(scores, numeric.UnitColumns)
	for i, features := range t.columns {
		others := scores[1-min(i, 1)]
		if len(scores) > 2 {
			others = mat.NewDense(n, k, nil)
			for _, z := range slices.Concat(scores[:i], scores[i+1:]) {
				floats.Add(others.RawMatrix().Data, z.RawMatrix().Data)
			}
			others = numeric.UnitColumns(others)
		}
		// Both go side by side into one product, which reads the features once.
		both := shuffles[i].Undo(resample.SideBySide(scores[i], others))
		both, p := numeric.ScaleRows(numeric.CenteredCross(features, t.means[i], both), t.factors[i]), len(t.means[i])
		loadings, cross = append(loadings, both.Slice(0, p, 0, k).(*mat.Dense)), append(cross, both.Slice(0, p, k, 2*k).(*mat.Dense))
	}
	return loadings, cross
}

// null judges one permuted refit.
func (t *featureTest) null(loadings, cross *mat.Dense) (featureNull, error) {
	rotation, err := resample.Procrustes(t.loadings, loadings)
	if err != nil {
		return featureNull{}, err
	}
	aligned := numeric.Mul(loadings, rotation).RawMatrix().Data
	null := featureNull{
		Reached:      make([]byte, (len(aligned)+7)/8),
		LargestCross: floats.Norm(cross.RawMatrix().Data, math.Inf(1)),
	}
	for i, observed := range t.loadings.RawMatrix().Data {
		if resample.Reaches(math.Abs(aligned[i]), math.Abs(observed)) {
			null.Reached[i/8] |= 1 << (i % 8)
		}
	}
	if t.keep {
		null.Aligned = aligned
	}
	return null, nil
}

// count adds a permutation. A failed one, which has no bits, reaches every loading.
func (t *featureTest) count(null featureNull) {
	for i := range t.reached {
		if null.Reached == nil || null.Reached[i/8]&(1<<(i%8)) != 0 {
			t.reached[i]++
		}
	}
}

// summarise gives the p-values of the counted draws. The family-wise ones are
// those of Westfall and Young (1993).
func (t *featureTest) summarise(observed *results.Fit, draws []draw) (views []results.PermtestView) {
	p, k := t.loadings.Dims()
	unadjusted, adjusted, familyWise := mat.NewDense(p, k, nil), mat.NewDense(p, k, nil), mat.NewDense(p, k, nil)
	largest := lists.Map(draws, func(d draw) float64 { return d.Features.LargestCross })
	slices.Sort(largest)
	for i, cross := range t.cross.RawMatrix().Data {
		unadjusted.RawMatrix().Data[i] = resample.PValue(t.reached[i], len(draws))
		familyWise.RawMatrix().Data[i] = resample.PValueAmongSorted(largest, math.Abs(cross))
	}
	for d := range k {
		adjusted.SetCol(d, resample.BenjaminiHochberg(mat.Col(nil, d, unadjusted)))
	}
	from := 0
	for i, view := range observed.Views {
		tested, to := results.PermtestView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings, CrossLoadings: unstack(t.cross, observed, i),
			LoadingPValues: unstack(unadjusted, observed, i), LoadingQValues: unstack(adjusted, observed, i),
			FeaturePValues: unstack(familyWise, observed, i),
		}, from+len(view.Features)*k
		if t.keep {
			tested.NullLoadings = rowsOrNaN(lists.Map(draws, func(d draw) []float64 { return d.Features.Aligned }), from, to)
		}
		views, from = append(views, tested), to
	}
	return views
}

// stack puts the views' tables one under another.
func stack(parts []*mat.Dense) *mat.Dense {
	stacked := parts[0]
	for _, part := range parts[1:] {
		longer := &mat.Dense{}
		longer.Stack(stacked, part)
		stacked = longer
	}
	return stacked
}

// unstack returns one view's rows of a table with all features.
func unstack(stacked *mat.Dense, fit *results.Fit, view int) *mat.Dense {
	from := 0
	for _, earlier := range fit.Views[:view] {
		from += len(earlier.Features)
	}
	return mat.DenseCopyOf(stacked.Slice(from, from+len(fit.Views[view].Features), 0, stacked.RawMatrix().Cols))
}
