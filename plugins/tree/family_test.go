package tree

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

type settings = map[string]any

// planted returns views whose later ones hold noisy copies of x1² and cos(2 x2).
func planted(seed uint64, n int, widths ...int) []*mat.Dense {
	rng := numeric.NewRand(seed, "planted", 0)
	views := make([]*mat.Dense, len(widths))
	for v, p := range widths {
		views[v] = mat.NewDense(n, p, nil)
		views[v].Apply(func(i, j int, _ float64) float64 {
			switch {
			case v > 0 && j == 0:
				return math.Pow(views[0].At(i, 0), 2) + 0.2*rng.NormFloat64()
			case v > 0 && j == 1:
				return math.Cos(2*views[0].At(i, 1)) + 0.2*rng.NormFloat64()
			}
			return rng.NormFloat64()
		}, views[v])
	}
	return views
}

func fit(t testing.TB, views []*mat.Dense, given settings) *model {
	t.Helper()
	m, err := sdk.Fit(t.Context(), treeCCA{}, views, given)
	require.NoError(t, err)
	return m.(*model)
}

func encode(t *testing.T, m sdk.Model, views []*mat.Dense) []*mat.Dense {
	t.Helper()
	scores := make([]*mat.Dense, len(views))
	for i, x := range views {
		var err error
		scores[i], err = m.Transform(i, x)
		require.NoError(t, err)
	}
	return scores
}

func TestRecoversPlantedSignal(t *testing.T) {
	train, test := planted(1, 2000, 6, 4, 3), planted(2, 1000, 6, 4, 3)
	for _, style := range []string{xgboost, lightgbm} {
		m := fit(t, train, settings{sdk.LatentDimensions: 2, backend: style, gaussSeidel: style == xgboost})
		for d, r := range numeric.Correlations(encode(t, m, test)) {
			require.Greater(t, r, 0.85)
			importance := m.Importance(0)
			require.Greater(t, importance.At(0, d)+importance.At(1, d), 0.8)
			require.InDelta(t, 1, mat.Sum(importance.ColView(d)), 1e-12)
		}

		// The objective comes from the scores kept while boosting.
		scores := encode(t, m, train)
		var loss numeric.EY
		loss.Set(scores)
		require.InDelta(t, *m.Diagnostics().Objective, loss.Loss(), 1e-10)
		require.InDelta(t, 0, loss.V.At(0, 1), 1e-10)
		require.InDeltaSlice(t, []float64{0, 0}, numeric.Means(scores[2]), 1e-12)
		require.Equal(t, []float64{1, 1}, numeric.Signs(numeric.Loadings(train[0], scores[0])))
	}
}

func TestRowOrdersAgreeWithFitAndTrainingScores(t *testing.T) {
	views := planted(3, 300, 5, 4)
	given := settings{sdk.LatentDimensions: 2, nEstimators: 40}
	params, err := treeCCA{}.Spec().Resolve(given, 2, 0)
	require.NoError(t, err)
	req := sdk.PreparedRequest{Names: []string{"a", "b"}, Params: params}
	for i, x := range views {
		bins, err := treeCCA{}.Prepare(t.Context(), sdk.PrepareRequest{View: x})
		require.NoError(t, err)
		order := numeric.NewRand(1, "order", i).Perm(300)
		req.Views = append(req.Views, sdk.PreparedView{X: x, State: bins, Order: order})
		views[i] = numeric.Rows(x, order)
	}
	b, err := newBooster(req)
	require.NoError(t, err)
	require.NoError(t, b.run(t.Context()))
	m, err := b.finish()
	require.NoError(t, err)
	want := encode(t, fit(t, views, given), views)
	for i, got := range encode(t, m, views) {
		require.True(t, mat.EqualApprox(want[i], got, 1e-9))
		require.True(t, mat.EqualApprox(numeric.Mul(b.scores[i], mat.NewDense(2, 2, m.(*model).Rotation)), got, 1e-12))
	}
}

func TestOnlyParametersChangeTheModel(t *testing.T) {
	views := planted(4, 200, 5, 4)
	want := fit(t, views, settings{nEstimators: 10})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		require.Equal(t, want, fit(t, views, settings{nEstimators: 10}))
	}
	for name, value := range (settings{
		backend: "LightGBM", nEstimators: 11, maxDepth: 2, learningRate: 0.2, subsample: 1,
		colsample: 0.1, minChildWeight: 0, gaussSeidel: false, sdk.RandomState: 1,
	}) {
		given := settings{nEstimators: 10}
		given[name] = value
		require.NotEqual(t, want, fit(t, views, given), name)
	}
}

func TestFailuresNameTheRemedy(t *testing.T) {
	views := planted(5, 60, 3, 2)
	for want, given := range map[string]settings{
		"lower latent_dimensions to 2": {sdk.LatentDimensions: 3},
		"lower min_child_weight":       {minChildWeight: 1e300},
		"lower learning_rate":          {learningRate: 50},
	} {
		_, err := sdk.Fit(t.Context(), treeCCA{}, views, given)
		require.ErrorContains(t, err, want)
	}
	_, err := sdk.Fit(t.Context(), treeCCA{}, []*mat.Dense{views[0], mat.NewDense(60, 2, nil)}, nil)
	require.ErrorContains(t, err, "view 1 is constant")

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = sdk.Fit(ctx, treeCCA{}, views, settings{nEstimators: 1 << 30})
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestLoadChecksTheState(t *testing.T) {
	views := planted(6, 100, 3, 2)
	reload := func(m *model) (sdk.Model, error) {
		data, err := m.MarshalBinary()
		require.NoError(t, err)
		return treeCCA{}.Load(data)
	}
	fresh := func() *model { return fit(t, views, settings{nEstimators: 4}) }
	loaded, err := reload(fresh())
	require.NoError(t, err)
	require.Equal(t, fresh(), loaded)
	_, err = loaded.Transform(0, views[1])
	require.ErrorContains(t, err, "fitted to 3")

	for name, damage := range map[string]func(*model, tree){
		"loop":         func(_ *model, t tree) { t[1].Left = 1 },
		"child":        func(_ *model, t tree) { t[0].Left = int32(len(t) - 1) },
		"feature":      func(_ *model, t tree) { t[0].Feature = 3 },
		"value":        func(_ *model, t tree) { t[0].Value = math.NaN() },
		"empty tree":   func(m *model, _ tree) { m.Views[1].Ensembles[0][0] = nil },
		"no means":     func(m *model, _ tree) { m.Views[1].Means = nil },
		"no rotation":  func(m *model, _ tree) { m.Rotation = nil },
		"no ensembles": func(m *model, _ tree) { m.Views[0].Ensembles = nil },
		"no views":     func(m *model, _ tree) { m.Views = nil },
	} {
		m := fresh()
		damage(m, m.Views[0].Ensembles[0][0])
		_, err := reload(m)
		require.ErrorContains(t, err, "damaged", name)
	}
}

func BenchmarkFit(b *testing.B) {
	for _, size := range []struct{ n, p, q, k int }{{2000, 76, 64, 3}, {10_000, 10, 10, 2}, {100_000, 10, 10, 2}} {
		b.Run(fmt.Sprintf("rows=%d/features=%d+%d/k=%d", size.n, size.p, size.q, size.k), func(b *testing.B) {
			views := planted(1, size.n, size.p, size.q)
			b.ReportAllocs()
			for b.Loop() {
				fit(b, views, settings{sdk.LatentDimensions: size.k})
			}
		})
	}
}
