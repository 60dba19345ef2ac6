package steps

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// forecast times a test's first fits, and says so if the rest will take long.
type forecast struct {
	Progress
	log     zerolog.Logger
	advice  string
	started time.Time

	mutex      sync.Mutex
	left, done int
	said       bool
}

func newForecast(work *Work, fits int, method string) *forecast {
	f := &forecast{Progress: work.Progress, log: work.Log, started: time.Now(), left: fits}
	if f.advice = "a holdout in the data set would be cheaper"; method == heldOut {
		f.advice = "features: false would need none"
	}
	f.log.Info().Msgf("the test needs %d fits", fits)
	// The bar gets the total now, and not series by series.
	f.Progress.Expect(fits)
	return f
}

func (f *forecast) Expect(int) {}

func (f *forecast) Reused(fits int) {
	f.Progress.Reused(fits)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.left -= fits
}

func (f *forecast) Done(fits int) {
	const trial, long = time.Second, 10 * time.Second
	f.Progress.Done(fits)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.left, f.done = f.left-fits, f.done+fits
	elapsed := time.Since(f.started)
	if expected := time.Duration(float64(elapsed) * float64(f.left) / float64(f.done)); !f.said && elapsed > trial && expected > long {
		f.said = true
		f.log.Info().Msgf("the remaining %d fits should take about %s; %s", f.left, expected.Round(time.Second), f.advice)
	}
}
