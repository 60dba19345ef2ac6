package conformance

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
)

// OperationSubject is an operation, wherever it runs.
type OperationSubject interface {
	Spec() sdk.OperationSpec
	// Learn returns an error only for a fault; the operation's own goes in Failure.
	Learn(ctx context.Context, req sdk.LearnRequest) (Learnt, error)
	// Apply loads the state once, and transforms each batch in turn.
	Apply(ctx context.Context, learnt Learnt, batches ...sdk.Rows) ([]*mat.Dense, error)
}

// Learnt is an operation's state, and the training rows as it leaves them.
type Learnt struct {
	Failure string
	State   []byte
	// Transient is set if the state is good only for this run.
	Transient bool
	Train     *mat.Dense
}

// TestOperation runs every check of operations as a subtest. options are given as in a workflow, and may be nil.
func TestOperation(t *testing.T, op sdk.Operation, options map[string]any) {
	t.Helper()
	for _, check := range OperationChecks {
		t.Run(check.Name, func(t *testing.T) {
			if err := check.Run(t.Context(), OperationInProcess(op), options); err != nil {
				t.Error(err)
			}
		})
	}
}

// OperationInProcess is an operation of this program.
func OperationInProcess(op sdk.Operation) OperationSubject { return localOperation{op} }

type localOperation struct{ sdk.Operation }

func (l localOperation) Learn(ctx context.Context, req sdk.LearnRequest) (learnt Learnt, err error) {
	transformer, failure := l.Operation.Learn(ctx, req)
	if failure == nil {
		learnt.State, err = transformer.MarshalBinary()
		learnt.Train, failure = transformer.Transform(req.Rows)
	}
	if failure != nil {
		learnt.Failure = failure.Error()
	}
	return learnt, err
}

func (l localOperation) Apply(_ context.Context, learnt Learnt, batches ...sdk.Rows) ([]*mat.Dense, error) {
	transformer, err := l.Load(learnt.State)
	rows := make([]*mat.Dense, len(batches))
	for i := 0; i < len(batches) && err == nil; i++ {
		rows[i], err = transformer.Transform(batches[i])
	}
	return rows, err
}
