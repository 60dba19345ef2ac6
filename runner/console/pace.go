package console

import (
	"sync"
	"time"
)

// Pace is the rate of a run of fits. Its clock starts when the first ones end, since the
// time before that went on set-up that no later fit needs. It is safe for concurrent use.
type Pace struct {
	mutex       sync.Mutex
	first, last time.Time
	// fits are those that ended after the first and up to the last, and pending those since.
	fits, pending int
}

// Restart forgets the fits so far, so that the pause before the next does not count.
func (p *Pace) Restart() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.first = time.Time{}
	p.last = time.Time{}
	p.fits, p.pending = 0, 0
}

// Add counts fits that have just ended. A batch's all end at once, so the rate is taken from the start of one such burst to that of another.
func (p *Pace) Add(fits int, now time.Time) {
	const burst = 250 * time.Millisecond
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.first.IsZero() {
		p.first, p.last = now, now
		return
	}
	p.pending += fits
	if now.Sub(p.last) >= burst {
		p.fits += p.pending
		p.last, p.pending = now, 0
	}
}

// TimeFor returns the time that further fits should take, once enough have been seen to tell.
func (p *Pace) TimeFor(fits int) (_ time.Duration, known bool) {
	const sample, longest = time.Second, 1 << 62
	p.mutex.Lock()
	defer p.mutex.Unlock()
	elapsed := p.last.Sub(p.first)
	if elapsed < sample || p.fits == 0 {
		return 0, false
	}
	return time.Duration(min(longest, float64(elapsed)*float64(fits)/float64(p.fits))), true
}
