package host

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/principal"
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

func noisyViews(widths ...int) (views []*mat.Dense) {
	for i, p := range widths {
		x, random := mat.NewDense(20, p, nil), numeric.NewRand(0, "test", i)
		x.Apply(func(int, int, float64) float64 { return 3 + random.NormFloat64() }, x)
		views = append(views, x)
	}
	return views
}

func solvingBatch(views []*mat.Dense, given ...map[string]any) Batch {
	b := Batch{Estimator: estimator(solvingToy{}), ViewNames: []string{"0", "1", "2"}, Want: Want{TrainScores: true, Details: true}}
	for _, settings := range given {
		solving := task(nil, settings)
		solving.Views = nil
		for _, x := range views {
			solving.Views = append(solving.Views, View{Train: Transient(x)})
		}
		b.Tasks = append(b.Tasks, solving)
	}
	return b
}

func TestASolverGivesTheBitsOfItsFit(t *testing.T) {
	views, given := noisyViews(4, 30, 3), map[string]any{sdk.LatentDimensions: 2}
	want, err := sdk.Fit(t.Context(), solvingToy{}, views, given)
	check(t, err)
	got := run(t, newHost(t), solvingBatch(views, given))[0]
	saved, err := solvingToy{}.Load(got.State)
	check(t, err)
	for i, x := range views {
		scores, err := want.Transform(i, x)
		check(t, err)
		same(t, "scores", got.Views[i].Train, scores)
		same(t, "saved weights", saved.(sdk.Weighted).Weights(i), want.(sdk.Weighted).Weights(i))
	}
	if fmt.Sprint(got.Diagnostics.Warnings) != "[20 [0 1 2]]" {
		t.Errorf("the solver said %v", got.Diagnostics.Warnings)
	}
}

func TestASolversFailuresAndFaults(t *testing.T) {
	h, views, failures := newHost(t), noisyViews(4, 5, 3), make([]string, 3)
	b := solvingBatch(views, map[string]any{"act": "fail"}, nil, map[string]any{sdk.LatentDimensions: 4})
	check(t, h.Run(t.Context(), b, func(i int, r Result) error {
		failures[i] = r.Failure
		return nil
	}))
	if failures[0] != "raise c" || failures[1] != "" {
		t.Errorf("the failures are %q", failures)
	}
	wantError(t, errors.New(failures[2]), "view 2 has rank 3")
	_, err := collect(t, h, solvingBatch(views, map[string]any{"act": "short"}))
	wantError(t, err, "is at fault", "4 x 1 weights in place of 5 x 1")
}

func TestCancellingDoesNotWaitForADecomposition(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	views := noisyViews(4, 5, 3)
	var stuck []*principal.View
	for _, x := range views {
		stuck = append(stuck, principal.NewView(x, nil, func() *mat.Dense {
			cancel()
			<-t.Context().Done()
			return nil
		}))
	}
	b := solvingBatch(views, nil)
	b.Tasks[0].Problem = principal.NewProblem(b.ViewNames, stuck, nil)
	if err := newHost(t).Run(ctx, b, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicInPrepareIsAFaultOnAnyCore(t *testing.T) {
	b := batch(preparedToy{}, task(Transient(counting(4, 3, 0)), map[string]any{"knots": []any{1, 666}}))
	b.SpareCores = 1
	_, err := collect(t, newHost(t), b)
	wantError(t, err, "is at fault", "in host.preparedToy.Prepare", "read-only")
}
