package host

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// spoolBytes bounds the results that come back through a batch's buffer, after
// its transient matrices. The rest come in messages.
const spoolBytes = 64 << 20

// requestBuffer gathers the matrices of one call, each once.
type requestBuffer struct {
	scratch   *scratch
	takesGaps bool
	inputs    []*wire.Input
	index     map[*Matrix]uint32
	held      []*sharedFile
	// transients lie end to end in file, and take size bytes.
	transients []*mat.Dense
	size       uint64
	file       *os.File
}

func (h *Host) newRequestBuffer(takesGaps bool) *requestBuffer {
	return &requestBuffer{scratch: &h.scratch, takesGaps: takesGaps, index: map[*Matrix]uint32{}}
}

// add returns a matrix's index among the inputs, or nil for nil.
func (b *requestBuffer) add(m *Matrix) (*uint32, error) {
	if m == nil {
		return nil, nil
	}
	if i, ok := b.index[m]; ok {
		return &i, nil
	}
	if err := b.check(m); err != nil {
		return nil, err
	}
	input := &wire.Input{Rows: uint32(m.rows), Columns: uint32(m.columns)}
	if m.file != nil {
		if err := m.hold(); err != nil {
			return nil, err
		}
		b.held = append(b.held, m.file)
		input.Path, input.Shared = m.file.path, true
	} else {
		input.Offset = b.size
		b.transients = append(b.transients, m.transient)
		b.size += 8 * uint64(m.rows*m.columns)
	}
	i := uint32(len(b.inputs))
	b.index[m] = i
	b.inputs = append(b.inputs, input)
	return &i, nil
}

func (b *requestBuffer) check(m *Matrix) (err error) {
	gaps := m.gaps
	if m.file == nil {
		gaps, err = checkInput(m.transient)
	}
	if gaps && !b.takesGaps {
		return errNotFinite
	}
	return err
}

// send readies some matrices for a call that has no others.
func (b *requestBuffer) send(matrices ...*mat.Dense) error {
	for _, x := range matrices {
		if _, err := b.add(Transient(x)); err != nil {
			return err
		}
	}
	return b.write()
}

// spool is the room that is left for results, once the matrices are written.
func (b *requestBuffer) spool() *wire.Spool {
	return &wire.Spool{Path: b.file.Name(), Start: b.size, End: b.size + spoolBytes}
}

// write puts the transient matrices where a plugin can read them.
func (b *requestBuffer) write() (err error) {
	if b.file, err = b.scratch.takeBuffer(); err != nil {
		return err
	}
	for _, input := range b.inputs {
		if !input.Shared {
			input.Path = b.file.Name()
		}
	}
	return scratchError(writeMatrices(b.file, b.transients...))
}

func (b *requestBuffer) close(finished bool) {
	if b.file != nil {
		b.scratch.returnBuffer(b.file, finished)
	}
	for _, f := range b.held {
		f.leave()
	}
}

func encodeBatch(batch Batch, b *requestBuffer) (*wire.Batch, error) {
	req := &wire.Batch{
		SpareCores: uint32(batch.SpareCores),
		Estimator:  batch.Estimator.Name, ViewNames: batch.ViewNames, Tasks: make([]*wire.Task, len(batch.Tasks)),
		Want: &wire.Want{TrainScores: batch.Want.TrainScores, Weights: batch.Want.Weights, Details: batch.Want.Details},
	}
	// Tasks that repeat parameters share one map, which is converted once.
	known := map[unsafe.Pointer]uint32{}
	annotations := annotationList{}
	for i, task := range batch.Tasks {
		if len(task.Views) != len(batch.ViewNames) {
			return nil, fmt.Errorf("a task has %d views for %d names", len(task.Views), len(batch.ViewNames))
		}
		identity := reflect.ValueOf(task.Params).UnsafePointer()
		if _, ok := known[identity]; !ok {
			params, err := encodeParams(task.Params)
			if err != nil {
				return nil, err
			}
			known[identity] = uint32(len(req.Params))
			req.Params = append(req.Params, params)
		}
		req.Tasks[i] = &wire.Task{Views: make([]*wire.View, len(task.Views)), Params: known[identity], Seed: task.Seed}
		var err error
		if req.Tasks[i].Outcome, err = b.add(task.Outcome); err != nil {
			return nil, fmt.Errorf("the outcome: %w", err)
		}
		if batch.reductions != nil {
			if req.Tasks[i].Reduced, err = encodeReduction(batch.reductions[i], b); err != nil {
				return nil, err
			}
		}
		for j, view := range task.Views {
			if req.Tasks[i].Views[j], err = encodeView(view, b); err != nil {
				return nil, fmt.Errorf("view %s: %w", batch.ViewNames[j], err)
			}
			req.Tasks[i].Views[j].Annotations = annotations.add(req, view.Annotations)
		}
	}
	if err := b.write(); err != nil {
		return nil, err
	}
	req.Inputs = b.inputs
	req.Spool = b.spool()
	return req, nil
}

// annotationList has the places of a batch's annotations, which many tasks share.
type annotationList map[*sdk.Annotations]*uint32

func (l annotationList) add(batch *wire.Batch, a *sdk.Annotations) *uint32 {
	if a == nil || l[a] != nil {
		return l[a]
	}
	sent := &wire.Annotations{Features: a.Features, Columns: encodeColumns(a.Columns)}
	l[a] = new(uint32(len(batch.Annotations)))
	batch.Annotations = append(batch.Annotations, sent)
	return l[a]
}

func encodeColumns(columns []sdk.Annotation) []*wire.Annotation {
	return lists.Map(columns, func(c sdk.Annotation) *wire.Annotation {
		return &wire.Annotation{Name: c.Name, Text: c.Text, Numbers: c.Numbers}
	})
}

func encodeParams(params sdk.Params) (*wire.Params, error) {
	settings := make([]*wire.Setting, 0, len(params))
	for name, value := range params {
		encoded, err := wire.EncodeValue[sdk.PerView](value)
		if err != nil {
			return nil, fmt.Errorf("parameter %s %w", name, err)
		}
		settings = append(settings, &wire.Setting{Name: name, Value: encoded})
	}
	return &wire.Params{Settings: settings}, nil
}

func encodeView(view SharedView, b *requestBuffer) (*wire.View, error) {
	if view.Train == nil {
		return nil, errors.New("there is no training matrix")
	}
	for _, m := range []*Matrix{view.Test, view.Grid} {
		if m != nil && m.columns != view.Train.columns {
			return nil, fmt.Errorf("a matrix has %d columns, but the training matrix has %d", m.columns, view.Train.columns)
		}
	}
	train, trainErr := b.add(view.Train)
	test, testErr := b.add(view.Test)
	grid, gridErr := b.add(view.Grid)
	order, orderErr := wire.EncodeOrder(view.Order, view.Train.rows)
	if err := errors.Join(trainErr, testErr, gridErr, orderErr); err != nil {
		return nil, err
	}
	return &wire.View{Train: *train, Order: order, Test: test, Grid: grid}, nil
}

func encodeReduction(r *reduction, b *requestBuffer) (*wire.Reduced, error) {
	reduced := &wire.Reduced{Rows: uint32(r.rows)}
	for _, cross := range r.crosses {
		index, err := b.add(cross)
		if err != nil {
			return nil, err
		}
		reduced.Crosses = append(reduced.Crosses, *index)
	}
	return reduced, nil
}
