package infer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// featureTest compares the features' loadings with those of permuted refits. Its matrices stack all views' features.
type featureTest struct {
	loadings, cross *mat.Dense
	// reached counts, for each loading, the permutations that reached it.
	reached []int
	// keep is set if the null loadings are to be saved.
	keep bool
}

// nullLoadings is what one permutation says about the features.
type nullLoadings struct {
	// Reached has a bit for each loading, which is all that its p-value needs.
	Reached []byte
	// LargestCross is the largest absolute cross-loading of any feature and dimension.
	LargestCross float64
	// Aligned holds the null loadings themselves, if they are to be saved.
	Aligned []float64
}

func newFeatureTest(m Model, keep bool) (*featureTest, error) {
	views, err := m.Session.Data.Preprocess(m.Pipeline.Recipes)
	if err != nil {
		return nil, err
	}
	loadings, cross, err := fit.Loadings(views, m.scores())
	if err != nil {
		return nil, err
	}
	t := &featureTest{loadings: stack(loadings), cross: stack(cross), keep: keep}
	t.reached = make([]int, len(t.loadings.RawMatrix().Data))
	return t, nil
}

func (t *featureTest) statistic() fit.Statistic[permuted] {
	return fit.Statistic[permuted]{
		Name: fmt.Sprint("null loadings, kept: ", t.keep),
		Want: fit.Want{Correlations: true, Loadings: true, CrossLoadings: true},
		Of:   t.null,
	}
}

// null rotates a refit's loadings towards the observed ones, since its dimensions may be mixed, and compares their sizes.
func (t *featureTest) null(outcome *fit.Outcome) (permuted, error) {
	if outcome.Failure != "" {
		return permuted{Failure: outcome.Failure, Loadings: nullLoadings{LargestCross: math.Inf(1)}}, nil
	}
	loadings := stack(outcome.Loadings)
	rotation, err := resample.Procrustes(t.loadings, loadings)
	if err != nil {
		return permuted{}, err
	}
	aligned := numeric.Mul(loadings, rotation).RawMatrix().Data
	null := nullLoadings{
		Reached:      make([]byte, (len(aligned)+7)/8),
		LargestCross: floats.Norm(stack(outcome.CrossLoadings).RawMatrix().Data, math.Inf(1)),
	}
	for i, observed := range t.loadings.RawMatrix().Data {
		if resample.Reaches(math.Abs(aligned[i]), math.Abs(observed)) {
			null.Reached[i/8] |= 1 << (i % 8)
		}
	}
	if t.keep {
		null.Aligned = aligned
	}
	return permuted{Correlations: outcome.Correlations, Loadings: null}, nil
}

// count adds a permutation. A failed one, which has no bits, reaches every loading.
func (t *featureTest) count(null nullLoadings) {
	for i := range t.reached {
		if null.Reached == nil || null.Reached[i/8]&(1<<(i%8)) != 0 {
			t.reached[i]++
		}
	}
}

// summarise gives each loading's own p-value, those adjusted within each dimension after Benjamini and Hochberg
// (1995), and the cross-loadings' p-values against each permutation's largest (Westfall and Young, 1993).
func (t *featureTest) summarise(observed *results.Fit, refits []permuted) (views []results.PermtestView) {
	p, k := t.loadings.Dims()
	largest := lists.Map(refits, func(refit permuted) float64 { return refit.Loadings.LargestCross })
	slices.Sort(largest)
	familyWise := mat.NewDense(p, k, lists.Map(t.cross.RawMatrix().Data, func(cross float64) float64 {
		return resample.PValueAmongSorted(largest, math.Abs(cross))
	}))
	unadjusted := mat.NewDense(p, k, lists.Map(t.reached, func(reached int) float64 { return resample.PValue(reached, len(refits)) }))
	adjusted := mat.NewDense(p, k, nil)
	for d := range k {
		adjusted.SetCol(d, resample.BenjaminiHochberg(mat.Col(nil, d, unadjusted)))
	}
	from := 0
	for i, view := range observed.Views {
		tested := results.PermtestView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings, CrossLoadings: unstack(t.cross, observed, i),
			LoadingPValues: unstack(unadjusted, observed, i), LoadingQValues: unstack(adjusted, observed, i),
			FeaturePValues: unstack(familyWise, observed, i),
		}
		to := from + len(view.Features)*k
		if t.keep {
			tested.NullLoadings = rowsOrNaN(lists.Map(refits, func(refit permuted) []float64 { return refit.Loadings.Aligned }), from, to)
		}
		views = append(views, tested)
		from = to
	}
	return views
}
