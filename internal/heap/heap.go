// Package heap keeps a process's memory near that of its live data.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A collection starts once the garbage reaches a share of the live data, or leastGarbage if that is more.
const (
	garbagePercent = 6
	leastGarbage   = 24 << 20
)

// Tighten replaces Go's rule, by which the heap grows to twice the live data. Large heaps here are a few matrices
// without pointers, and so are cheap to collect, whereas small ones are collected too often. GOGC overrules it.
func Tighten() {
	if os.Getenv("GOGC") == "" {
		adjust()
	}
}

// MakeRoom collects the garbage ahead of a large allocation. That can then take the place of the last such, and not come on top of it.
func MakeRoom(bytes int) {
	if bytes > leastGarbage {
		runtime.GC()
	}
}

// adjust sets the next collection's goal, and runs again after that collection.
func adjust() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// Go never aims below 4 MiB times the percentage, so that is where a small heap's share stops growing.
	const smallest = 4 << 20
	debug.SetGCPercent(int(max(garbagePercent, 100*leastGarbage/max(smallest, live[0].Value.Uint64()))))
	runtime.AddCleanup(new(*byte), func(struct{}) { adjust() }, struct{}{})
}
