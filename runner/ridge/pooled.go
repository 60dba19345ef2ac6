package ridge

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// sideBySide is the number of permutations in one product of two frames. A few repay the reading of the wider.
const sideBySide = 4

// Flush solves the folds that waited. Two frames are multiplied once in each stratum, and a fold adds up the strata of its training rows.
func (s *Solver) Flush(ctx context.Context) {
	pools := map[framePair]*pool{}
	for first := 0; first < len(s.shuffles) && s.pooled != nil && ctx.Err() == nil; first += sideBySide {
		end := min(first+sideBySide, len(s.shuffles))
		for _, f := range s.pooled {
			var own []*pool
			for i, l := range pairsOf(len(f.Views)) {
				pair := f.framePair(i, l)
				if pools[pair] == nil {
					pools[pair] = &pool{framePair: pair, strata: s.strata}
				}
				pools[pair].multiply(s.shuffles, first, end)
				pools[pair].turnTo(f)
				own = append(own, pools[pair])
			}
			s.solve(ctx, f, first, s.ordersIn(f, first, end), func(b int) []*mat.Dense {
				return lists.Map(own, func(p *pool) *mat.Dense { return p.crossOf(f, b) })
			})
		}
	}
	s.pooled = nil
}

// framePair is two views with their frames. The narrower is the one whose rows are copied.
type framePair struct {
	wide, narrow           int
	wideFrame, narrowFrame *Frame
}

func (f Fold) framePair(i, l int) framePair {
	if f.Views[i].frame.width() < f.Views[l].frame.width() {
		i, l = l, i
	}
	return framePair{i, l, f.Views[i].frame, f.Views[l].frame}
}

// pool is two frames' products under a few permutations, side by side.
type pool struct {
	framePair
	strata [][]int
	// products has one for each stratum, under the permutations before end.
	products [][2]*mat.Dense
	end      int
	// half has a fold's sum of them, along the wide view's directions. The rest is memory that is used again.
	half, shuffled, sum, cross mat.Dense
}

// multiply moves on to the permutations from first up to end, unless it has those.
func (p *pool) multiply(shuffles [][]resample.Shuffle, first, end int) {
	if p.end == end {
		return
	}
	p.products, p.end = nil, end
	beside := lists.Map(shuffles[first:end], func(shuffles []resample.Shuffle) []int {
		own, _ := shuffles[p.wide].Order()
		other, _ := shuffles[p.narrow].Order()
		return partners(own, other, p.wideFrame.x.RawMatrix().Rows)
	})
	width := p.narrowFrame.width()
	for _, rows := range p.strata {
		p.shuffled.Reset()
		p.shuffled.ReuseAs(len(rows), len(beside)*width)
		for at, row := range rows {
			for b, partner := range beside {
				p.narrowFrame.copyRow(p.shuffled.RawRowView(at)[b*width:], partner[row])
			}
		}
		p.products = append(p.products, p.wideFrame.cross(rows, &p.shuffled))
	}
}

// turnTo adds up the strata of a fold's training rows. A total less the others would let an extreme test row cost the sum its digits.
func (p *pool) turnTo(f Fold) {
	p.sum.Reset()
	p.sum.ReuseAs(p.wideFrame.width(), p.products[0][0].RawMatrix().Cols)
	var own [][2]*mat.Dense
	for stratum, rows := range p.strata {
		if _, trains := slices.BinarySearch(f.Train, rows[0]); trains {
			own = append(own, p.products[stratum])
		}
	}
	// A piece of the sum stays in the fastest cache while all strata are added to it.
	const piece = 1024
	sum := p.sum.RawMatrix().Data
	for part, first := range own[0] {
		size := len(first.RawMatrix().Data)
		for from := 0; from < size; from += piece {
			to := min(size, from+piece)
			for _, product := range own {
				numeric.Axpy(sum[from:to], 1, product[part].RawMatrix().Data[from:to])
			}
		}
		sum = sum[size:]
	}
	mulInto(&p.half, f.Views[p.wide].weights.T(), &p.sum)
}

// crossOf is the fold's under one of the permutations. It lasts until the next call.
func (p *pool) crossOf(f Fold, b int) *mat.Dense {
	width, narrow := p.narrowFrame.width(), f.Views[p.narrow].weights
	own := p.half.Slice(0, f.Views[p.wide].Rank(), b*width, (b+1)*width)
	if p.wide < p.narrow {
		return mulInto(&p.cross, own, narrow)
	}
	return mulInto(&p.cross, narrow.T(), own.T())
}
