package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() {
	registerOperation(70, &RankNormal{})
	registerStage("ranks", &Ranks{})
}

// RankNormal is the operation rank_normal.
type RankNormal struct{}

// Name implements [Operation].
func (*RankNormal) Name() string { return "rank_normal" }

// Help implements [Operation].
func (*RankNormal) Help() string {
	return "replace each value by the normal quantile of (rank - 3/8) / (n + 1/4); ties take their mean rank, and new values are interpolated"
}

// Traits implements [Operation].
func (*RankNormal) Traits() Traits {
	return Traits{
		Words:    "transformed to normal scores",
		Citation: "Blom, G. (1958). Statistical Estimates and Transformed Beta-Variables. Wiley.",
		Missing:  Passes, AnyValue: true, KeepsFeatures: true, Erases: origin | Variances,
	}
}

func (*RankNormal) learn(in input) (Stage, error) {
	n, p := in.x.Dims()
	_, deviations := moments(in.x)
	r := &Ranks{Sizes: make([]uint32, p), Counts: make([][]uint32, p), Values: make(packed, 0, n*p)}
	column := make([]float64, n)
	for j, deviation := range deviations {
		values := []float64{0} // One value has the score 0.
		if deviation != 0 {
			values = slices.DeleteFunc(mat.Col(column, j, in.x), math.IsNaN)
			slices.Sort(values)
			values, r.Counts[j] = distinct(values)
		}
		r.Sizes[j] = uint32(len(values))
		r.Values = append(r.Values, values...)
	}
	if len(r.Values) < n*p/2 {
		r.Values = slices.Clone(r.Values)
	}
	return r, nil
}

// distinct compacts sorted values in place. Their counts are nil if there are no ties.
func distinct(sorted []float64) (values []float64, counts []uint32) {
	size := 1
	for i, v := range sorted[1:] {
		if v != sorted[i] {
			size++
		}
	}
	if size == len(sorted) {
		return sorted, nil
	}
	counts = make([]uint32, size)
	last := 0
	for _, v := range sorted {
		if v != sorted[last] {
			last++
			sorted[last] = v
		}
		counts[last]++
	}
	return sorted[:size], counts
}

// Ranks map each feature's training values to their normal scores: linearly
// between them, and flat beyond. The scores follow from the counts, so they are not stored.
type Ranks struct {
	// Sizes has each feature's number of distinct values.
	Sizes []uint32 `cbor:"sizes"`
	// Counts says how often each of a feature's values occurs, and is nil for a feature without ties.
	Counts [][]uint32 `cbor:"counts"`
	// Values has the first feature's in increasing order, then the second's, and so on.
	Values packed `cbor:"values"`
}

func (*Ranks) effect() effect { return effect{sameColumns: true, elementwise: true} }

func (r *Ranks) width(in int) (int, bool) {
	if len(r.Sizes) != in || len(r.Counts) != in {
		return in, false
	}
	total := 0
	for j, size := range r.Sizes {
		counts := r.Counts[j]
		if size == 0 || counts != nil && len(counts) != int(size) || slices.Contains(counts, 0) {
			return in, false
		}
		total += int(size)
	}
	return in, total == len(r.Values)
}

func (r *Ranks) storedSize() int {
	size := 8*len(r.Values) + 16*len(r.Sizes)
	for _, counts := range r.Counts {
		size += 2 * len(counts)
	}
	return size
}

// apply goes column by column, so that the values it searches stay in the cache.
func (r *Ranks) apply(in input) (matrix.Matrix, error) {
	n, p := in.x.Dims()
	out := mat.NewDense(n, p, nil)
	column := make([]float64, n)
	var scores []float64
	rest := r.Values
	for j, size := range r.Sizes {
		// Features without ties share their scores.
		if r.Counts[j] != nil || len(scores) != int(size) || r.Counts[j-1] != nil {
			scores = normalScores(scores[:0], int(size), r.Counts[j])
		}
		for i, v := range mat.Col(column, j, in.x) {
			column[i] = interpolate(rest[:size], scores, v)
		}
		out.SetCol(j, column)
		rest = rest[size:]
	}
	return out, nil
}

// normalScores appends the scores of Blom (1958), Φ⁻¹((rank - 3/8) / (n + 1/4)), for
// so many distinct values, with ties at their mean rank. Nil counts are all ones.
func normalScores(scores []float64, size int, counts []uint32) []float64 {
	n := float64(size)
	for _, count := range counts {
		n += float64(count - 1)
	}
	below := 0.0
	for i := range size {
		count := 1.0
		if counts != nil {
			count = float64(counts[i])
		}
		rank := below + (count+1)/2
		scores = append(scores, distuv.UnitNormal.Quantile((rank-0.375)/(n+0.25)))
		below += count
	}
	return scores
}
