package host

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// spoolBytes bounds the results that come back through a batch's buffer, after
// its transient matrices. The rest come in messages.
const spoolBytes = 64 << 20

// parcel gathers the matrices of one call, each once.
type parcel struct {
	scratch *scratch
	inputs  []*wire.Input
	index   map[*Matrix]uint32
	held    []*sharedFile
	// transients lie end to end in buffer, and take size bytes.
	transients []*mat.Dense
	size       uint64
	buffer     *os.File
}

func (h *Host) newParcel() *parcel {
	return &parcel{scratch: &h.scratch, index: map[*Matrix]uint32{}}
}

// add returns a matrix's index among the inputs, or nil for nil.
func (p *parcel) add(m *Matrix) (*uint32, error) {
	if m == nil {
		return nil, nil
	}
	if i, ok := p.index[m]; ok {
		return &i, nil
	}
	input := &wire.Input{Rows: uint32(m.rows), Columns: uint32(m.columns)}
	if m.file != nil {
		if err := m.hold(); err != nil {
			return nil, err
		}
		p.held = append(p.held, m.file)
		input.Path, input.Shared = m.file.path, true
	} else {
		if err := checkInput(m.transient); err != nil {
			return nil, err
		}
		input.Offset = p.size
		p.transients, p.size = append(p.transients, m.transient), p.size+8*uint64(m.rows*m.columns)
	}
	i := uint32(len(p.inputs))
	p.index[m], p.inputs = i, append(p.inputs, input)
	return &i, nil
}

// write puts the transient matrices where a plugin can read them.
func (p *parcel) write() (err error) {
	if p.buffer, err = p.scratch.takeBuffer(); err != nil {
		return err
	}
	for _, input := range p.inputs {
		if !input.Shared {
			input.Path = p.buffer.Name()
		}
	}
	return scratchError(writeMatrices(p.buffer, p.transients...))
}

func (p *parcel) close(finished bool) {
	if p.buffer != nil {
		p.scratch.returnBuffer(p.buffer, finished)
	}
	for _, f := range p.held {
		f.leave()
	}
}

func encodeBatch(batch Batch, p *parcel) (*wire.Batch, error) {
	req := &wire.Batch{
		SpareCores: uint32(batch.SpareCores),
		Estimator:  batch.Estimator.Name, ViewNames: batch.ViewNames, Tasks: make([]*wire.Task, len(batch.Tasks)),
		Want: &wire.Want{TrainScores: batch.Want.TrainScores, Weights: batch.Want.Weights, Details: batch.Want.Details},
	}
	// Tasks that repeat parameters share one map, which is converted once.
	known := map[unsafe.Pointer]uint32{}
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
			known[identity], req.Params = uint32(len(req.Params)), append(req.Params, params)
		}
		req.Tasks[i] = &wire.Task{Views: make([]*wire.View, len(task.Views)), Params: known[identity], Seed: task.Seed}
		var err error
		if req.Tasks[i].Reduced, err = encodeReduction(task.reduction, p); err != nil {
			return nil, err
		}
		for j, view := range task.Views {
			if req.Tasks[i].Views[j], err = encodeView(view, p); err != nil {
				return nil, fmt.Errorf("view %s: %w", batch.ViewNames[j], err)
			}
		}
	}
	if err := p.write(); err != nil {
		return nil, err
	}
	req.Inputs, req.Spool = p.inputs, &wire.Spool{Path: p.buffer.Name(), Start: p.size, End: p.size + spoolBytes}
	return req, nil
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

func encodeView(view View, p *parcel) (*wire.View, error) {
	if view.Train == nil {
		return nil, errors.New("there is no training matrix")
	}
	for _, m := range []*Matrix{view.Test, view.Grid} {
		if m != nil && m.columns != view.Train.columns {
			return nil, fmt.Errorf("a matrix has %d columns, but the training matrix has %d", m.columns, view.Train.columns)
		}
	}
	train, trainErr := p.add(view.Train)
	test, testErr := p.add(view.Test)
	grid, gridErr := p.add(view.Grid)
	order, orderErr := wire.EncodeOrder(view.Order, view.Train.rows)
	if err := errors.Join(trainErr, testErr, gridErr, orderErr); err != nil {
		return nil, err
	}
	return &wire.View{Train: *train, Order: order, Test: test, Grid: grid}, nil
}

func encodeReduction(r *reduction, p *parcel) (*wire.Reduced, error) {
	if r == nil {
		return nil, nil
	}
	reduced := &wire.Reduced{Rows: uint32(r.Rows)}
	for _, cross := range r.crosses {
		index, err := p.add(cross)
		if err != nil {
			return nil, err
		}
		reduced.Crosses = append(reduced.Crosses, *index)
	}
	return reduced, nil
}
