package local

import (
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// stopwatch reports fits to a forecast whose clock it owns.
type stopwatch struct {
	*forecast
	clock time.Time
	said  strings.Builder
}

func newStopwatch(fits int) *stopwatch {
	s := &stopwatch{clock: time.Unix(1, 0)}
	r := &Runner{Progress: silent{}, Log: zerolog.New(&s.said)}
	r.Forecast(fits, "advice")
	s.forecast = r.Progress.(*forecast)
	s.now = func() time.Time { return s.clock }
	return s
}

func (s *stopwatch) series(setUp time.Duration, fits int, each time.Duration) {
	s.Expect(fits)
	s.clock = s.clock.Add(setUp)
	for range fits {
		s.clock = s.clock.Add(each)
		s.Done(1)
	}
}

func TestTheForecastLeavesOutSetUp(t *testing.T) {
	s := newStopwatch(5 + 1001 + 600_000)
	s.series(3*time.Second, 5, time.Millisecond)
	s.series(time.Minute, 1001+600_000, time.Millisecond)
	require.Contains(t, s.said.String(), "the remaining 600000 fits should take about 10m0s; advice")
	require.Equal(t, 1, strings.Count(s.said.String(), "\n"))
}

func TestTheForecastLeavesOutReusedFits(t *testing.T) {
	s := newStopwatch(1000)
	s.Expect(968)
	s.Reused(968)
	s.series(0, 32, 2*time.Second)
	require.Contains(t, s.said.String(), "the remaining 30 fits should take about 1m0s")
}

func TestCheapFitsSayNothingOfLaterOnes(t *testing.T) {
	s := newStopwatch(2000)
	s.series(0, 1000, 20*time.Millisecond)
	s.series(0, 1000, time.Second)
	require.Regexp(t, `the next 947 fits should take about 19s, and 1000 of another kind will follow(.|\n)*the remaining 998 fits should take about 16m38s`, s.said.String())
}

func TestBatchesDoNotSeemQuickerThanTheyAre(t *testing.T) {
	s := newStopwatch(1000)
	s.Expect(1000)
	for range 2 {
		s.clock = s.clock.Add(10 * time.Second)
		for range 100 {
			s.Done(1)
		}
	}
	left, _ := s.pace.TimeFor(800)
	require.Equal(t, 80*time.Second, left)
}

func TestQuickFitsAfterASlowStartGetNoForecast(t *testing.T) {
	s := newStopwatch(5000)
	s.series(time.Minute, 5000, time.Millisecond)
	require.Empty(t, s.said.String())
}
