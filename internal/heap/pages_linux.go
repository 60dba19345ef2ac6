package heap

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Make is make for a slice that may be large. It asks for huge pages, since the first filling is otherwise mostly page faults.
func Make[T int | int32 | float64](count int) []T {
	const large = 4 << 20
	values := make([]T, count)
	if count >= large {
		// It is only advice. Go aligns an object of this size to a page.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), int(unsafe.Sizeof(values[0]))*count), unix.MADV_HUGEPAGE)
	}
	return values
}
