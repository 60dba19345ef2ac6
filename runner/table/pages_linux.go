package table

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// newValues asks for huge pages for a large matrix, whose first filling is otherwise mostly page faults.
func newValues(count int) []float64 {
	const large = 4 << 20
	values := make([]float64, count)
	if count >= large {
		// It is only advice. Go aligns an object of this size to a page.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*count), unix.MADV_HUGEPAGE)
	}
	return values
}
