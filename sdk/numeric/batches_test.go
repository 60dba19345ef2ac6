package numeric

import (
	"slices"
	"testing"
)

func TestBatchesCoverEveryRowOnceInNearlyEqualParts(t *testing.T) {
	for _, c := range []struct{ n, size, batches int }{{569, 71, 8}, {256, 128, 2}, {255, 128, 1}, {5, 128, 1}, {7, 2, 3}} {
		batches := Batches(NewRand(0, "test", c.n), c.n, c.size)
		if len(batches) != c.batches {
			t.Fatalf("%+v: %d batches", c, len(batches))
		}
		for _, batch := range batches {
			if extra := len(batch) - c.n/c.batches; extra != 0 && extra != 1 {
				t.Errorf("%+v: a batch of %d", c, len(batch))
			}
		}
		rows := slices.Concat(batches...)
		if slices.IsSorted(rows) {
			t.Errorf("%+v: not shuffled", c)
		}
		slices.Sort(rows)
		if len(rows) != c.n || rows[0] != 0 || rows[c.n-1] != c.n-1 || len(slices.Compact(rows)) != c.n {
			t.Errorf("%+v: rows are missing or repeated", c)
		}
	}
}
