package table

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// largestUnpacked bounds what a compressed file may unpack to.
const largestUnpacked = 32 << 30

// Deflate reaches 1,000 to 1 on one byte repeated; sparse counts stay far below.
const (
	largestExpansion = 800
	smallUnpacked    = 32 << 20
)

// checkUnpacked takes floats, since a damaged file's sizes overflow integers.
func checkUnpacked(size float64) error {
	if size > largestUnpacked {
		return fmt.Errorf("it unpacks to more than the limit of %d GiB; save fewer rows or columns", largestUnpacked>>30)
	}
	return nil
}

// checkDeflated also refuses, long before the limit, what no table compresses to.
func checkDeflated(size, packed float64) error {
	if size > smallUnpacked && size > largestExpansion*packed {
		return fmt.Errorf("it unpacks to more than the limit of %d times its size; save the table as plain CSV", largestExpansion)
	}
	return checkUnpacked(size)
}

// MemoryLimit is the least of the machine's memory, the cgroup's, and what ulimit leaves to this process.
var MemoryLimit = sync.OnceValue(func() uint64 {
	limit := uint64(math.MaxInt)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromUlimit} {
		if size, err := provider(); err == nil {
			limit = min(limit, size)
		}
	}
	return limit
})

// Bytes that a cell takes in memory, as a number and as text.
const (
	numberSize = 8
	textSize   = 40
)

func checkMemory(file string, rows, columns, cellSize int) error {
	size := float64(rows) * float64(columns) * float64(cellSize)
	if size <= float64(MemoryLimit()) {
		return nil
	}
	return fmt.Errorf("%s: about %d rows of %d columns need %s of memory, but this machine or job has %s; choose fewer with `columns`, or run with more memory",
		file, rows, columns, humanize.IBytes(uint64(min(size, 1<<63))), humanize.IBytes(MemoryLimit()))
}

// checkRoom refuses to unpack more bytes than memory holds.
func checkRoom(file string, size float64) error {
	if size <= float64(MemoryLimit()) {
		return nil
	}
	return fmt.Errorf("%s unpacks to more than the %s of memory that this machine or job has; save fewer rows or columns", file, humanize.IBytes(MemoryLimit()))
}
