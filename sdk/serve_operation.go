package sdk

import (
	"context"
	"fmt"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

func (s *server) operation(name string) (Operation, error) {
	s.restoreOutput()
	for _, op := range s.family.Operations {
		if op.Spec().Name == name {
			return op, nil
		}
	}
	return nil, fmt.Errorf("it has no operation %q", name)
}

// openRows maps some rows until done is called.
func (s *server) openRows(sent *wire.Rows) (_ Rows, done func(), _ error) {
	matrices, done, err := s.store.Open([]*wire.Input{sent.X})
	if err != nil {
		return Rows{}, nil, err
	}
	return Rows{X: matrices[0].X, Samples: decodeColumns(sent.Samples)}, done, nil
}

func (s *server) Learn(ctx context.Context, req *wire.LearnRequest) (*wire.LearnReply, error) {
	reply := &wire.LearnReply{}
	reply.Fault = guard(func() (err error) {
		reply.Failure, err = splitFailure(s.learn(ctx, req, reply))
		return err
	})
	return reply, nil
}

func (s *server) learn(ctx context.Context, req *wire.LearnRequest, reply *wire.LearnReply) error {
	op, err := s.operation(req.Operation)
	if err != nil {
		return err
	}
	train, done, err := s.openRows(req.Train)
	if err != nil {
		return err
	}
	defer done()
	learnt, err := op.Learn(ctx, LearnRequest{Rows: train, Features: req.Features, Params: decodeParams([]*wire.Params{req.Params})[0]})
	if err != nil {
		return failure{err}
	}
	reply.State = &wire.OperationState{}
	if reply.State.Data, err = learnt.MarshalBinary(); err != nil {
		return fmt.Errorf("it could not save what it learnt: %w", err)
	}
	if named, ok := learnt.(Named); ok {
		reply.Features = named.Features()
	}
	out := openSpool(req.Spool)
	defer out.close()
	reply.Train, err = out.transformed(learnt, train)
	return err
}

func (e *encoder) transformed(learnt Transformer, rows Rows) (*wire.Matrix, error) {
	x, err := learnt.Transform(rows)
	if err != nil {
		return nil, failure{err}
	}
	return e.matrix(x), nil
}

func (s *server) Apply(_ context.Context, req *wire.ApplyRequest) (*wire.ApplyReply, error) {
	reply := &wire.ApplyReply{}
	reply.Fault = guard(func() (err error) {
		reply.Failure, err = splitFailure(s.apply(req, reply))
		return err
	})
	return reply, nil
}

func (s *server) apply(req *wire.ApplyRequest, reply *wire.ApplyReply) error {
	op, err := s.operation(req.Operation)
	if err != nil {
		return err
	}
	learnt, err := op.Load(req.State.GetData())
	if err != nil {
		return failure{err}
	}
	out := openSpool(req.Spool)
	defer out.close()
	for _, batch := range req.Batches {
		rows, done, err := s.openRows(batch)
		if err != nil {
			return err
		}
		defer done()
		x, err := out.transformed(learnt, rows)
		if err != nil {
			return err
		}
		reply.Rows = append(reply.Rows, x)
	}
	return nil
}
