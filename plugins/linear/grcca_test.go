package linear

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fitGrouped gives the first view the annotation "pathway", with a letter for each feature and "-" for a missing cell.
func fitGrouped(t *testing.T, views []*mat.Dense, letters string, changes given) (*sdk.LinearModel, error) {
	t.Helper()
	pathway := sdk.Annotation{Name: "pathway"}
	for _, letter := range letters {
		pathway.Text = append(pathway.Text, strings.Trim(string(letter), "-"))
	}
	params, err := grcca{}.Spec().Resolve(usual(grcca{}, changes), 2, 0)
	require.NoError(t, err)
	model, err := grcca{}.Fit(t.Context(), sdk.FitRequest{
		Views: views, Names: []string{"a", "b"}, Params: params,
		Annotations: []*sdk.Annotations{{Columns: []sdk.Annotation{pathway}}, {}},
	})
	linear, _ := model.(*sdk.LinearModel)
	return linear, err
}

// constraint is (1-c) S + c (I - H + mu H), entry by entry.
func constraint(x *mat.Dense, letters string, c, mu float64) *mat.Dense {
	b := covariance(x, x)
	b.Apply(func(j, l int, s float64) float64 {
		var penalty float64
		if j == l {
			penalty = 1
		}
		if letters != "" && letters[j] == letters[l] && letters[j] != '-' {
			penalty += (mu - 1) / float64(strings.Count(letters, letters[j:j+1]))
		}
		return (1-c)*s + c*penalty
	}, b)
	return b
}

func covariance(x, y *mat.Dense) *mat.Dense {
	s := numeric.Mul(numeric.Centered(x, numeric.Means(x)).T(), y)
	s.Scale(1/float64(x.RawMatrix().Rows-1), s)
	return s
}

func TestGRCCASolvesItsEigenproblem(t *testing.T) {
	for _, letters := range []string{"aabbbc-a", strings.Repeat("abcd-", 12)} {
		for _, mu := range []float64{0, 0.1, 5} {
			views := planted(7, 40, len(letters), 5)
			model, err := fitGrouped(t, views, letters, given{featureGroups: []any{"pathway", nil}, shrinkage: 0.6, meanPenalty: mu})
			require.NoError(t, err)
			require.Equal(t, []string{"some features of view a have no group, so they get plain ridge"}, model.Outcome.Warnings)
			first, second := constraint(views[0], letters, 0.6, mu), constraint(views[1], "", 0.6, mu)
			var forth, back mat.Dense
			require.NoError(t, forth.Solve(first, covariance(views[0], views[1])))
			require.NoError(t, back.Solve(second, covariance(views[1], views[0])))
			var eigen mat.Eigen
			require.True(t, eigen.Factorize(numeric.Mul(&back, &forth), mat.EigenNone))
			var largest float64
			for _, value := range eigen.Values(nil) {
				largest = max(largest, real(value))
			}
			u, v := model.Weights(0).ColView(0), model.Weights(1).ColView(0)
			require.InDelta(t, 1, mat.Inner(u, first, u), 1e-6)
			require.InDelta(t, 1, mat.Inner(v, second, v), 1e-6)
			require.InDelta(t, math.Sqrt(largest), mat.Inner(u, covariance(views[0], views[1]), v), 1e-6)
		}
	}
}

func TestGRCCAWithMuOfOneIsMCCA(t *testing.T) {
	views := planted(8, 40, 6, 5)
	model, err := fitGrouped(t, views, "aabbcc", given{featureGroups: []any{"pathway", nil}, meanPenalty: 1})
	require.NoError(t, err)
	require.True(t, sameWeights(model, fit(t, mcca, views, nil), rounding))
}

func TestGRCCAExplainsMistakenGroups(t *testing.T) {
	views := planted(9, 6, 6, 5)
	_, err := fitGrouped(t, views, "aabbcc", given{featureGroups: "pathways"})
	require.ErrorContains(t, err, "the annotations of view a have only pathway")
	_, err = fitGrouped(t, views, "aabbcc", given{featureGroups: "pathway"})
	require.ErrorContains(t, err, "view b has no annotations")
	for want, name := range (given{"GRCCA is MCCA": nil, "view a has too many unpenalised groups": "pathway"}) {
		model, err := fitGrouped(t, views, "abcdee", given{featureGroups: []any{name, nil}})
		require.NoError(t, err)
		require.Len(t, model.Outcome.Warnings, 1)
		require.Contains(t, model.Outcome.Warnings[0], want)
	}
}

func TestGRCCAConforms(t *testing.T) { conformance.Test(t, grcca{}, usual(grcca{}, nil)) }
