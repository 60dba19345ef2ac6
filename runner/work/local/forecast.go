package local

import (
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/console"
)

// forecast times a step's first fits, and says so if the rest will take long.
type forecast struct {
	Progress
	log    zerolog.Logger
	advice string
	now    func() time.Time

	pace console.Pace
	left atomic.Int64
	said atomic.Bool
}

// Forecast announces all the fits to come. The advice is logged if they will take long.
func (r *Runner) Forecast(fits int, advice string) {
	r.Progress.Expect(fits)
	f := &forecast{Progress: r.Progress, log: r.Log, advice: advice, now: time.Now}
	f.left.Store(int64(fits))
	r.Progress = f
}

// Expect only marks the start of another series, since the total is known already.
func (f *forecast) Expect(int) {
	f.Progress.Expect(0)
	f.pace.Restart()
}

func (f *forecast) Reused(fits int) {
	f.Progress.Reused(fits)
	f.left.Add(-int64(fits))
}

func (f *forecast) Done(fits int) {
	const long = 10 * time.Second
	f.Progress.Done(fits)
	if f.said.Load() {
		return
	}
	left := f.left.Add(-int64(fits))
	f.pace.Add(fits, f.now())
	expected, known := f.pace.TimeFor(int(left))
	if known && expected > long && !f.said.Swap(true) {
		f.log.Info().Msgf("the remaining %d fits should take about %s; %s", left, expected.Round(time.Second), f.advice)
	}
}
