package dataset

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

// BenchmarkLoad reads and joins two CSV files on one core, and reports the peak
// memory as a multiple of the matrices' size.
func BenchmarkLoad(b *testing.B) {
	for _, shape := range []struct {
		name, format string
		columns      int
		transpose    bool
	}{
		{"short numbers", ",%.5f", 500, false},
		{"long numbers", ",%v", 500, false},
		{"narrow", ",%.5f", 20, false},
		{"wide", ",%.5f", 20_000, false},
		{"transposed", ",%v", 500, true},
	} {
		for _, megabytes := range []int{20, 200} {
			b.Run(fmt.Sprintf("%s/%dMB", shape.name, megabytes), func(b *testing.B) {
				path, rows := saveNumbers(b, shape.format, shape.columns, megabytes*1e6/2)
				view := table.Source{Path: path, Transpose: shape.transpose}
				spec := Spec{Views: []ViewSpec{{Name: "x", Source: view}, {Name: "y", Source: view}}, AllowSharedFeatures: true}
				b.SetBytes(int64(megabytes * 1e6))
				run := func() {
					if _, err := Load(b.Context(), spec, 0, 1); err != nil {
						b.Fatal(err)
					}
				}
				peak := peakMemory(run)
				for b.Loop() {
					run()
				}
				b.ReportMetric(peak/float64(2*8*rows*shape.columns), "peak/matrix")
			})
		}
	}
}

// BenchmarkCheckFeatures times the search for constant and shared features, at
// its worst: every name is in both views, and only the last row tells them apart.
func BenchmarkCheckFeatures(b *testing.B) {
	const rows = 50
	for _, width := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			x := mat.NewDense(rows, width, nil)
			x.Apply(func(i, j int, _ float64) float64 { return float64(i + j) }, x)
			y := mat.DenseCopyOf(x)
			clear(y.RawRowView(rows - 1))
			view := View{Features: lists.Map(lists.Range(width), func(j int) string { return fmt.Sprint("gene", j) })}
			d := &Dataset{Views: []View{view, view}, Train: &Rows{X: []matrix.Matrix{x, y}}}
			for b.Loop() {
				if err := d.checkFeatures(false); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*width), "ns/feature")
		})
	}
}

func saveNumbers(b *testing.B, format string, columns, size int) (path string, rows int) {
	path = filepath.Join(b.TempDir(), "x.csv")
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	random := rand.New(rand.NewPCG(1, 2))
	header, patterns := []byte("id"), make([][]byte, 1+100_000/columns)
	for j := range columns {
		header = fmt.Appendf(header, ",f%d", j)
		for i := range patterns {
			patterns[i] = fmt.Appendf(patterns[i], format, random.NormFloat64())
		}
	}
	w := bufio.NewWriter(file) // Flush reports any failed write.
	for written, _ := w.Write(header); written < size; rows++ {
		n, _ := fmt.Fprintf(w, "\ns%d%s", rows, patterns[rows%len(patterns)])
		written += max(n, 1)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return path, rows
}

// peakMemory returns the most that run adds to what the process holds from the system.
func peakMemory(run func()) float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	held := func() float64 {
		metrics.Read(samples)
		return float64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
	}
	debug.FreeOSMemory()
	before, peak, done := held(), 0.0, make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	for ticks := time.Tick(time.Millisecond); ; peak = max(peak, held()) {
		select {
		case <-done:
			return max(peak, held()) - before
		case <-ticks:
		}
	}
}
