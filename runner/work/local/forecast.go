package local

import (
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/console"
)

// forecast times the first fits of each series, and says so if the rest will take long. Those of another series may cost a hundred times as much.
type forecast struct {
	Progress
	log    zerolog.Logger
	advice string
	now    func() time.Time

	pace console.Pace
	// left counts the fits that remain of the series that have begun, and later those of the others.
	left, later atomic.Int64
	said        atomic.Bool
}

// Forecast announces all the fits to come. The advice is logged if they will take long.
func (r *Runner) Forecast(fits int, advice string) {
	r.Progress.Announce(fits)
	f := &forecast{Progress: r.Progress, log: r.Log, advice: advice, now: time.Now}
	f.later.Store(int64(fits))
	r.Progress = f
}

func (f *forecast) Expect(fits int) {
	f.Progress.Expect(fits)
	f.left.Add(int64(fits))
	f.later.Add(-int64(fits))
	f.pace.Restart()
	f.said.Store(false)
}

func (f *forecast) Reused(fits int) {
	f.Progress.Reused(fits)
	f.left.Add(-int64(fits))
}

func (f *forecast) Done(fits int) {
	const long = 10 * time.Second
	f.Progress.Done(fits)
	left := f.left.Add(-int64(fits))
	f.pace.Add(fits, f.now())
	expected, known := f.pace.TimeFor(int(left))
	if !known || expected <= long || f.said.Swap(true) {
		return
	}
	if later := f.later.Load(); later > 0 {
		f.log.Info().Msgf("the next %d fits should take about %s, and %d of another kind will follow; %s", left, expected.Round(time.Second), later, f.advice)
	} else {
		f.log.Info().Msgf("the remaining %d fits should take about %s; %s", left, expected.Round(time.Second), f.advice)
	}
}
