package deep

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

type params = map[string]any

// linkedViews share two latent variables, of unequal strength.
func linkedViews(rows int, features ...int) []*mat.Dense {
	rng := numeric.NewRand(1, "test", 0)
	var views []*mat.Dense
	for _, p := range features {
		views = append(views, mat.NewDense(rows, p, nil))
	}
	for i := range rows {
		shared := [2]float64{2 * rng.NormFloat64(), rng.NormFloat64()}
		for _, x := range views {
			row := x.RawRowView(i)
			for j := range row {
				row[j] = 5 + rng.NormFloat64()
			}
			numeric.Axpy(row[:2], 1, shared[:])
		}
	}
	return views
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scoresOf(m sdk.Model, views []*mat.Dense) (scores []*mat.Dense) {
	for i, x := range views {
		scores = append(scores, must(m.Transform(i, x)))
	}
	return scores
}

func TestGradientMatchesCentralDifferences(t *testing.T) {
	for _, hidden := range [][]int{{}, {5}, {6, 4}} {
		// A linear encoder has few enough parameters to check on several blocks of features.
		features := 4
		if len(hidden) == 0 {
			features = blockFeatures + 3
		}
		given := must(dccaEY{}.Spec().Resolve(params{hiddenLayers: hidden, sdk.LatentDimensions: 2}, 3, 0))
		tr := newTrainer(sdk.FitRequest{Views: linkedViews(20, 3, features, 2), Params: given})
		batch := []int{3, 17, 0, 8, 11, 5, 19, 2, 14}
		for i, n := range tr.networks {
			tr.evaluate(batch)
			gradient := make([]float64, len(n.parameters))
			n.backward(&tr.loss, func(at int, part []float64) { copy(gradient[at:], part) })
			for j, value := range n.parameters {
				const h = 1e-6
				n.parameters[j] = value + h
				above := tr.evaluate(batch)
				n.parameters[j] = value - h
				want := (above - tr.evaluate(batch)) / (2 * h)
				n.parameters[j] = value
				if math.Abs(gradient[j]-want) > 1e-5*math.Abs(want)+1e-9 {
					t.Errorf("layers %v, view %d, parameter %d: gradient %g, want %g", hidden, i, j, gradient[j], want)
				}
			}
		}
	}
}

func TestAdamCorrectsItsBias(t *testing.T) {
	x := []float64{0}
	a := newAdam(x)
	for _, gradient := range []float64{2, -1} {
		a.advance(0.1)
		a.update(0, []float64{gradient})
	}
	if want := -0.1 - 0.1*(0.08/0.19)/math.Sqrt(0.004996/0.001999); math.Abs(x[0]-want) > 1e-8 {
		t.Errorf("two steps reach %g, want %g", x[0], want)
	}
}

func TestLinearEncodersApproachCCA(t *testing.T) {
	views := linkedViews(200, 4, 3)
	var exact stat.CC
	if err := exact.CanonicalCorrelations(views[0], views[1], nil); err != nil {
		t.Fatal(err)
	}
	m := must(sdk.Fit(t.Context(), dccaEY{}, views,
		params{hiddenLayers: []int{}, sdk.LatentDimensions: 2, batchSize: 1000, maxEpochs: 1500, learningRate: 0.01}))
	for d, got := range numeric.Correlations(scoresOf(m, views)) {
		if want := exact.CorrsTo(nil)[d]; math.Abs(got-want) > 1e-4 {
			t.Errorf("dimension %d correlates %g, want %g", d, got, want)
		}
	}
}

func TestFindsAProductOnNewRows(t *testing.T) {
	views := linkedViews(1500, 3, 2)
	for i := range 1500 {
		views[1].Set(i, 0, (views[0].At(i, 0)-5)*(views[0].At(i, 1)-5))
	}
	part := func(from, to int) []*mat.Dense {
		return []*mat.Dense{views[0].Slice(from, to, 0, 3).(*mat.Dense), views[1].Slice(from, to, 0, 1).(*mat.Dense)}
	}
	m := must(sdk.Fit(t.Context(), dccaEY{}, part(0, 1000), params{maxEpochs: 50}))
	if got := numeric.Correlations(scoresOf(m, part(1000, 1500)))[0]; got < 0.95 {
		t.Errorf("held-out correlation %g", got)
	}
}

func smallFit(t *testing.T, seed int) (*model, []*mat.Dense) {
	views := linkedViews(301, 4, 3, 5)
	views[2].SetCol(4, slices.Repeat([]float64{0.1}, 301))
	return must(sdk.Fit(t.Context(), dccaEY{}, views, params{sdk.LatentDimensions: 2, maxEpochs: 3, sdk.RandomState: seed})).(*model), views
}

func TestTrainingScoresAreCanonical(t *testing.T) {
	m, views := smallFit(t, 0)
	scores := scoresOf(m, views)
	for i, z := range scores {
		if means := numeric.Means(z); math.Hypot(means[0], means[1]) > 1e-10 {
			t.Errorf("view %d has means %v", i, means)
		}
	}
	var loss numeric.EY
	loss.Set(scores)
	if math.Abs(loss.V.At(0, 1))+math.Abs(loss.C.At(0, 1)) > 1e-10 || loss.V.At(0, 0) < loss.V.At(1, 1) {
		t.Errorf("C is %v and V is %v", loss.C, loss.V)
	}
	if got := *m.Diagnostics().Objective; math.Abs(got-loss.Loss()) > 1e-10 {
		t.Errorf("objective %g, want %g", got, loss.Loss())
	}
	if signs := numeric.Signs(numeric.Loadings(views[0], scores[0])); slices.Min(signs) < 0 {
		t.Errorf("signs %v", signs)
	}
}

func TestSavedModelScoresARowAloneAsInABatch(t *testing.T) {
	m, views := smallFit(t, 0)
	loaded := must(dccaEY{}.Load(must(m.MarshalBinary())))
	for view, scores := range scoresOf(m, views) {
		for i := range 301 {
			alone := must(loaded.Transform(view, numeric.Rows(views[view], []int{i})))
			if !slices.Equal(alone.RawRowView(0), scores.RawRowView(i)) {
				t.Fatalf("view %d, row %d differs", view, i)
			}
		}
	}
}

func TestSeedDecidesTheBytes(t *testing.T) {
	saved := func(seed int) []byte {
		m, _ := smallFit(t, seed)
		return must(m.MarshalBinary())
	}
	if first := saved(1); !bytes.Equal(first, saved(1)) || bytes.Equal(first, saved(2)) {
		t.Error("the model does not follow random_state")
	}
}

func TestLoadRefusesMalformedState(t *testing.T) {
	for name, damage := range map[string]func(*state){
		"no views":      func(s *state) { s.Encoders = nil },
		"nil view":      func(s *state) { s.Encoders[1] = nil },
		"no layers":     func(s *state) { s.Encoders[0].Layers = nil },
		"missing layer": func(s *state) { s.Encoders[0].Layers = s.Encoders[0].Layers[1:] },
		"nil weights":   func(s *state) { s.Encoders[0].Layers[1].Weights = nil },
		"short scales":  func(s *state) { s.Encoders[0].Scales = []float64{1} },
		"NaN bias":      func(s *state) { s.Encoders[0].last().Bias[0] = math.NaN() },
		"dimensions":    func(s *state) { s.Dimensions++ },
	} {
		m, _ := smallFit(t, 0)
		damage(&m.state)
		if _, err := (dccaEY{}).Load(must(m.MarshalBinary())); !errors.Is(err, errMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	views := linkedViews(40, 3, 2)
	for _, c := range []struct {
		given params
		want  string
	}{
		{params{hiddenLayers: []int{100000, 100000}}, "narrow hidden_layers"},
		{params{hiddenLayers: []int{math.MaxInt32, math.MaxInt32}}, "narrow hidden_layers"},
		{params{hiddenLayers: []int{8, 1}, sdk.LatentDimensions: 2}, "widen it"},
		{params{hiddenLayers: []int{}, sdk.LatentDimensions: 3}, "has 2 features"},
		{params{sdk.LatentDimensions: 40}, "at most 39"},
		{params{learningRate: 1e100}, "no longer finite"},
	} {
		if _, err := sdk.Fit(t.Context(), dccaEY{}, views, c.given); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.given, err, c.want)
		}
	}
	views[1].Zero()
	if _, err := sdk.Fit(t.Context(), dccaEY{}, views, params{maxEpochs: 1}); err == nil || !strings.Contains(err.Error(), "constant") {
		t.Errorf("constant view: got %v", err)
	}
}

func TestCancellationStopsTheFit(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := sdk.Fit(ctx, dccaEY{}, linkedViews(40, 3, 2), params{maxEpochs: math.MaxInt32}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkFit(b *testing.B) {
	views := linkedViews(2000, 10, 10)
	b.ReportAllocs()
	for b.Loop() {
		must(sdk.Fit(b.Context(), dccaEY{}, views, params{sdk.LatentDimensions: 2}))
	}
}
