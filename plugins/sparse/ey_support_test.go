package sparse

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func activeRows(w *mat.Dense) (rows []int) {
	for j := range w.RawMatrix().Rows {
		if !isZero(w.RawRowView(j)) {
			rows = append(rows, j)
		}
	}
	return rows
}

// lossOf evaluates the loss and its gradients from the rows, apart from the solvers.
func lossOf(t *testing.T, model fitted, views []*mat.Dense) (*numeric.EY, []*mat.Dense) {
	t.Helper()
	z, loss := scores(t, model, views), new(numeric.EY)
	loss.Set(z)
	gradients := make([]*mat.Dense, len(views))
	for i, x := range views {
		gradients[i] = new(mat.Dense)
		loss.WeightGradient(gradients[i], centred(x), z[i], model.Weights(i))
	}
	return loss, gradients
}

// exactEY returns the eigenvalues of the exact solve with a ridge penalty.
func exactEY(t *testing.T, views []*mat.Dense, ridge float64, k int) []float64 {
	t.Helper()
	bases, ridges := make([]*numeric.Basis, len(views)), make([]float64, len(views))
	for i, x := range views {
		basis, err := numeric.NewBasis(x, true)
		must(t, err)
		bases[i], ridges[i] = basis, ridge
	}
	components, err := numeric.NewMultiview(bases).EY(0, ridges, k)
	must(t, err)
	return components.Values
}

func eyPrepared(t *testing.T, e eyEstimator, views []*mat.Dense, params given) sdk.PreparedRequest {
	t.Helper()
	resolved, err := e.Spec().Resolve(params, len(views), 0)
	must(t, err)
	req := sdk.PreparedRequest{Params: resolved, Names: make([]string, len(views))}
	for _, x := range views {
		state, err := e.Prepare(t.Context(), sdk.PrepareRequest{View: x, Params: resolved})
		must(t, err)
		req.Views = append(req.Views, sdk.PreparedView{X: x, State: state})
	}
	return req
}

// eyProblem visits the views as they are listed.
func eyProblem(t *testing.T, req sdk.PreparedRequest) *problem {
	t.Helper()
	pr, err := newProblem(req)
	must(t, err)
	for i := range pr.views {
		pr.turns = append(pr.turns, i)
	}
	return pr
}

func requireWithin(t *testing.T, what string, got, want, slack float64) {
	t.Helper()
	if !(math.Abs(got-want) <= slack) {
		t.Fatalf("%s is %g, want %g within %g", what, got, want, slack)
	}
}

func requireEYWarning(t *testing.T, model fitted, phrases ...string) {
	t.Helper()
	all := strings.Join(model.Diagnostics().Warnings, "\n")
	for _, phrase := range phrases {
		if !strings.Contains(all, phrase) {
			t.Errorf("the warnings lack %q: %q", phrase, all)
		}
	}
}
