package tree

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	leafWiseLeaves = 31
	// roundingMargin keeps the rounding of a zero gain from counting as positive.
	roundingMargin = 1 + 1e-15
)

// grower grows one tree after another in the same buffers.
type grower struct {
	scorer
	leafWise bool
	maxDepth int
	rate     float64

	// The tree in hand.
	data     *binned
	features []int32
	tallies  []tally // by row
	unit     float64 // the gradient that a fixed-point 1 stands for
	nodes    []node
	open     []leaf
	// output receives the tree's value for every row.
	output []float64

	gathered []tally
	spill    []int32
	spare    [][]histogram
	// width is the most features that any tree samples.
	width int
}

// leaf is a node that has not been split.
type leaf struct {
	node, depth     int
	sampled, others []int32
	total           tally
	histograms      []histogram
	// The best split: feature indexes the sampled features.
	feature, cut int
	gain         float64
}

func newGrower(params sdk.Params, rows, width int) *grower {
	g := &grower{
		scorer: scorer{
			countBits:   uint(bits.Len(uint(rows))),
			minChild:    int(min(max(1, math.Ceil(params.Float(minChildWeight))), float64(rows))),
			reciprocals: make([]float64, rows+1),
		},
		leafWise: params.Text(backend) == lightgbm,
		maxDepth: params.Int(maxDepth),
		rate:     params.Float(learningRate),
		tallies:  make([]tally, rows),
		gathered: make([]tally, rows),
		spill:    make([]int32, rows),
		width:    width,
	}
	lambda := indicator(!g.leafWise)
	for count := 1; count <= rows; count++ {
		g.reciprocals[count] = 1 / float64(count+lambda)
	}
	return g
}

// setGradient converts each row's gradient to fixed point, and reports whether
// they are finite. The unit follows their size, so tiny gradients lose nothing.
func (g *grower) setGradient(gradient []float64) bool {
	var size float64
	for _, v := range gradient {
		size += math.Abs(v)
	}
	if !finite(size) {
		return false
	}
	_, exponent := math.Frexp(size)
	const lowestExponent = -1022 // of a normal float64
	g.unit = math.Ldexp(1, max(exponent-tallyBits+int(g.countBits), lowestExponent))
	scale, shift := 1/g.unit, g.countBits%64
	for row, v := range gradient {
		g.tallies[row] = tally(math.RoundToEven(v*scale))<<shift + 1
	}
	return true
}

// grow fits a tree to the gradient of the sampled rows, sets the output of
// those and the others, and adds its gains to the features' totals. It
// reorders both lists of rows.
func (g *grower) grow(data *binned, features, sampled, others []int32, gains []float64) tree {
	g.data, g.features = data, features
	g.nodes = append(g.nodes[:0], node{})
	root := leaf{sampled: sampled, others: others}
	for _, row := range sampled {
		root.total += g.tallies[row]
	}
	if g.maySplit(&root) {
		root.histograms = g.measure(sampled)
	}
	g.consider(root)
	for leaves := 1; len(g.open) > 0; leaves++ {
		next := g.takeNext()
		if g.leafWise && leaves >= leafWiseLeaves {
			g.settle(next)
			continue
		}
		gains[features[next.feature]] += next.gain * g.unit * g.unit
		g.split(next)
	}
	return slices.Clone(g.nodes)
}

// takeNext removes the leaf to split next. Depth-wise growth splits them all,
// so it may go depth first, which keeps few histograms alive.
func (g *grower) takeNext() leaf {
	at := len(g.open) - 1
	if g.leafWise {
		for i := at - 1; i >= 0; i-- {
			if g.open[i].gain >= g.open[at].gain {
				at = i
			}
		}
	}
	next := g.open[at]
	g.open = slices.Delete(g.open, at, at+1)
	return next
}

func (g *grower) maySplit(l *leaf) bool {
	return l.depth < g.maxDepth && len(l.sampled) >= 2*g.minChild
}

// consider queues a leaf with its best split, or settles it if none gains.
func (g *grower) consider(l leaf) {
	if g.maySplit(&l) {
		unsplit := g.score(l.total)
		best := unsplit * roundingMargin
		for f := range l.histograms {
			if cut, score := g.bestCut(&l.histograms[f], l.total, best); cut >= 0 {
				l.feature, l.cut, l.gain, best = f, cut, score-unsplit, score
			}
		}
	}
	if l.gain > 0 {
		g.open = append(g.open, l)
	} else {
		g.settle(l)
	}
}

func (g *grower) split(parent leaf) {
	feature, first := g.features[parent.feature], len(g.nodes)
	g.nodes[parent.node] = node{Feature: feature, Left: int32(first), Value: g.data.cuts[feature][parent.cut]}
	g.nodes = append(g.nodes, node{}, node{})

	left, right := leaf{node: first, depth: parent.depth + 1}, leaf{node: first + 1, depth: parent.depth + 1}
	column := g.data.columns[feature]
	left.sampled, right.sampled = g.partition(parent.sampled, column, uint8(parent.cut))
	left.others, right.others = g.partition(parent.others, column, uint8(parent.cut))
	for _, t := range parent.histograms[parent.feature].bins[:parent.cut+1] {
		left.total += t
	}
	right.total = parent.total - left.total

	small, large := left, right
	if len(small.sampled) > len(large.sampled) {
		small, large = large, small
	}
	large.histograms = parent.histograms
	if g.maySplit(&large) {
		small.histograms = g.measure(small.sampled)
		for f := range large.histograms {
			large.histograms[f].subtract(&small.histograms[f])
		}
	}
	g.consider(large)
	g.consider(small)
}

// partition keeps each side in order, so that columns are read forwards.
func (g *grower) partition(rows []int32, column []uint8, cut uint8) (left, right []int32) {
	spill, kept := g.spill, 0
	for i, row := range rows {
		rows[kept], spill[i-kept] = row, row
		kept += indicator(column[row] <= cut)
	}
	copy(rows[kept:], spill)
	return rows[:kept], rows[kept:]
}

// measure returns the rows' histograms, which settle takes back.
func (g *grower) measure(rows []int32) []histogram {
	if len(g.spare) == 0 {
		g.spare = append(g.spare, make([]histogram, g.width))
	}
	last := len(g.spare) - 1
	histograms := g.spare[last][:len(g.features)]
	g.spare = g.spare[:last]
	for i, row := range rows {
		g.gathered[i] = g.tallies[row]
	}
	// Only a large node repays waking another core.
	const perPiece = 1 << 17
	if size := 2 * max(1, perPiece/2/len(rows)); size < len(histograms) {
		numeric.SpreadRange(len(histograms), size, func(from, to int) {
			fill(histograms[from:to], g.data, g.features[from:to], rows, g.gathered)
		})
	} else {
		fill(histograms, g.data, g.features, rows, g.gathered)
	}
	return histograms
}

// settle gives a leaf its value for good.
func (g *grower) settle(l leaf) {
	if l.histograms != nil {
		g.spare = append(g.spare, l.histograms)
	}
	value := -g.rate * g.sum(l.total) * g.unit * g.reciprocals[len(l.sampled)]
	g.nodes[l.node] = node{Value: value}
	for _, row := range l.sampled {
		g.output[row] = value
	}
	for _, row := range l.others {
		g.output[row] = value
	}
}
