package tree

import "math/bits"

// A tally is a sum of fixed-point gradients in the high bits with a count of
// rows in the low bits. One addition updates both, and integer sums are exact:
// subtraction leaves no residue, and equal splits tie whatever the rows' order.
type tally int64

const (
	// tallyBits leaves room for the sign and for rounding.
	tallyBits = 62
	// maxRows keeps a dozen bits for a gradient of average size. At 100,000
	// rows it has 27, more than a float32.
	maxRows = 1<<24 - 1
	// Nodes with fewer than sparseRows rows note which bins they touch.
	sparseRows = 192
)

// histogram holds one node's tallies for one feature.
type histogram struct {
	bins [maxBins]tally
	// used has a bit for every bin that may hold rows. Most nodes are small,
	// and skipping their empty bins saves most of the search.
	used [maxBins / 64]uint64
}

// fill overwrites each feature's histogram with the rows' tallies.
func fill(histograms []histogram, data *binned, features, rows []int32, tallies []tally) {
	clear(histograms)
	tallies = tallies[:len(rows)]
	if len(rows) < sparseRows {
		for f, j := range features {
			histograms[f].addSparse(data.columns[j], rows, tallies)
		}
		return
	}
	f := 0
	for ; f+2 <= len(features); f += 2 {
		addPair(&histograms[f], &histograms[f+1], data.columns[features[f]], data.columns[features[f+1]], rows, tallies)
	}
	if f < len(features) {
		histograms[f].addSparse(data.columns[features[f]], rows, tallies)
	}
	for f, j := range features[:f] {
		histograms[f].useFirst(len(data.cuts[j]) + 1)
	}
}

// addPair shares the loads of rows and tallies between two features. Inlined,
// its loop would spill registers.
//
//go:noinline
func addPair(a, b *histogram, columnA, columnB []uint8, rows []int32, tallies []tally) {
	tallies, columnB = tallies[:len(rows)], columnB[:len(columnA)]
	for i, row := range rows {
		t := tallies[i]
		a.bins[columnA[row]] += t
		b.bins[columnB[row]] += t
	}
}

//go:noinline
func (h *histogram) addSparse(column []uint8, rows []int32, tallies []tally) {
	tallies = tallies[:len(rows)]
	for i, row := range rows {
		bin := column[row]
		h.bins[bin] += tallies[i]
		h.used[bin/64] |= 1 << (bin % 64)
	}
}

func (h *histogram) useFirst(bins int) {
	for w := range h.used {
		h.used[w] = 1<<max(0, bins-64*w) - 1
	}
}

// subtract turns a parent's histogram into that of its other child.
func (h *histogram) subtract(child *histogram) {
	for w, word := range &child.used {
		bins, childBins := (*[64]tally)(h.bins[64*w:]), (*[64]tally)(child.bins[64*w:])
		var emptied uint64
		for ; word != 0; word &= word - 1 {
			b := bits.TrailingZeros64(word) % 64
			bins[b] -= childBins[b]
			emptied |= word & -word & -uint64(indicator(bins[b] == 0))
		}
		h.used[w] &^= emptied
	}
}

// scorer rates the cuts of a node.
type scorer struct {
	countBits uint
	minChild  int
	// reciprocals holds 1/(count + lambda) for each count.
	reciprocals []float64
}

func (s *scorer) count(t tally) int   { return int(t & (1<<s.countBits - 1)) }
func (s *scorer) sum(t tally) float64 { return float64(t >> s.countBits) }

// score is g²/(N + lambda).
func (s *scorer) score(t tally) float64 {
	return s.sum(t) * s.sum(t) * s.reciprocals[s.count(t)]
}

// bestCut returns the lowest cut at which the children's summed score is
// highest, with that score, or a cut of -1 if none beats the given score.
func (s *scorer) bestCut(h *histogram, total tally, best float64) (int, float64) {
	shift := s.countBits % 64
	mask := tally(1)<<shift - 1
	rows, minChild := int(total&mask), s.minChild
	reciprocals, sum := s.reciprocals, s.sum(total)
	cut := -1
	var left tally
	for w, word := range &h.used {
		bins := (*[64]tally)(h.bins[64*w:])
		for ; word != 0; word &= word - 1 {
			b := bits.TrailingZeros64(word) % 64
			left += bins[b]
			nLeft := int(left & mask)
			if nLeft < minChild {
				continue
			}
			nRight := rows - nLeft
			if nRight < minChild {
				return cut, best
			}
			gLeft := float64(left >> shift)
			gRight := sum - gLeft
			// The conversions forbid fused operations, so mirrored splits tie.
			score := float64(gLeft*gLeft*reciprocals[nLeft]) + float64(gRight*gRight*reciprocals[nRight])
			if score > best {
				cut, best = 64*w+b, score
			}
		}
	}
	return cut, best
}
