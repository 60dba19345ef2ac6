package linear

import (
	"context"
	"errors"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestLargestFirstViewLoadingIsPositive(t *testing.T) {
	eachEstimator(t, func(t *testing.T, e sdk.Estimator) {
		for seed, widths := range [][]int{{5, 4}, {60, 5}, {4, 6, 5}, {6, 3}} {
			if len(widths) > 2 && e.Spec().TwoViewsOnly != "" {
				continue
			}
			views := planted(uint64(seed), 40, widths...)
			z := scores(t, fit(t, e, views, given{sdk.Center: seed < 3}), views)
			loadings := numeric.Loadings(views[0], z[0])
			for d := range 2 {
				if column := mat.Col(nil, d, loadings); floats.Max(column) < -floats.Min(column) {
					t.Errorf("%v: dimension %d has loadings %v", widths, d, column)
				}
			}
			if r := numeric.Correlations(z); r[0] <= 0 {
				t.Errorf("%v: correlations %v", widths, r)
			}
		}
	})
}

func TestConstantColumnsGetNoWeightAndDuplicatesShare(t *testing.T) {
	eachEstimator(t, func(t *testing.T, e sdk.Estimator) {
		for _, p := range []int{6, 60} {
			views := planted(1, 40, p, 4)
			for row := range 40 {
				views[0].Set(row, 0, 0.1)
				views[0].Set(row, 2, views[0].At(row, 1))
			}
			w := fit(t, e, views, nil).Weights(0)
			if floats.Norm(w.RawRowView(0), 2) > rounding || w.At(1, 0) == 0 || !floats.EqualApprox(w.RawRowView(1), w.RawRowView(2), rounding) {
				t.Errorf("%d features: weights start %v", p, w.RawMatrix().Data[:6])
			}
		}
	})
}

func TestNewRowsAreCentredOnTheTrainingMeans(t *testing.T) {
	eachEstimator(t, func(t *testing.T, e sdk.Estimator) {
		views := planted(2, 40, 5, 4)
		origin := []*mat.Dense{mat.NewDense(1, 5, nil), mat.NewDense(1, 4, nil)}
		average := []*mat.Dense{mat.NewDense(1, 5, numeric.Means(views[0])), mat.NewDense(1, 4, numeric.Means(views[1]))}
		for center, rows := range map[bool][]*mat.Dense{true: average, false: origin} {
			for i, z := range scores(t, fit(t, e, views, given{sdk.Center: center}), rows) {
				if z.Norm(2) > rounding {
					t.Errorf("center %v: view %d scores %v", center, i, z.RawRowView(0))
				}
			}
		}
		isEY := strings.HasSuffix(e.Spec().Name, "EY")
		if same := sameWeights(fit(t, e, views, nil), fit(t, e, views, given{sdk.Center: false}), rounding); same != isEY {
			t.Errorf("center leaves the weights unchanged: %v", same)
		}
	})
}

func TestSavedModelsLoadUnchanged(t *testing.T) {
	eachEstimator(t, func(t *testing.T, e sdk.Estimator) {
		views := planted(3, 40, 5, 4)
		model := fit(t, e, views, nil)
		state, err := model.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := e.(sdk.Loader).Load(state)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(scores(t, loaded, views), scores(t, model, views)) ||
			!reflect.DeepEqual(loaded.(sdk.Diagnosed).Diagnostics(), model.Outcome) {
			t.Error("the loaded model differs")
		}
	})
}

func TestDimensionsAboveTheRankAreRefused(t *testing.T) {
	eachEstimator(t, func(t *testing.T, e sdk.Estimator) {
		views := planted(4, 40, 5, 2)
		for want, x := range map[string]*mat.Dense{
			"view 1 has rank 2":            numeric.Mul(views[1], normal(4, 9, 2, 6)),
			"view 1 is constant":           mat.NewDense(40, 4, nil),
			"lower latent_dimensions to 1": normal(4, 9, 40, 1),
		} {
			_, err := sdk.Fit(t.Context(), e, []*mat.Dense{views[0], x}, usual(e, given{sdk.LatentDimensions: 3}))
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}

func TestCancelledFitsStop(t *testing.T) {
	eachEstimator(t, func(t *testing.T, e sdk.Estimator) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := sdk.Fit(ctx, e, planted(5, 40, 5, 4), usual(e, nil)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWarnsWhenPerfectCorrelationIsForced(t *testing.T) {
	for _, c := range []struct {
		e       sdk.Estimator
		widths  []int
		changes given
		want    string
	}{
		{cca, []int{10, 9}, nil, ""},
		{cca, []int{10, 10}, nil, "views 0 and 1 .* use rCCA"},
		{rcca, []int{10, 10}, given{shrinkage: 0}, "views 0 and 1 .* set c above 0"},
		{rcca, []int{30, 30}, nil, ""},
		{rcca, []int{5, 30}, given{shrinkage: []any{0.5, 0}}, "view 1 .* set c above 0"},
		{pls, []int{30, 30}, nil, ""},
	} {
		views := planted(6, 20, c.widths...)
		model := fit(t, c.e, views, c.changes)
		warnings := strings.Join(model.Outcome.Warnings, "\n")
		if !regexp.MustCompile(c.want).MatchString(warnings) || c.want == "" && warnings != "" {
			t.Errorf("%s on %v: warnings %q", c.e.Spec().Name, c.widths, warnings)
		}
		if r := numeric.Correlations(scores(t, model, views))[0]; (math.Abs(r-1) < rounding) != (c.want != "") {
			t.Errorf("%s on %v: correlation %v", c.e.Spec().Name, c.widths, r)
		}
	}
}

func TestConfoundsLeaveLessRoomBeforeTheWarning(t *testing.T) {
	views := planted(6, 20, 10, 8)
	for want, columns := range [][]string{{"age"}, {"age", "site"}} {
		if got := fit(t, partialCCA, views, given{shrinkage: 0, partials: columns}).Outcome.Warnings; len(got) != want {
			t.Errorf("%v: warnings %q", columns, got)
		}
	}
}
