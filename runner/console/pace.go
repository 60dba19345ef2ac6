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
	// fits are those that ended after the first.
	fits int
}

// Restart forgets the fits so far, so that the pause before the next does not count.
func (p *Pace) Restart() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.first = time.Time{}
	p.last = time.Time{}
	p.fits = 0
}

// Add counts fits that have just ended.
func (p *Pace) Add(fits int, now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.last = now
	if p.first.IsZero() {
		p.first = now
		return
	}
	p.fits += fits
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
