package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Refusal is the error that an operation itself returned.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Learnt is an operation's checked answer.
type Learnt struct {
	// State is good only for this run if Transient is set.
	State     []byte
	Transient bool
	Train     *mat.Dense
	// Features is nil, or names the columns of Train.
	Features []string
	Warnings []string
}

// Learn fits an operation to training rows. If save is set, it asks for a state that can be stored.
func (h *Host) Learn(ctx context.Context, op *catalog.Operation, given sdk.LearnRequest, save bool) (learnt Learnt, err error) {
	buffer := h.newRequestBuffer(op.Gaps != "")
	defer func() { buffer.close(err == nil) }()
	params, err := encodeParams(given.Params)
	if err = errors.Join(err, buffer.send(given.X)); err != nil {
		return learnt, err
	}
	req := &wire.LearnRequest{
		Operation: op.Name, Params: params, Features: given.Features, WantSaved: save,
		Train: &wire.Rows{X: buffer.inputs[0], Samples: encodeColumns(given.Samples)}, Spool: buffer.spool(),
	}
	err = h.call(ctx, op.Family, func(p *process) error {
		reply, err := callOperation(ctx, p, op, func() (*wire.LearnReply, error) { return p.client.Learn(ctx, req) })
		if err != nil {
			return err
		}
		if reply.Train != nil && reply.Train.Columns == 0 {
			return Refusal("it leaves no features")
		}
		learnt = Learnt{State: reply.State.GetData(), Transient: reply.State.GetTransient(), Features: reply.Features, Warnings: reply.Warnings}
		if learnt.Train, err = decodeRows(op, buffer, reply.Train, given.X, 0); err == nil {
			err = checkNames(reply.Features, learnt.Train)
		}
		if err != nil {
			return p.fault("%s returned %v", op.Name, err)
		}
		return nil
	})
	return learnt, err
}

// Apply has an operation load its state once, and preprocess each batch in turn into so many columns.
func (h *Host) Apply(ctx context.Context, op *catalog.Operation, state []byte, transient bool, batches []sdk.Rows, columns int) (rows []*mat.Dense, err error) {
	buffer := h.newRequestBuffer(op.Gaps != "")
	defer func() { buffer.close(err == nil) }()
	if err := buffer.send(lists.Map(batches, func(batch sdk.Rows) *mat.Dense { return batch.X })...); err != nil {
		return nil, err
	}
	req := &wire.ApplyRequest{Operation: op.Name, State: &wire.OperationState{Data: state, Transient: transient}, Spool: buffer.spool()}
	for i, batch := range batches {
		req.Batches = append(req.Batches, &wire.Rows{X: buffer.inputs[i], Samples: encodeColumns(batch.Samples)})
	}
	err = h.call(ctx, op.Family, func(p *process) error {
		reply, err := callOperation(ctx, p, op, func() (*wire.ApplyReply, error) { return p.client.Apply(ctx, req) })
		if err != nil {
			return err
		}
		if len(reply.Rows) != len(batches) {
			return p.fault("%s answered %d of %d batches", op.Name, len(reply.Rows), len(batches))
		}
		rows = make([]*mat.Dense, len(batches))
		for i, batch := range batches {
			if rows[i], err = decodeRows(op, buffer, reply.Rows[i], batch.X, columns); err != nil {
				return p.fault("%s returned %v", op.Name, err)
			}
		}
		return nil
	})
	return rows, err
}

// callOperation holds a call to the family's timeout, and turns all but an answer into an error.
func callOperation[Reply savedReply](ctx context.Context, p *process, op *catalog.Operation, call func() (Reply, error)) (reply Reply, err error) {
	limit := p.family.FitLimit()
	inTime := func() bool { return true }
	if limit > 0 {
		inTime = time.AfterFunc(limit, p.kill).Stop
	}
	reply, err = call()
	switch {
	case !inTime():
		err = p.fault("%s took longer than its timeout of %v", op.Name, limit)
	case err != nil:
		err = p.broken(ctx, err)
	case reply.GetFault() != nil:
		err = p.reportedFault(op.Name, reply.GetFault())
	case reply.GetFailure() != "":
		err = Refusal(reply.GetFailure())
	}
	return reply, err
}

// decodeRows checks what an operation made of x. It takes any number of columns for 0.
func decodeRows(op *catalog.Operation, buffer *requestBuffer, m *wire.Matrix, x *mat.Dense, columns int) (*mat.Dense, error) {
	d := decoder{spool: buffer.file, dimensions: columns, gaps: op.Gaps == sdk.PassesGaps && !numeric.Finite(x)}
	rows := d.required("values", m, x.RawMatrix().Rows)
	return rows, d.err
}

func checkNames(names []string, x *mat.Dense) error {
	if names == nil {
		return nil
	}
	if _, columns := x.Dims(); len(names) != columns {
		return fmt.Errorf("%d names for %d columns", len(names), columns)
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	if len(sorted) < len(names) || sorted[0] == "" {
		return errors.New("names of columns that are empty or the same")
	}
	return nil
}
