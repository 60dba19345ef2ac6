package linear

import (
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// crossesPerPartner is how many cross-products a view remembers for each
// earlier view: enough for a few workers that are each on their own row order.
const crossesPerPartner = 4

// prepared is a view's basis, with its latest cross-products. Those do not
// depend on c, so the candidates of a search share them.
type prepared struct {
	basis *numeric.Basis
	// id lets another view name this one without keeping it alive.
	id uint64

	mu      sync.Mutex
	crosses []*cross // most recently used first
}

// cross is the cross-product of a partner's basis with a view's own.
type cross struct {
	partner             uint64
	partnerOrder, order []int

	once    sync.Once
	product *mat.Dense
}

var lastID atomic.Uint64

func newPrepared(basis *numeric.Basis) *prepared {
	return &prepared{basis: basis, id: lastID.Add(1)}
}

// describe returns the views' bases, and the solvers' input with remembered cross-products.
func describe(views []sdk.PreparedView) ([]*numeric.Basis, numeric.Multiview) {
	states := make([]*prepared, len(views))
	bases := make([]*numeric.Basis, len(views))
	orders := make([][]int, len(views))
	for i, view := range views {
		states[i] = view.State.(*prepared)
		bases[i], orders[i] = states[i].basis, view.Order
	}
	multiview := numeric.NewMultiview(bases, orders)
	compute := multiview.Cross
	multiview.Cross = func(i, j int) *mat.Dense {
		// The later view holds the product: tests shuffle the later views, so
		// a short-lived one takes its products with it.
		entry := states[j].crossWith(states[i].id, orders[i], orders[j], crossesPerPartner*j)
		entry.once.Do(func() { entry.product = compute(i, j) })
		return entry.product
	}
	return bases, multiview
}

// crossWith finds or adds an entry, and forgets all but the latest few.
func (p *prepared) crossWith(partner uint64, partnerOrder, order []int, keep int) *cross {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.crosses, func(c *cross) bool {
		return c.partner == partner && slices.Equal(c.partnerOrder, partnerOrder) && slices.Equal(c.order, order)
	})
	var entry *cross
	if at >= 0 {
		entry = p.crosses[at]
		p.crosses = slices.Delete(p.crosses, at, at+1)
	} else {
		// The orders belong to the request, whose buffers may be reused.
		entry = &cross{partner: partner, partnerOrder: slices.Clone(partnerOrder), order: slices.Clone(order)}
		p.crosses = slices.Delete(p.crosses, min(keep-1, len(p.crosses)), len(p.crosses))
	}
	p.crosses = slices.Insert(p.crosses, 0, entry)
	return entry
}
