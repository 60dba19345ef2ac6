//go:build !(mips || mips64 || ppc64 || s390x)

package wire

import (
	"iter"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Numbers travel as they lie in memory, so big-endian machines are left out.

// Floats is the inverse of [numeric.Bytes]. It copies only data that is misaligned.
func Floats(data []byte) []float64 {
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%8 != 0 {
		values := make([]float64, len(data)/8)
		copy(numeric.Bytes(values), data)
		return values
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/8)
}

// Runs yields a matrix's encoding without a copy: in one piece, or row by row
// if it has a stride.
func Runs(x *mat.Dense) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		raw := x.RawMatrix()
		if raw.Stride == raw.Cols {
			yield(numeric.Bytes(raw.Data[:raw.Rows*raw.Cols]))
			return
		}
		for i := range raw.Rows {
			if !yield(numeric.Bytes(x.RawRowView(i))) {
				return
			}
		}
	}
}
