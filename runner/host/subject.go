package host

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
)

// Subject lets the conformance checks reach an estimator in its own process.
func (h *Host) Subject(e *catalog.Estimator) conformance.Subject { return subject{h, e} }

type subject struct {
	host      *Host
	estimator *catalog.Estimator
}

func (s subject) Spec() sdk.Spec { return s.estimator.Spec }

func (s subject) Fit(ctx context.Context, task conformance.Task) (outcome conformance.Outcome, err error) {
	batch := Batch{Estimator: s.estimator, Want: Want{TrainScores: true, Weights: true, Details: true}}
	sent := Task{Params: task.Params, Seed: task.Seed}
	for i, x := range task.Train {
		view := View{Train: Transient(x), Test: Transient(task.Test[i])}
		if task.Orders != nil {
			view.Order = task.Orders[i]
		}
		sent.Views, batch.ViewNames = append(sent.Views, view), append(batch.ViewNames, fmt.Sprint(i))
	}
	batch.Tasks = []Task{sent}
	err = s.host.Run(ctx, batch, func(_ int, result Result) error {
		outcome.Failure, outcome.State = result.Failure, result.State
		for _, view := range result.Views {
			outcome.Scores, outcome.Weights = append(outcome.Scores, view.Test), append(outcome.Weights, view.Weights)
		}
		return nil
	})
	return outcome, err
}

func (s subject) Score(ctx context.Context, state []byte, view int, x *mat.Dense) (*mat.Dense, error) {
	scores, _, err := s.host.Transform(ctx, s.estimator, state, view, x)
	return scores, err
}
