package table

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// fromUlimit is the memory that the limits on address space and on data allow. Both
// count what is mapped but not in use, of which Go's runtime starts with about a gigabyte.
func fromUlimit() (uint64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, resident, data, other uint64
	_, err = fmt.Sscan(string(text), &mapped, &resident, &other, &other, &other, &data)
	if err != nil {
		return 0, err
	}
	least := uint64(math.MaxUint64)
	for resource, pages := range map[int]uint64{syscall.RLIMIT_AS: mapped, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		err = syscall.Getrlimit(resource, &limit)
		if err != nil {
			return 0, err
		}
		idle := (pages - min(pages, resident)) * uint64(os.Getpagesize())
		least = min(least, limit.Cur-min(limit.Cur, idle))
	}
	return least, nil
}
