package prep

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

// Stage is one learnt operation: a pointer to a struct. Saved models hold it,
// so its key and the names of its fields are a file format.
type Stage interface {
	// apply maps any rows, which it must not change unless they are spare.
	apply(in input) (matrix.Matrix, error)
	// width returns the number of columns that come out, and whether the stage
	// fits so many coming in. A stored stage that fits must be safe to apply.
	width(in int) (out int, fits bool)
	// effect says what kind of map the stage is.
	effect() effect
}

// effect describes a stage. The zero value promises nothing: the stage makes
// new columns, each from all of a row.
type effect struct {
	// sameColumns says that column j comes out as column j. Otherwise kept, if
	// not nil, lists the columns that come out, in increasing order. Failing
	// both, the columns are new, and have names, or else prefix and a number from 1.
	sameColumns bool
	kept        []int
	names       []string
	prefix      string
	// elementwise says that each value that comes out depends on one value alone.
	elementwise bool
	// byColumn says that it depends on its own column alone, and on what is known of the sample. That follows from elementwise.
	byColumn bool
	// sparse says that the stage takes sparse rows as they are, and leaves them so.
	sparse bool
	// scaling says that, on complete data, column j comes out as its feature
	// times factors[j], plus a constant. Nil factors are all ones.
	scaling bool
	factors []float64
	// confounds are those that the stage regresses on, and within names the column in whose groups it centres.
	confounds Confounds
	within    string
	// batches says that the confound is combat's batch, which leaves no residuals, and preserved are the columns whose effects it keeps.
	batches   bool
	preserved Confounds
	// reads are any further columns of the samples that it needs.
	reads []string
}

func (e effect) newColumns() bool { return !e.sameColumns && e.kept == nil }

// Each kind of stage has a key, under which it is stored.
var (
	stageTypes = map[string]reflect.Type{}
	stageKeys  = map[reflect.Type]string{}
)

// registerStage lets stages of the same type as kind be stored and read.
func registerStage(key string, kind Stage) {
	if stageTypes[key] != nil {
		panic("prep: two kinds of stage have the key " + key)
	}
	stageTypes[key] = reflect.TypeOf(kind)
	stageKeys[reflect.TypeOf(kind)] = key
}

// The options are constant and valid, so the errors are always nil.
var (
	encoder, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.UserBufferEncMode()
	decoder, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()
)

// MarshalCBOR writes each stage as a map with one key, which names its kind.
func (f Fitted) MarshalCBOR() ([]byte, error) {
	if f == nil {
		return encoder.Marshal(nil)
	}
	stored := make([]map[string]Stage, len(f))
	for i, stage := range f {
		key, ok := stageKeys[reflect.TypeOf(stage)]
		if !ok {
			return nil, fmt.Errorf("the stage %T is not registered", stage)
		}
		stored[i] = map[string]Stage{key: stage}
	}
	buffer := bytes.NewBuffer(make([]byte, 0, f.StoredSize()))
	err := encoder.MarshalToBuffer(stored, buffer)
	return buffer.Bytes(), err
}

// bulky is a stage that is about as large as the training rows.
type bulky interface {
	// storedSize estimates the bytes of its encoding, from above.
	storedSize() int
}

// StoredSize estimates the bytes that the large stages take when encoded, so that a buffer need not grow.
func (f Fitted) StoredSize() (size int) {
	for _, stage := range f {
		large, ok := stage.(bulky)
		if ok {
			size += large.storedSize() * 9 / 8 // The margin is for the small stages.
		}
	}
	return size
}

// UnmarshalCBOR reverses MarshalCBOR. Check the result with [Fitted.Fits].
func (f *Fitted) UnmarshalCBOR(data []byte) error {
	var stored []map[string]cbor.RawMessage
	if err := decoder.Unmarshal(data, &stored); err != nil {
		return err
	}
	*f = nil
	if stored != nil {
		*f = make(Fitted, 0, len(stored))
	}
	for _, entry := range stored {
		if len(entry) != 1 {
			return errors.New("a stage must be a map with one key")
		}
		for key, fields := range entry {
			stage, err := decodeStage(key, fields)
			if err != nil {
				return err
			}
			*f = append(*f, stage)
		}
	}
	return nil
}

func decodeStage(key string, fields []byte) (Stage, error) {
	if stageTypes[key] == nil {
		return nil, fmt.Errorf("the stage %q is unknown", key)
	}
	stage := reflect.New(stageTypes[key])
	if err := decoder.Unmarshal(fields, stage.Interface()); err != nil {
		return nil, err
	}
	if stage.Elem().IsNil() {
		return nil, fmt.Errorf("the stage %q is null", key)
	}
	return stage.Elem().Interface().(Stage), nil
}
