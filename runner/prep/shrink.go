package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// inBatch describes one feature's observed values in one batch: their number, their mean, and their sum of squares about it.
type inBatch struct {
	count, mean, squares float64
	// varies says that they differ before any covariate's part is taken out.
	varies bool
}

// estimate finds all but the slopes, from the training rows x, their covariates y and the rows of each batch.
func (b *BatchEffects) estimate(x, y *mat.Dense, batches [][]int) {
	means, units := moments(x)
	b.Means = means
	figures := make([][]inBatch, len(batches))
	for k, rows := range batches {
		figures[k] = b.describe(x, y, rows, numeric.Reciprocals(1, units))
	}
	var adjusted []int
	for j := range units {
		mean, deviation := standardiseBatches(figures, j)
		if deviation == 0 {
			b.leave(j)
			continue
		}
		adjusted = append(adjusted, j)
		b.Means[j] += mean * units[j]
		units[j] *= deviation
	}
	p := len(units)
	b.Shifts = mat.NewDense(len(batches), p, nil)
	b.Factors = mat.NewDense(len(batches), p, slices.Repeat([]float64{1}, len(batches)*p))
	for k, features := range figures {
		prior := newBatchPrior(features, adjusted)
		for _, j := range adjusted {
			shift, variance := prior.posterior(features[j], b.MeanOnly)
			b.Shifts.Set(k, j, shift*units[j])
			b.Factors.Set(k, j, 1/math.Sqrt(variance))
		}
	}
}

// leave lets a feature pass with its very bits.
func (b *BatchEffects) leave(j int) {
	b.Unchanged = append(b.Unchanged, j)
	b.Means[j] = 0
	if b.Slopes != nil {
		b.Slopes.SetCol(j, make([]float64, b.Preserved.width()))
	}
}

// describe takes each feature of some rows about its centre, times a scale that keeps the squares in range.
// The sums are of differences from the first value, so that a large batch effect costs no accuracy.
func (b *BatchEffects) describe(x, y *mat.Dense, rows []int, scales []float64) []inBatch {
	p := len(scales)
	features := make([]inBatch, p)
	centre, firstRaw, first := make([]float64, p), make([]float64, p), make([]float64, p)
	for _, i := range rows {
		b.centre(centre, y, i)
		for j, v := range x.RawRowView(i) {
			if math.IsNaN(v) {
				continue
			}
			f, z := &features[j], (v-centre[j])*scales[j]
			if f.count == 0 {
				firstRaw[j], first[j] = v, z
			}
			z -= first[j]
			f.count++
			f.mean += z
			f.squares += z * z
			f.varies = f.varies || v != firstRaw[j]
		}
	}
	for j := range features {
		f := &features[j]
		f.mean /= max(f.count, 1)
		f.squares = max(0, f.squares-f.count*f.mean*f.mean)
		f.mean += first[j]
	}
	return features
}

// standardiseBatches puts feature j's figures in terms of its mean and the root mean square of its residuals, and returns those.
// Both are 0 for a feature that is constant in a batch of several values, or has no residuals.
func standardiseBatches(figures [][]inBatch, j int) (mean, deviation float64) {
	var count, sum, squares float64
	for _, features := range figures {
		f := features[j]
		if f.count > 1 && !f.varies {
			return 0, 0
		}
		count += f.count
		sum += f.count * f.mean
		squares += f.squares
	}
	mean, deviation = sum/count, math.Sqrt(squares/count)
	if !(deviation > explained) {
		return 0, 0
	}
	for _, features := range figures {
		features[j].mean = (features[j].mean - mean) / deviation
		features[j].squares /= deviation * deviation
	}
	return mean, deviation
}

// batchPrior has, across the features of one batch, the mean and the variance of their means (G, T) and of their variances (V, Q).
type batchPrior struct{ G, T, V, Q float64 }

func newBatchPrior(features []inBatch, adjusted []int) (prior batchPrior) {
	var means, variances []float64
	for _, j := range adjusted {
		f := features[j]
		if f.count > 0 {
			means = append(means, f.mean)
		}
		if f.count > 1 {
			variances = append(variances, f.squares/(f.count-1))
		}
	}
	prior.G, prior.T = meanAndVariance(means)
	prior.V, prior.Q = meanAndVariance(variances)
	return prior
}

// meanAndVariance gives 0 for what too few values leave undefined.
func meanAndVariance(values []float64) (mean, variance float64) {
	switch len(values) {
	case 0:
		return 0, 0
	case 1:
		return values[0], 0
	}
	return stat.MeanVariance(values, nil)
}

// posterior shrinks a feature's m values, with the mean g and the sum of squares S, to the prior (Johnson et al., 2007).
// With A = 2 + V²/Q, the shift f and the variance d solve
//
//	f = (mTg + dG) / (mT + d)
//	d = (V(A-1) + (S + m(g-f)²)/2) / (m/2 + A - 1).
//
// For means alone, d is 1 and g counts as one value, as in R's sva.
func (p batchPrior) posterior(feature inBatch, meanOnly bool) (f, d float64) {
	const tolerance, mostSteps = 1e-12, 1000
	m, g := feature.count, feature.mean
	shift := func(m, d float64) float64 { return (m*p.T*g + d*p.G) / (m*p.T + d) }
	switch {
	case meanOnly || p.V <= explained:
		return shift(min(m, 1), 1), 1
	case p.Q == 0:
		return shift(m, p.V), p.V
	}
	a := 2 + p.V*p.V/p.Q
	d = p.V
	if feature.squares > 0 {
		d = feature.squares / (m - 1)
	}
	for range mostSteps {
		f = shift(m, d)
		last := d
		d = (p.V*(a-1) + (feature.squares+m*(g-f)*(g-f))/2) / (m/2 + a - 1)
		if math.Abs(d-last) <= tolerance*last {
			break
		}
	}
	return f, d
}
