package fit

import (
	"runtime"
	"runtime/debug"

	"github.com/ccaflow/ccaflow/runner/results"
)

// bulky is the number of bytes of model and curves above which their stale copies are worth a collection.
const bulky = 16 << 20

// releaseCopies frees what handing on a result of so many bytes has left behind. The
// collector would wait for the heap to double, and a model can be as large as its data.
func releaseCopies(size int) {
	if size > bulky {
		runtime.GC() // A pooled buffer outlasts one collection.
		debug.FreeOSMemory()
	}
}

func resultBytes(result *results.Fit) int {
	size := len(result.Model)
	for _, view := range result.Views {
		if view.Shapes != nil {
			size += 8 * len(view.Shapes.Values.RawMatrix().Data)
		}
	}
	return size
}
