package console

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	// barDelay keeps quick steps from flickering.
	barDelay = 500 * time.Millisecond
	// lineInterval spaces the progress lines that stand in for a bar.
	lineInterval = 10 * time.Second
	barWidth     = 30
)

// Bar follows one step's fits. It is safe for concurrent use.
type Bar struct {
	console *Console
	step    string
	started time.Time

	// begun counts the fits of the series so far, and announced those of all, if they are known.
	begun, announced, computed, reused atomic.Int64
	pace                               Pace

	// The console's lock guards these.
	timer *time.Timer
	drawn *mpb.Bar
}

// Start begins to follow a step. Nothing shows until the step has proved slow.
func (c *Console) Start(step string) *Bar {
	b := &Bar{console: c, step: step, started: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[b] = struct{}{}
	if c.drawsBars {
		b.timer = time.AfterFunc(barDelay, b.show)
	} else {
		b.timer = time.AfterFunc(lineInterval, b.logLine)
	}
	return b
}

// Announce gives the number of fits in all series.
func (b *Bar) Announce(fits int) { b.announced.Store(int64(fits)) }

// Expect begins a series of fits.
func (b *Bar) Expect(fits int) {
	b.begun.Add(int64(fits))
	b.pace.Restart()
}

// Done counts fits that were computed.
func (b *Bar) Done(fits int) {
	b.computed.Add(int64(fits))
	b.pace.Add(fits, time.Now())
}

// Reused counts fits that came from the cache, and so say nothing about the rate.
func (b *Bar) Reused(fits int) { b.reused.Add(int64(fits)) }

// Finish removes the bar. It may be called more than once.
func (b *Bar) Finish() {
	b.console.mu.Lock()
	defer b.console.mu.Unlock()
	b.console.remove(b)
}

func (b *Bar) counts() (finished, total int64) {
	finished = b.computed.Load() + b.reused.Load()
	return finished, max(finished, b.begun.Load(), b.announced.Load())
}

// status is the count and, once there is a rate, the time left.
func (b *Bar) status() string {
	finished, total := b.counts()
	if total == 0 {
		return "running for " + time.Since(b.started).Round(time.Second).String()
	}
	text := fmt.Sprintf("%d/%d fits", finished, total)
	// The rate says nothing of later series, whose fits are of another kind.
	begun := b.begun.Load()
	left, known := b.pace.TimeFor(int(begun - finished))
	if known && finished < begun {
		text += fmt.Sprintf(", %s left", max(time.Second, left.Round(time.Second)))
		if begun < total {
			text += " in this part"
		}
	}
	return text
}

func (b *Bar) logLine() {
	c := b.console
	c.mu.Lock()
	_, running := c.running[b]
	if running {
		b.timer.Reset(lineInterval)
	}
	c.mu.Unlock()
	if running {
		c.Log.Info().Str(stepField, b.step).Msg(b.status())
	}
}

func (b *Bar) show() {
	c := b.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, running := c.running[b]; !running {
		return
	}
	if c.screen == nil {
		c.screen = mpb.New(mpb.WithOutput(c.stderr), mpb.ForceTTY(), mpb.WithAutoRefresh())
	}
	// mpb is given no total: it would end the bar on reaching one, and ours can still grow.
	style := mpb.BarStyle().Build()
	fill := mpb.BarFillerFunc(func(w io.Writer, state decor.Statistics) error {
		state.Current, state.Total = b.counts()
		return style.Fill(w, state)
	})
	drawn, err := c.screen.Add(0, fill,
		mpb.BarWidth(barWidth),
		mpb.PrependDecorators(decor.Name(printable(b.step), decor.WCSyncWidthR)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return b.status() })),
	)
	if err == nil { // Otherwise the terminal has gone, which must not stop the run.
		b.drawn = drawn
		c.shown++
	}
}

// remove needs the console's lock.
func (c *Console) remove(b *Bar) {
	delete(c.running, b)
	b.timer.Stop()
	if b.drawn == nil {
		return
	}
	b.drawn.Abort(true)
	b.drawn = nil
	if c.shown--; c.shown == 0 {
		c.screen.Wait()
		c.screen = nil
	}
}
