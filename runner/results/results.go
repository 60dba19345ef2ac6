// Package results holds what each type of step finds, and writes it as files.
// The cache stores these values and the report reads them.
package results

import (
	"bytes"
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// Result is the outcome of a step.
type Result interface {
	// Files are the contents of the step's folder.
	Files() []File
	// Summary is a few lines for the terminal.
	Summary() []string
	// Warned returns the step's warnings.
	Warned() []string
}

// File is a file that is written on demand.
type File struct {
	// Name is relative to the step's folder, with forward slashes.
	Name  string
	Write func(io.Writer) error
}

// Warnings is a part of every result.
type Warnings []string

// Warned returns the warnings as a list that is never nil.
func (w Warnings) Warned() []string { return append([]string{}, w...) }

// BytesFile is a file with the given content.
func BytesFile(name string, content []byte) File {
	return File{name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// The options are constant and valid, so the errors are always nil.
var (
	encoder, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.UserBufferEncMode()
	decoder, _ = cbor.DecOptions{
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
		DefaultMapType:   reflect.TypeFor[map[string]any](),
		IntDec:           cbor.IntDecConvertSignedOrFail,
	}.DecMode()
)

// Encode turns a value into bytes that depend on the value alone.
func Encode(v any) ([]byte, error) {
	fit, ok := v.(*Fit)
	if !ok {
		return encoder.Marshal(v)
	}
	// A model can be as large as its data, so its buffer should neither grow nor be copied.
	buffer := bytes.NewBuffer(make([]byte, 0, fit.storedSize()))
	err := EncodeTo(buffer, v)
	return buffer.Bytes(), err
}

// EncodeTo is [Encode] into a buffer that the caller has sized.
func EncodeTo(buffer *bytes.Buffer, v any) error { return encoder.MarshalToBuffer(v, buffer) }

// Decode reverses [Encode]. An integer in an interface comes back as an int64.
func Decode(data []byte, v any) error { return decoder.Unmarshal(data, v) }
