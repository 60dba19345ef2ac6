package host

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// solvingToy is ridge MCCA, unless it is told to misbehave.
type solvingToy struct{ sdk.LinearLoader }

func (solvingToy) Spec() sdk.Spec {
	spec := toy{}.Spec()
	spec.Name, spec.Solves = "Solving", true
	return spec
}

func (s solvingToy) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.SolveAndFit(ctx, s, req)
}

func (solvingToy) Solve(_ context.Context, req sdk.SolveRequest) (sdk.Solution, error) {
	solved, err := req.Views.MCCA([]float64{0.2, 0.2, 0.2}, req.Params.Dimensions())
	switch req.Params.Text("act") {
	case "fail":
		err = errors.New("raise c")
	case "short":
		solved.Coordinates[1] = solved.Coordinates[0]
	}
	return sdk.Solution{Coordinates: solved.Coordinates, Outcome: sdk.Diagnostics{Warnings: []string{fmt.Sprint(req.Rows, req.Names)}}}, err
}

func TestASolversAnswersFailuresAndFaults(t *testing.T) {
	h := newHost(t)
	reduced := &Reduced{Rows: 20, Variances: [][]float64{{3, 1}, {4, 2, 1}, {2}}}
	for _, shape := range [][2]int{{2, 3}, {2, 1}, {3, 1}} {
		cross := counting(shape[0], shape[1], 1)
		cross.Scale(0.05, cross)
		reduced.Crosses = append(reduced.Crosses, cross)
	}
	solve := func(acts ...string) (solutions []Solution, err error) {
		var problems []Problem
		for _, act := range acts {
			problems = append(problems, Problem{Reduced: reduced, Params: task(nil, map[string]any{"act": act}).Params})
		}
		err = h.Solve(t.Context(), estimator(solvingToy{}), []string{"a", "b", "c"}, problems, func(_ int, s Solution) error {
			solutions = append(solutions, s)
			return nil
		})
		return solutions, err
	}
	got, err := solve("fail", "")
	check(t, err)
	if got[0].Failure != "raise c" || fmt.Sprint(got[1].Outcome.Warnings) != "[20 [a b c]]" {
		t.Errorf("got %+v", got)
	}
	views := numeric.Multiview{Variances: reduced.Variances, Cross: func(i, j int) *mat.Dense { return reduced.Crosses[numeric.Pair(i, j)] }}
	want, err := views.MCCA([]float64{0.2, 0.2, 0.2}, 1)
	check(t, err)
	for i, coordinates := range want.Coordinates {
		same(t, "coordinates", got[1].Coordinates[i], coordinates)
	}
	_, err = solve("short")
	wantError(t, err, "is at fault", "2 x 1 weights in place of 3 x 1")
}

func TestAPanicInPrepareIsAFaultOnAnyCore(t *testing.T) {
	b := batch(preparedToy{}, task(Transient(counting(4, 3, 0)), map[string]any{"knots": []any{1, 666}}))
	b.SpareCores = 1
	_, err := collect(t, newHost(t), b)
	wantError(t, err, "is at fault", "in host.preparedToy.Prepare", "read-only")
}
