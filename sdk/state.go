package sdk

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
	"gonum.org/v1/gonum/mat"
)

const stateVersion = 1

// stateEnvelope is the stored form of a model's state.
type stateEnvelope struct {
	_        struct{} `cbor:",toarray"`
	Version  int
	Checksum uint32
	Body     []byte
}

// MarshalState encodes the exported fields of v as CBOR, with a version and a
// checksum, for a model's MarshalBinary. Equal values give equal bytes. Fields
// may hold *mat.Dense matrices, but v itself must not have a MarshalBinary
// that calls this function.
func MarshalState(v any) ([]byte, error) {
	mode, err := cbor.CoreDetEncOptions().UserBufferEncMode()
	if err != nil {
		return nil, err
	}
	// A state can be as large as the data, so it is encoded once, in place, after room for the envelope.
	const room = 32
	buffer := bytes.NewBuffer(make([]byte, room, room+encodedSize(reflect.ValueOf(v), map[uintptr]bool{})))
	if err := mode.MarshalToBuffer(v, buffer); err != nil {
		return nil, fmt.Errorf("saving the model: %w", err)
	}
	head := envelopeHead(buffer.Bytes()[room:])
	state := buffer.Bytes()[room-len(head):]
	copy(state, head)
	return state, nil
}

// envelopeHead returns what precedes the body in an encoded stateEnvelope.
func envelopeHead(body []byte) []byte {
	// A byte string's head is its length as an integer, under another major type.
	const byteString = 2 << 5
	fields := []int64{stateVersion, int64(crc32.ChecksumIEEE(body)), int64(len(body))}
	head, _ := cbor.Marshal(fields) // Integers cannot fail.
	length, _ := cbor.Marshal(len(body))
	head[len(head)-len(length)] |= byteString
	return head
}

// encodedSize estimates the bytes of v as CBOR, from above for the usual fields.
// It follows each pointer once, since a type with its own encoding may hold cycles.
func encodedSize(v reflect.Value, seen map[uintptr]bool) int {
	const head = 9
	size := head
	switch v.Kind() {
	case reflect.Pointer:
		if !seen[v.Pointer()] {
			seen[v.Pointer()] = true
			size += encodedSize(v.Elem(), seen)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[mat.Dense]() && v.CanAddr() && v.CanInterface() {
			rows, columns := v.Addr().Interface().(*mat.Dense).Dims()
			return 64 + 8*rows*columns
		}
		for i := range v.NumField() {
			field := v.Type().Field(i)
			if field.IsExported() || field.Anonymous {
				size += head + len(field.Name) + encodedSize(v.Field(i), seen)
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() <= reflect.Float64 {
			return head + v.Len()*(1+int(v.Type().Elem().Size()))
		}
		for i := range v.Len() {
			size += encodedSize(v.Index(i), seen)
		}
	case reflect.String:
		size += v.Len()
	default:
	}
	return size
}

// UnmarshalState decodes what [MarshalState] returned into the pointer v.
// Damaged bytes give an error. The caller should still check that the parts
// of v fit together.
func UnmarshalState(data []byte, v any) (err error) {
	// gonum panics on a matrix header whose size overflows.
	defer func() {
		if cause := recover(); cause != nil {
			err = damagedState(fmt.Errorf("%v", cause))
		}
	}()
	// The decoder checks each length against the bytes present before it
	// allocates, so lists need no limit of their own.
	mode, err := cbor.DecOptions{
		MaxArrayElements:  math.MaxInt32,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		UTF8:              cbor.UTF8DecodeInvalid, // Go strings are written as they are
	}.DecMode()
	if err != nil {
		return err
	}
	var envelope stateEnvelope
	if err := mode.Unmarshal(data, &envelope); err != nil {
		return damagedState(err)
	}
	if envelope.Version != stateVersion {
		return fmt.Errorf("the model's state has version %d, but this build reads version %d; fit the model again",
			envelope.Version, stateVersion)
	}
	if crc32.ChecksumIEEE(envelope.Body) != envelope.Checksum {
		return damagedState(errors.New("its checksum does not match"))
	}
	if err := mode.Unmarshal(envelope.Body, v); err != nil {
		return damagedState(err)
	}
	return nil
}

func damagedState(cause error) error {
	return fmt.Errorf("the model's state is damaged (%w); restore the file or fit the model again", cause)
}
