package sdk

import (
	"slices"
	"sync"
	"weak"

	"gonum.org/v1/gonum/mat"
)

// Crosses is a part of a prepared state. It remembers that view's last
// cross-product with each earlier view, for the candidates of a search to share.
// Its zero value is ready, and it is safe for concurrent use.
type Crosses struct {
	mu     sync.Mutex
	latest map[int]remembered
}

type remembered struct {
	// partner is weak, since a shuffled view's state may be short-lived.
	partner             weak.Pointer[Crosses]
	partnerOrder, order []int
	cross               *mat.Dense
}

// With returns what compute gives for the fit's views i < j, of which c belongs
// to j and partner to i. It must depend only on their states and orders.
func (c *Crosses) With(partner *Crosses, views []PreparedView, i, j int, compute func() (*mat.Dense, error)) (*mat.Dense, error) {
	identity := weak.Make(partner)
	c.mu.Lock()
	last := c.latest[i]
	c.mu.Unlock()
	if last.partner == identity && slices.Equal(last.partnerOrder, views[i].Order) && slices.Equal(last.order, views[j].Order) {
		return last.cross, nil
	}
	cross, err := compute()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil {
		c.latest = map[int]remembered{}
	}
	// The orders belong to the request, whose buffers may be reused.
	c.latest[i] = remembered{identity, slices.Clone(views[i].Order), slices.Clone(views[j].Order), cross}
	return cross, nil
}
