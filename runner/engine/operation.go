package engine

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
)

// Service lets recipes reach a plugin's operation until ctx is done.
func Service(ctx context.Context, plugins *host.Host, op *catalog.Operation) prep.Service {
	return service{ctx, plugins, op}
}

type service struct {
	ctx     context.Context
	plugins *host.Host
	op      *catalog.Operation
}

func rowsOf(x *mat.Dense, samples []*table.Column) sdk.Rows {
	return sdk.Rows{X: x, Samples: lists.Map(samples, func(c *table.Column) sdk.Annotation {
		return sdk.Annotation{Name: c.Name, Text: c.Text, Numbers: c.Numbers}
	})}
}

func (s service) Learn(options map[string]any, x *mat.Dense, features []string, samples []*table.Column, save bool) (prep.Learnt, error) {
	learnt, err := s.plugins.Learn(s.ctx, s.op, sdk.LearnRequest{Rows: rowsOf(x, samples), Features: features, Params: options}, save)
	state := prep.State{Data: learnt.State, Transient: learnt.Transient}
	return prep.Learnt{State: state, Rows: learnt.Train, Names: learnt.Features, Warnings: learnt.Warnings}, markFault(err)
}

func (s service) Apply(state prep.State, x *mat.Dense, samples []*table.Column, columns int) (*mat.Dense, error) {
	rows, err := s.plugins.Apply(s.ctx, s.op, state.Data, state.Transient, []sdk.Rows{rowsOf(x, samples)}, columns)
	if err != nil {
		return nil, markFault(err)
	}
	return rows[0], nil
}

func markFault(err error) error {
	if _, own := errors.AsType[host.Refusal](err); own || err == nil {
		return err
	}
	return prep.Fault{Err: err}
}

// OperationSubject lets the conformance checks reach an operation as a run would.
func OperationSubject(plugins *host.Host, op *catalog.Operation) conformance.OperationSubject {
	return operationSubject{plugins, op}
}

type operationSubject struct {
	plugins *host.Host
	op      *catalog.Operation
}

func (s operationSubject) Spec() sdk.OperationSpec { return s.op.OperationSpec }

func (s operationSubject) Learn(ctx context.Context, req sdk.LearnRequest) (conformance.Learnt, error) {
	learnt, err := s.plugins.Learn(ctx, s.op, req, true)
	if refusal, own := errors.AsType[host.Refusal](err); own {
		return conformance.Learnt{Failure: refusal.Error()}, nil
	}
	return conformance.Learnt{State: learnt.State, Transient: learnt.Transient, Train: learnt.Train}, err
}

func (s operationSubject) Apply(ctx context.Context, learnt conformance.Learnt, batches ...sdk.Rows) ([]*mat.Dense, error) {
	return s.plugins.Apply(ctx, s.op, learnt.State, learnt.Transient, batches, learnt.Train.RawMatrix().Cols)
}
