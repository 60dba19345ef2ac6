package host

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// benchmark times one task, sent in batches of 100 to an estimator that does no work.
func benchmark(b *testing.B, h *Host, want Want, tasks []Task) {
	work := batch(preparedToy{}, tasks...)
	work.Want = want
	run(b, h, work)
	for b.Loop() {
		check(b, h.Run(b.Context(), work, func(int, Result) error { return nil }))
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(tasks)), "µs/fit")
}

func BenchmarkSmallFit(b *testing.B) {
	h := newHost(b)
	x, test := share(b, h, counting(40, 5, 0)), share(b, h, counting(10, 5, 0))
	tasks := make([]Task, 100)
	for i := range tasks {
		tasks[i] = task(x, nil) // parameters of its own, as in a search
		tasks[i].Views[0].Test, tasks[i].Views[1].Test = test, test
	}
	benchmark(b, h, Want{}, tasks)
}

func BenchmarkPermutation(b *testing.B) {
	h := newHost(b)
	fit := task(share(b, h, counting(2000, 5, 0)), map[string]any{"latent_dimensions": 5})
	fit.Views[1].Order = rand.New(rand.NewPCG(0, 0)).Perm(2000)
	benchmark(b, h, Want{TrainScores: true}, slices.Repeat([]Task{fit}, 100))
}

func BenchmarkTransient(b *testing.B) {
	tasks := make([]Task, 100)
	for i := range tasks {
		tasks[i] = task(Transient(counting(500, 20, 0)), nil)
	}
	benchmark(b, newHost(b), Want{}, tasks)
}
