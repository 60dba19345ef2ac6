package linear

import (
	"runtime"
	"sync"
	"testing"
	"weak"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func prepare(tb testing.TB, e exact, views []*mat.Dense) []sdk.PreparedView {
	tb.Helper()
	all := make([]sdk.PreparedView, len(views))
	for i, x := range views {
		state, err := e.Prepare(tb.Context(), sdk.PrepareRequest{View: x, Params: sdk.Params{sdk.Center: true}})
		if err != nil {
			tb.Fatal(err)
		}
		all[i] = sdk.PreparedView{X: x, State: state}
	}
	return all
}

func fitPrepared(tb testing.TB, e exact, views []sdk.PreparedView, changes given) *sdk.LinearModel {
	tb.Helper()
	params, err := e.Spec().Resolve(usual(e, changes), len(views), 0)
	if err != nil {
		tb.Fatal(err)
	}
	model, err := e.FitPrepared(tb.Context(), sdk.PreparedRequest{Views: views, Names: make([]string, len(views)), Params: params})
	if err != nil {
		tb.Fatal(err)
	}
	return model.(*sdk.LinearModel)
}

func shuffled(index, n int) []int { return numeric.NewRand(0, "order", index).Perm(n) }

func TestRowOrdersEqualGatheredRows(t *testing.T) {
	for _, e := range []exact{cca, rcca, pls, mcca, gcca, partialCCA, ccaEY, plsEY} {
		views := planted(1, 40, 5, 4, 60)
		if e.spec.TwoViewsOnly != "" {
			views = views[:2]
		}
		ready := prepare(t, e, views)
		// Each bit of the pattern says whether a view is shuffled.
		for pattern := range 1 << len(views) {
			gathered := make([]*mat.Dense, len(views))
			for i, x := range views {
				ready[i].Order = nil
				if pattern>>i&1 == 1 {
					ready[i].Order = shuffled(i, 40)
				}
				gathered[i] = numeric.Rows(x, ready[i].Order)
			}
			if !sameWeights(fitPrepared(t, e, ready, nil), fit(t, e, gathered, nil), rounding) {
				t.Errorf("%s, pattern %b: the fits differ", e.spec.Name, pattern)
			}
		}
	}
}

func TestRememberedProductsGiveTheSameBits(t *testing.T) {
	views := planted(2, 40, 5, 6, 4)
	shared := prepare(t, rcca, views)
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			buffer := make([]int, 40)
			for task := range 60 {
				partner, changes := task/2%2, given{shrinkage: 0.1 + 0.5*float64(task%2)}
				warm := []sdk.PreparedView{shared[partner], shared[2]}
				cold := prepare(t, rcca, []*mat.Dense{views[partner], views[2]})
				if order := task / 4 % 5; order > 0 {
					copy(buffer, shuffled(order, 40))
					warm[1].Order, cold[1].Order = buffer, buffer
				}
				if !sameWeights(fitPrepared(t, rcca, warm, changes), fitPrepared(t, rcca, cold, changes), 0) {
					t.Errorf("task %d differs from a fresh fit", task)
				}
			}
		})
	}
	workers.Wait()
	if kept := len(shared[2].State.(*prepared).crosses); kept != crossesPerPartner {
		t.Errorf("%d products are kept", kept)
	}
}

func TestCandidatesShareOneProduct(t *testing.T) {
	ready := prepare(t, rcca, planted(3, 40, 5, 4))
	product := func() *mat.Dense {
		ready[1].Order = shuffled(0, 40)
		_, multiview := describe(ready)
		return multiview.Cross(0, 1)
	}
	if first, second := product(), product(); first != second {
		t.Error("the product was computed again")
	}
}

func TestAViewDoesNotKeepItsPartnerAlive(t *testing.T) {
	for survivor := range 2 {
		ready := prepare(t, rcca, planted(4, 40, 5, 4))
		fitPrepared(t, rcca, ready, nil)
		kept, partner := ready[survivor], weak.Make(ready[1-survivor].State.(*prepared).basis)
		clear(ready)
		runtime.GC()
		if partner.Value() != nil {
			t.Errorf("view %d holds the other's basis", survivor)
		}
		runtime.KeepAlive(kept)
	}
}

// BenchmarkGrid is the fitting in a search of 10 x 10 values of c with 5 folds of 2000 rows.
func BenchmarkGrid(b *testing.B) {
	views := planted(0, 1600, 240, 76)
	for b.Loop() {
		for range 5 {
			ready := prepare(b, rcca, views)
			for candidate := range 100 {
				c := []any{float64(candidate/10) / 10, float64(candidate%10) / 10}
				fitPrepared(b, rcca, ready, given{sdk.LatentDimensions: 5, shrinkage: c})
			}
		}
	}
}

func BenchmarkPermutedFit(b *testing.B) {
	ready := prepare(b, rcca, planted(0, 2000, 240, 76))
	for index := 0; b.Loop(); index++ {
		ready[1].Order = shuffled(index, 2000)
		fitPrepared(b, rcca, ready, given{sdk.LatentDimensions: 5})
	}
}
