package host

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Transform scores rows of one view with a saved model. The deviation is nil
// if the model gives none.
func (h *Host) Transform(ctx context.Context, e *catalog.Estimator, state []byte, view int, x *mat.Dense) (scores *mat.Dense, deviation []float64, err error) {
	buffer := h.newRequestBuffer(e.TakesGaps)
	defer func() { buffer.close(err == nil) }()
	if err := buffer.send(x); err != nil {
		return nil, nil, err
	}
	rows, _ := x.Dims()
	req := &wire.TransformRequest{Estimator: e.Name, State: state, View: uint32(view), X: buffer.inputs[0]}
	err = h.call(ctx, e.Family, func(p *process) error {
		reply, err := p.client.Transform(ctx, req)
		if err = p.refusal(ctx, e, reply, err); err != nil {
			return err
		}
		var d decoder
		scores = d.required("scores", reply.Scores, rows)
		deviation = d.deviation(reply.Deviation, rows)
		if d.err != nil {
			return p.fault("%s returned %v", e.Name, d.err)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return scores, deviation, nil
}

// Factors scores rows from all their views at once, with a saved model whose fit gave shares. A row is NaN in a view that it lacks.
func (h *Host) Factors(ctx context.Context, e *catalog.Estimator, state []byte, views []*mat.Dense) (factors *mat.Dense, err error) {
	buffer := h.newRequestBuffer(true)
	defer func() { buffer.close(err == nil) }()
	if err := buffer.send(views...); err != nil {
		return nil, err
	}
	req := &wire.FactorsRequest{Estimator: e.Name, State: state, Views: buffer.inputs}
	err = h.call(ctx, e.Family, func(p *process) error {
		reply, err := p.client.Factors(ctx, req)
		if err = p.refusal(ctx, e, reply, err); err != nil {
			return err
		}
		var d decoder
		factors = d.required("factors", reply.Factors, views[0].RawMatrix().Rows)
		if d.err != nil {
			return p.fault("%s returned %v", e.Name, d.err)
		}
		return nil
	})
	return factors, err
}

// Shape evaluates one feature's curve in a saved additive model, with a row per point.
func (h *Host) Shape(ctx context.Context, e *catalog.Estimator, state []byte, view, feature int, points []float64) (shape *mat.Dense, err error) {
	req := &wire.ShapeRequest{Estimator: e.Name, State: state, View: uint32(view), Feature: uint32(feature), Points: points}
	err = h.call(ctx, e.Family, func(p *process) error {
		reply, err := p.client.Shape(ctx, req)
		if status.Code(err) == codes.Unimplemented {
			return fmt.Errorf("plugin %q cannot evaluate the curves of saved models; build it with this ccaflow's SDK", e.Family.Name)
		}
		if err = p.refusal(ctx, e, reply, err); err != nil {
			return err
		}
		var d decoder
		shape = d.required("curve", reply.Shape, len(points))
		if d.err != nil {
			return p.fault("%s returned %v", e.Name, d.err)
		}
		return nil
	})
	return shape, err
}

type savedReply interface {
	GetFault() *wire.Fault
	GetFailure() string
}

// refusal says why a call about a saved model has no answer, or is nil.
func (p *process) refusal(ctx context.Context, e *catalog.Estimator, reply savedReply, err error) error {
	switch {
	case err != nil:
		return p.broken(ctx, err)
	case reply.GetFault() != nil:
		return p.reportedFault(e.Name, reply.GetFault())
	case reply.GetFailure() != "":
		return fmt.Errorf("%s: %s", e.Name, reply.GetFailure())
	}
	return nil
}
