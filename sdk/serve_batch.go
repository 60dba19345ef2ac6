package sdk

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/internal/inputs"
	"github.com/ccaflow/ccaflow/sdk/numeric"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

func (s *server) Run(batch *wire.Batch, stream wire.Plugin_RunServer) error {
	out := &outbox{send: stream.Send}
	return out.close(guard(func() error { return s.run(stream.Context(), batch, out) }))
}

// batchRun is a batch with its inputs opened.
type batchRun struct {
	*wire.Batch
	estimator   Estimator
	spec        Spec
	matrices    []inputs.Matrix
	params      []Params
	annotations []*Annotations
	encoder     encoder
}

func (s *server) run(ctx context.Context, batch *wire.Batch, out *outbox) error {
	e, err := s.estimator(batch.Estimator)
	if err != nil {
		return err
	}
	matrices, done, err := s.store.Open(batch.Inputs)
	if err != nil {
		return err
	}
	defer done()
	numeric.Lend(int(batch.SpareCores))
	defer numeric.Lend(-int(batch.SpareCores))
	b := &batchRun{Batch: batch, estimator: e, spec: e.Spec(), matrices: matrices, params: decodeParams(batch.Params)}
	b.annotations = decodeAnnotations(batch.Annotations)
	b.encoder = openSpool(batch.Spool)
	defer b.encoder.close()
	lastTask := make([]int, len(matrices))
	for i, task := range batch.Tasks {
		for _, view := range task.Views {
			lastTask[view.Train] = i
		}
	}
	for i, task := range batch.Tasks {
		result, err := b.runTask(ctx, task)
		if err != nil {
			return err
		}
		if err := out.add(result); err != nil {
			return err
		}
		// A long batch of short-lived matrices must not pile up their states.
		for _, view := range task.Views {
			if lastTask[view.Train] == i {
				matrices[view.Train].States = nil
			}
		}
	}
	return nil
}

func decodeParams(sets []*wire.Params) []Params {
	decoded := make([]Params, len(sets))
	for i, set := range sets {
		decoded[i] = make(Params, len(set.Settings))
		for _, setting := range set.Settings {
			decoded[i][setting.Name] = wire.DecodeValue[PerView](setting.Value)
		}
	}
	return decoded
}

func (b *batchRun) runTask(ctx context.Context, task *wire.Task) (*wire.Result, error) {
	var result *wire.Result
	model, err := b.fit(ctx, task)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		err = failure{err}
	case model == nil:
		err = errors.New("a fit returned neither a model nor an error")
	default:
		result, err = b.result(model, task)
	}
	if message, err := splitFailure(err); message != "" || err != nil {
		return &wire.Result{Failure: message}, err
	}
	return result, nil
}

func (b *batchRun) fit(ctx context.Context, task *wire.Task) (Model, error) {
	params, views := b.params[task.Params], make([]*mat.Dense, len(task.Views))
	for i, view := range task.Views {
		views[i] = b.matrices[view.Train].X
	}
	if task.Reduced != nil {
		return b.solve(ctx, task, views)
	}
	if err := checkShapes(b.estimator.Spec(), views, b.ViewNames); err != nil {
		return nil, err
	}
	var outcome *mat.Dense
	if task.Outcome != nil {
		outcome = b.matrices[*task.Outcome].X
	}
	var annotations []*Annotations
	for _, view := range task.Views {
		if view.Annotations != nil {
			annotations = append(annotations, b.annotations[*view.Annotations])
		}
	}
	preparer, ok := b.estimator.(Preparer)
	if !ok {
		for i, view := range task.Views {
			views[i] = numeric.Rows(views[i], wire.DecodeOrder(view.Order))
		}
		return b.estimator.Fit(ctx, FitRequest{Views: views, Names: b.ViewNames, Params: params, Seed: task.Seed, Outcome: outcome, Annotations: annotations})
	}
	prepared, errs := make([]PreparedView, len(views)), make([]error, len(views))
	numeric.Spread(len(views), func(_, i int) {
		view := task.Views[i]
		prepared[i] = PreparedView{X: views[i], Order: wire.DecodeOrder(view.Order)}
		used, seed := b.spec.PrepareInputs(params, i, task.Seed)
		key := fmt.Sprintf("%q %d %#v", b.Estimator, seed, used) // fmt sorts a map's keys
		// A guard of its own, since this may be another goroutine.
		if fault := guard(func() error {
			prepared[i].State, errs[i] = b.matrices[view.Train].States.Get(ctx, key, func() (any, error) {
				return preparer.Prepare(ctx, PrepareRequest{View: views[i], Params: used, Seed: seed})
			})
			return nil
		}); fault != nil {
			errs[i] = caught{fault}
		}
	})
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", b.ViewNames[i], err)
		}
	}
	anySign := !b.Want.GetWeights() && !b.Want.GetDetails()
	return preparer.FitPrepared(ctx, PreparedRequest{
		Views: prepared, Names: b.ViewNames, Params: params, Seed: task.Seed, Outcome: outcome, Annotations: annotations, AnySign: anySign,
	})
}

// solve returns a model of the principal directions, which has only weights to give.
func (b *batchRun) solve(ctx context.Context, task *wire.Task, variances []*mat.Dense) (Model, error) {
	solver, ok := b.estimator.(Solver)
	if !ok {
		return nil, caught{&wire.Fault{Message: b.Estimator + " declares Solves, but has no Solve method"}}
	}
	req := SolveRequest{Rows: int(task.Reduced.Rows), Names: b.ViewNames, Params: b.params[task.Params], Seed: task.Seed}
	for _, row := range variances {
		req.Views.Variances = append(req.Views.Variances, row.RawRowView(0))
	}
	req.Views.Cross = func(i, j int) *mat.Dense { return b.matrices[task.Reduced.Crosses[numeric.Pair(i, j)]].X }
	solution, err := solver.Solve(ctx, req)
	model := &LinearModel{Outcome: solution.Outcome}
	for _, coordinates := range solution.Coordinates {
		model.Views = append(model.Views, LinearView{Weights: coordinates})
	}
	return model, err
}
