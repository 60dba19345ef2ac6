package infer

import (
	"context"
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

// refitting is the fits of the model's own settings to the shuffled views.
type refitting struct {
	*refits
	permuter *resample.Permuter
	// loadings is nil unless features are tested.
	loadings *loadingTest
	// done is set once all are in. A method may make them beside its own fits.
	done bool
}

func (t Test) newRefitting(ctx context.Context, m Model) (r *refitting, err error) {
	r = &refitting{refits: newRefits(t.Permutations, m.dimensions()), permuter: t.Training.theil}
	if !t.Features {
		return r, nil
	}
	return r, m.Session.Runner.Do(ctx, func() (err error) {
		r.loadings, err = newLoadingTest(m, t.Permutations, t.KeepNullLoadings, !t.Method.Traits().onTestRows())
		return err
	})
}

// finish makes the refits, unless that has been done.
func (r *refitting) finish(ctx context.Context, t Test, m Model) error {
	if r.done {
		return nil
	}
	r.done = true
	var statistic fit.Statistic[permuted] = trainingCorrelations{}
	if r.loadings != nil {
		statistic = r.loadings.statistic()
	}
	return m.Session.Run(ctx, fit.Measure(fit.Permutations(m.Pipeline, r.permuter, 0, t.Permutations), statistic, r.take))
}

func (r *refitting) take(b int, p permuted) {
	r.refits.take(b, p)
	if r.loadings != nil {
		r.loadings.count(b, p.Loadings)
	}
}

// loadingTest compares the features' loadings with those of permuted refits. Its matrices stack all views' features.
type loadingTest struct {
	// cross is nil if the cross-loadings are left to a test on test rows.
	loadings, cross *mat.Dense
	// reached counts, for each loading, the permutations that reached it.
	reached []int
	// largest has each permutation's largest cross-loading, if those are tested, and aligned its loadings, if they are to be saved.
	largest []float64
	aligned [][]float64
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

func newLoadingTest(m Model, permutations int, keep, withCross bool) (*loadingTest, error) {
	views, err := m.Session.Data.Preprocess(m.Pipeline.Recipes)
	if err != nil {
		return nil, err
	}
	loadings, cross, err := fit.Loadings(views, m.scores())
	if err != nil {
		return nil, err
	}
	t := &loadingTest{loadings: stack(loadings)}
	if keep {
		t.aligned = make([][]float64, permutations)
	}
	if withCross {
		t.cross = stack(cross)
		t.largest = make([]float64, permutations)
	}
	t.reached = make([]int, len(t.loadings.RawMatrix().Data))
	return t, nil
}

func (t *loadingTest) statistic() alignedLoadings {
	return alignedLoadings{observed: t.loadings, keep: t.aligned != nil, withCross: t.cross != nil}
}

// alignedLoadings is the [fit.Statistic] of a permuted refit's features.
type alignedLoadings struct {
	// observed follows from the pipeline and the rows.
	observed        *mat.Dense `digest:"-"`
	keep, withCross bool
}

func (a alignedLoadings) Want() fit.Want {
	return fit.Want{Correlations: true, Loadings: true, CrossLoadings: a.withCross}
}

// Of rotates a refit's loadings towards the observed ones, since its dimensions may be mixed, and compares their sizes.
func (a alignedLoadings) Of(fitted *fit.Result) (permuted, error) {
	if fitted.Failure != "" {
		return permuted{Failure: fitted.Failure, Loadings: nullLoadings{LargestCross: math.Inf(1)}}, nil
	}
	loadings := stack(fitted.Loadings)
	rotation, err := resample.Procrustes(a.observed, loadings)
	if err != nil {
		return permuted{}, err
	}
	aligned := numeric.Mul(loadings, rotation).RawMatrix().Data
	null := nullLoadings{Reached: make([]byte, (len(aligned)+7)/8)}
	if a.withCross {
		null.LargestCross = floats.Norm(stack(fitted.CrossLoadings).RawMatrix().Data, math.Inf(1))
	}
	for i, observed := range a.observed.RawMatrix().Data {
		if resample.Reaches(math.Abs(aligned[i]), math.Abs(observed)) {
			null.Reached[i/8] |= 1 << (i % 8)
		}
	}
	if a.keep {
		null.Aligned = aligned
	}
	return permuted{Correlations: fitted.Correlations, Loadings: null}, nil
}

// count adds a permutation. A failed one, which has no bits, reaches every loading.
func (t *loadingTest) count(b int, null nullLoadings) {
	if t.largest != nil {
		t.largest[b] = null.LargestCross
	}
	if t.aligned != nil {
		t.aligned[b] = null.Aligned
	}
	for i := range t.reached {
		if null.Reached == nil || null.Reached[i/8]&(1<<(i%8)) != 0 {
			t.reached[i]++
		}
	}
}

// summarise gives each loading's own p-value, those adjusted within each dimension after Benjamini and Hochberg
// (1995), and the cross-loadings' p-values against each permutation's largest (Westfall and Young, 1993).
func (t *loadingTest) summarise(observed *results.Fit, permutations int) (views []results.PermtestView) {
	p, k := t.loadings.Dims()
	slices.Sort(t.largest)
	unadjusted := mat.NewDense(p, k, lists.Map(t.reached, func(reached int) float64 { return resample.PValue(reached, permutations) }))
	adjusted := mat.NewDense(p, k, nil)
	for d := range k {
		adjusted.SetCol(d, resample.BenjaminiHochberg(mat.Col(nil, d, unadjusted)))
	}
	from := 0
	for i, view := range observed.Views {
		tested := results.PermtestView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings,
			LoadingPValues: unstack(unadjusted, observed, i), LoadingQValues: unstack(adjusted, observed, i),
		}
		if t.cross != nil {
			tested.CrossLoadings = unstack(t.cross, observed, i)
			tested.FeaturePValues = mat.NewDense(len(view.Features), k, lists.Map(tested.CrossLoadings.RawMatrix().Data, func(cross float64) float64 {
				return resample.PValueAmongSorted(t.largest, math.Abs(cross))
			}))
		}
		to := from + len(view.Features)*k
		if t.aligned != nil {
			tested.NullLoadings = rowsOrNaN(t.aligned, from, to)
		}
		views = append(views, tested)
		from = to
	}
	return views
}
