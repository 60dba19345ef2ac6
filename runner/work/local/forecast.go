package local

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// forecast times a step's first fits, and says so if the rest will take long.
type forecast struct {
	Progress
	log     zerolog.Logger
	advice  string
	started time.Time

	mutex      sync.Mutex
	left, done int
	said       bool
}

// Forecast announces all the fits to come. The advice is logged if they will take long.
func (r *Runner) Forecast(fits int, advice string) {
	r.Progress.Expect(fits)
	r.Progress = &forecast{Progress: r.Progress, log: r.Log, advice: advice, started: time.Now(), left: fits}
}

// Expect does nothing, since the total is known already.
func (f *forecast) Expect(int) {}

func (f *forecast) Reused(fits int) {
	f.Progress.Reused(fits)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.left -= fits
}

func (f *forecast) Done(fits int) {
	const sample, long = time.Second, 10 * time.Second
	f.Progress.Done(fits)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.left -= fits
	f.done += fits
	elapsed := time.Since(f.started)
	expected := time.Duration(float64(elapsed) * float64(f.left) / float64(f.done))
	if !f.said && elapsed > sample && expected > long {
		f.said = true
		f.log.Info().Msgf("the remaining %d fits should take about %s; %s", f.left, expected.Round(time.Second), f.advice)
	}
}
