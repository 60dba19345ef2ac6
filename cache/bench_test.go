package cache

import (
	"fmt"
	"testing"
)

func putScores(b *testing.B, c *Cache, from, count int) {
	for i := range count {
		must(b, c.Put(keyOf(from+i), make([]byte, 50)))
	}
}

// BenchmarkOpenGet is the cache's share of a run that changes nothing.
func BenchmarkOpenGet(b *testing.B) {
	for _, runs := range []int{1, 500} {
		b.Run(fmt.Sprintf("runs=%d", runs), func(b *testing.B) {
			dir := b.TempDir()
			c := open(b, dir)
			for run := range runs {
				putScores(b, c, run*200, 200)
				must(b, c.Flush())
			}
			for b.Loop() {
				c := open(b, dir)
				for i := range 10 {
					if _, ok := c.Get(keyOf(i)); !ok {
						b.Fatal("miss")
					}
				}
				must(b, c.Close())
			}
		})
	}
}

// BenchmarkFlush saves 1,000 new scores to a cache that starts with 50,000.
func BenchmarkFlush(b *testing.B) {
	c := open(b, b.TempDir())
	next := 50_000
	putScores(b, c, 0, next)
	must(b, c.Flush())
	for b.Loop() {
		putScores(b, c, next, 1000)
		must(b, c.Flush())
		next += 1000
	}
}
