package sdk

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

func (s *server) load(estimator string, state []byte) (Model, error) {
	e, err := s.estimator(estimator)
	if err != nil {
		return nil, err
	}
	loader, ok := e.(Loader)
	if !ok {
		return nil, failure{fmt.Errorf("%s cannot load saved models", estimator)}
	}
	model, err := loader.Load(state)
	if err != nil {
		return nil, failure{err}
	}
	return model, nil
}

func (s *server) Transform(_ context.Context, req *wire.TransformRequest) (*wire.TransformReply, error) {
	reply := &wire.TransformReply{}
	reply.Fault = guard(func() (err error) {
		reply.Failure, err = splitFailure(s.transform(req, reply))
		return err
	})
	return reply, nil
}

func (s *server) transform(req *wire.TransformRequest, reply *wire.TransformReply) error {
	model, err := s.load(req.Estimator, req.State)
	if err != nil {
		return err
	}
	matrices, done, err := s.store.Open([]*wire.Input{req.X})
	if err != nil {
		return err
	}
	defer done()
	var out encoder
	if reply.Scores, err = out.scores(model, int(req.View), matrices[0].X); err != nil {
		return err
	}
	reply.Deviation, err = out.deviation(model, int(req.View), matrices[0].X)
	return err
}

func (s *server) Shape(_ context.Context, req *wire.ShapeRequest) (*wire.ShapeReply, error) {
	reply := &wire.ShapeReply{}
	reply.Fault = guard(func() (err error) {
		reply.Failure, err = splitFailure(s.shape(req, reply))
		return err
	})
	return reply, nil
}

func (s *server) shape(req *wire.ShapeRequest, reply *wire.ShapeReply) error {
	model, err := s.load(req.Estimator, req.State)
	if err != nil {
		return err
	}
	if additive, ok := model.(Shaped); ok {
		reply.Shape = new(encoder).matrix(additive.Shape(int(req.View), int(req.Feature), req.Points))
	}
	if reply.Shape == nil {
		return failure{errors.New("the model is not a sum of curves; fit an additive one, such as GAMCCA")}
	}
	return nil
}

func (s *server) Factors(_ context.Context, req *wire.FactorsRequest) (*wire.FactorsReply, error) {
	reply := &wire.FactorsReply{}
	reply.Fault = guard(func() (err error) {
		reply.Failure, err = splitFailure(s.factors(req, reply))
		return err
	})
	return reply, nil
}

func (s *server) factors(req *wire.FactorsRequest, reply *wire.FactorsReply) error {
	model, err := s.load(req.Estimator, req.State)
	if err != nil {
		return err
	}
	factored, ok := model.(Factored)
	if !ok {
		return failure{errors.New("the model has no joint factors")}
	}
	matrices, done, err := s.store.Open(req.Views)
	if err != nil {
		return err
	}
	defer done()
	views := make([]*mat.Dense, len(matrices))
	for i, m := range matrices {
		views[i] = m.X
	}
	factors, err := factored.Factors(views)
	if err != nil {
		return failure{err}
	}
	reply.Factors = new(encoder).matrix(factors)
	return nil
}
