//go:build !(mips || mips64 || ppc64 || s390x)

package numeric

import "unsafe"

// Bytes views numbers as their little-endian encoding, without a copy. Big-endian machines are left out.
func Bytes(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
