// Package heap keeps a process's memory near that of its live data.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Tighten replaces Go's rule, by which the heap grows to twice the live data. Large heaps here are mostly a few matrices
// without pointers, and so are cheap to collect, whereas small ones are collected too often. GOGC overrules it.
func Tighten() {
	if os.Getenv("GOGC") == "" {
		adjust()
	}
}

// sizes returns the bytes of the live data, and of the garbage that repays a collection, whose cost is that of following the pointers.
func sizes() (live, garbage uint64) {
	const least, perPointers = 24 << 20, 5
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	live = samples[0].Value.Uint64()
	return live, max(least, min(live, perPointers*samples[1].Value.Uint64()))
}

// MakeRoom collects the garbage ahead of a large allocation. That can then take the place of the last such, and not come on top of it.
func MakeRoom(bytes int) {
	const small = 16 << 20
	if bytes < small {
		return
	}
	if _, garbage := sizes(); uint64(bytes) > garbage {
		runtime.GC()
	}
}

// adjust sets the next collection's goal, and runs again after that collection.
func adjust() {
	// Go never aims below 4 MiB times the percentage, so that is where a small heap's share stops growing.
	const leastPercent, smallest = 6, 4 << 20
	live, garbage := sizes()
	debug.SetGCPercent(int(max(leastPercent, 100*garbage/max(smallest, live))))
	runtime.AddCleanup(new(*byte), func(struct{}) { adjust() }, struct{}{})
}
