package steps

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// featureTest compares the features' loadings with those of permuted refits.
// Its matrices stack all views' features.
type featureTest struct {
	// units are the views' features, centred and of length 1.
	units []*mat.Dense
	// loadings and cross are observed. A cross-loading is a feature's
	// correlation with the mean of the other views' standardised scores.
	loadings, cross *mat.Dense
	// reached counts, for each loading, the permutations that reached it.
	reached []int
}

// featureNull is what one permutation says about the features. It is a bit per
// loading, so the cache stays small and counts can be added in any order.
type featureNull struct {
	Reached []byte
	// LargestCross is the largest absolute cross-loading of any feature and dimension.
	LargestCross float64
	// Aligned holds the null loadings themselves, if they are to be saved.
	Aligned []float64
}

func newFeatureTest(features, scores []*mat.Dense) *featureTest {
	t := &featureTest{units: mapped(features, numeric.UnitColumns)}
	t.loadings, t.cross = t.correlate(scores, make([][]int, len(scores)))
	t.reached = make([]int, len(t.loadings.RawMatrix().Data))
	return t
}

// correlate returns loadings and cross-loadings. Scores follow each view's own
// rows, and orders say how the fit paired them.
func (t *featureTest) correlate(scores []*mat.Dense, orders [][]int) (loadings, cross *mat.Dense) {
	n, k := scores[0].Dims()
	own, paired := mapped(scores, numeric.UnitColumns), make([]*mat.Dense, len(scores))
	for i := range own {
		paired[i] = numeric.Rows(own[i], orders[i])
	}
	var loadingRows, crossRows []float64
	for i, features := range t.units {
		others := mat.NewDense(n, k, nil)
		for j := range paired {
			if j != i {
				floats.Add(others.RawMatrix().Data, paired[j].RawMatrix().Data)
			}
		}
		if len(paired) > 2 {
			others = numeric.UnitColumns(others)
		}
		// Both go side by side into one product, which reads the features once.
		both := mat.NewDense(n, 2*k, nil)
		for sample := range n {
			row := sample
			if orders[i] != nil {
				row = orders[i][sample]
			}
			copy(both.RawRowView(row), own[i].RawRowView(row))
			copy(both.RawRowView(row)[k:], others.RawRowView(sample))
		}
		for row := range slices.Chunk(numeric.Mul(features.T(), both).RawMatrix().Data, 2*k) {
			loadingRows, crossRows = append(loadingRows, row[:k]...), append(crossRows, row[k:]...)
		}
	}
	return mat.NewDense(len(loadingRows)/k, k, loadingRows), mat.NewDense(len(crossRows)/k, k, crossRows)
}

// null judges one permuted refit.
func (t *featureTest) null(scores []*mat.Dense, orders [][]int, keep bool) (featureNull, error) {
	loadings, cross := t.correlate(scores, orders)
	rotation, err := resample.Procrustes(t.loadings, loadings)
	if err != nil {
		return featureNull{}, err
	}
	aligned := numeric.Mul(loadings, rotation).RawMatrix().Data
	null := featureNull{
		Reached:      make([]byte, (len(aligned)+7)/8),
		LargestCross: floats.Norm(cross.RawMatrix().Data, math.Inf(1)),
	}
	for i, observed := range t.loadings.RawMatrix().Data {
		if resample.Reaches(math.Abs(aligned[i]), math.Abs(observed)) {
			null.Reached[i/8] |= 1 << (i % 8)
		}
	}
	if keep {
		null.Aligned = aligned
	}
	return null, nil
}

// count adds a permutation. A failed one, which has no bits, reaches every loading.
func (t *featureTest) count(null featureNull) {
	for i := range t.reached {
		if null.Reached == nil || null.Reached[i/8]&(1<<(i%8)) != 0 {
			t.reached[i]++
		}
	}
}

// pValues returns the loadings' unadjusted p-values, and the family-wise ones
// of Westfall and Young (1993), given each permutation's largest cross-loading.
func (t *featureTest) pValues(largest []float64) (unadjusted, familyWise *mat.Dense) {
	p, k := t.loadings.Dims()
	unadjusted, familyWise = mat.NewDense(p, k, nil), mat.NewDense(p, k, nil)
	slices.Sort(largest)
	for i, cross := range t.cross.RawMatrix().Data {
		unadjusted.RawMatrix().Data[i] = resample.PValue(t.reached[i], len(largest))
		familyWise.RawMatrix().Data[i] = resample.PValueAmongSorted(largest, math.Abs(cross))
	}
	return unadjusted, familyWise
}
