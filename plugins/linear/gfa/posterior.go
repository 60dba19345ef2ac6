package gfa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The shapes and rates of the gamma priors of the noise precisions and of the relevances.
const (
	noisePrior     = 1e-3
	relevancePrior = 1e-14
)

// posterior is a fit under way.
type posterior struct {
	*data
	k int
	// z and v are the factors' means and variances, by row.
	z, v    *mat.Dense
	moments *moments
	parts   []*viewPosterior
	// These are by the columns of x. cross is X'Z, and scaled has t_j s_j w_j, so that X times it is Σ_j t_j x_rj w_j in the data's units.
	cross, scaled *mat.Dense
	// target has that product.
	target *mat.Dense
}

// viewPosterior is one view's part. Its matrices have a row for each feature that varies.
type viewPosterior struct {
	*viewData
	// w and u are the weights' means and variances, t the noise precisions and a the relevances.
	w, u          *mat.Dense
	t, a          []float64
	cross, scaled *mat.Dense
	// moments are those of the weights, times t, and all lists the features.
	moments *moments
	all     []int
	// products has Σ_r E[z_r z_r'] over each feature's observed rows. Features without gaps share the one called complete.
	products [][]float64
	complete []float64
}

// start takes the factors from the leading singular vectors of the joined views.
func start(d *data, k int) (*posterior, error) {
	n, width := d.x.Dims()
	_, z, _, err := numeric.TopSVD(d.x, k)
	if err != nil {
		return nil, err
	}
	z = mat.DenseCopyOf(z)
	z.Scale(math.Sqrt(float64(n)), z)
	q := &posterior{
		data: d, k: k, z: z, v: mat.NewDense(n, k, nil), moments: newMoments(n, k),
		cross: mat.NewDense(width, k, nil), scaled: mat.NewDense(width, k, nil), target: mat.NewDense(n, k, nil),
	}
	first := 0
	for _, view := range d.views {
		p := len(view.kept)
		own := func(x *mat.Dense) *mat.Dense { return x.Slice(first, first+p, 0, k).(*mat.Dense) }
		part := &viewPosterior{
			viewData: view, w: mat.NewDense(p, k, nil), u: mat.NewDense(p, k, nil), cross: own(q.cross), scaled: own(q.scaled),
			moments: newMoments(p, k), a: slices.Repeat([]float64{float64(p) / numeric.Dot(view.scales, view.scales)}, k),
		}
		part.complete = make([]float64, k*k)
		for j, scale := range view.scales {
			part.all = append(part.all, j)
			part.t = append(part.t, 1/(scale*scale))
			part.products = append(part.products, part.complete)
			if view.gapsOfFeature[j] != nil {
				part.products[j] = make([]float64, k*k)
			}
		}
		q.parts = append(q.parts, part)
		first += p
	}
	q.crossFactors()
	q.summariseFactors()
	return q, nil
}

// sweep updates every part of the posterior once, and returns the evidence bound, which never falls:
//
//	Σ (q ln q - ln Γ(q) + ln Γ(A) - A ln B) + Σ (1 + ln u)/2 + Σ (1 + ln v - E[z²])/2 - N ln(2π)/2
//
// The first sum is over all t and a, each of which is a ratio A/B with the prior q.
func (q *posterior) sweep() float64 {
	for _, part := range q.parts {
		part.updateWeights()
	}
	q.updateFactors()
	sizes := q.normaliseFactors()
	q.crossFactors()
	q.summariseFactors()
	// Once normalised, 1 - E[z²] adds up to 0.
	bound := (sumOfLogs(q.v.RawMatrix().Data) - float64(q.observed)*math.Log(2*math.Pi)) / 2
	for _, part := range q.parts {
		part.rescale(sizes)
		bound += part.updateNoise() + part.updateRelevances()
		bound += (float64(len(part.t)*q.k) + sumOfLogs(part.u.RawMatrix().Data)) / 2
	}
	return bound
}

// crossFactors takes the product of the data and the factors, in the data's units.
func (q *posterior) crossFactors() {
	q.cross.Mul(q.x.T(), q.z)
	for _, part := range q.parts {
		numeric.ScaleRows(part.cross, part.scales)
	}
}

// summariseFactors works out each feature's products.
func (q *posterior) summariseFactors() {
	for r := range q.z.RawMatrix().Rows {
		q.moments.set(r, 1, q.z.RawRowView(r), q.v.RawRowView(r))
	}
	for _, part := range q.parts {
		q.moments.addUp(part.present)
		for j, gaps := range part.gapsOfFeature {
			if gaps != nil {
				copy(part.products[j], q.moments.without(gaps))
			}
		}
		copy(part.complete, q.moments.sum)
	}
}

// updateWeights takes u_jd = 1/(a_d + t_j Σ_r E[z_rd²]) and w_jd = u_jd t_j Σ_r z_rd (x_rj - Σ_{e≠d} z_re w_je).
func (p *viewPosterior) updateWeights() {
	for j, t := range p.t {
		w, u := p.w.RawRowView(j), p.u.RawRowView(j)
		relax(w, u, p.a, t, p.products[j], p.cross.RawRowView(j))
		p.moments.set(j, t, w, u)
		floats.ScaleTo(p.scaled.RawRowView(j), t*p.scales[j], w)
	}
	p.moments.addUp(p.all)
}

// updateFactors takes v_rd = 1/(1 + Σ_j t_j E[w_jd²]) and z_rd = v_rd Σ_j t_j w_jd (x_rj - Σ_{e≠d} z_re w_je).
func (q *posterior) updateFactors() {
	q.target.Mul(q.x, q.scaled)
	prior, products := slices.Repeat([]float64{1}, q.k), make([]float64, q.k*q.k)
	// next has the place, in each view's list, of the next row that has it.
	next := make([]int, len(q.parts))
	for r := range q.z.RawMatrix().Rows {
		clear(products)
		for i, part := range q.parts {
			if next[i] < len(part.present) && part.present[next[i]] == r {
				floats.Add(products, part.moments.without(part.gapsOfRow[r]))
				next[i]++
			}
		}
		relax(q.z.RawRowView(r), q.v.RawRowView(r), prior, 1, products, q.target.RawRowView(r))
	}
}

// normaliseFactors gives each a mean E[z²] of 1, and returns what it was. With the opposite change to the weights, the likelihood
// stays and the bound rises. Coordinate ascent alone would take hundreds of sweeps to share the scale out between the two.
func (q *posterior) normaliseFactors() (sizes []float64) {
	// A dying factor shrinks geometrically, and would end in subnormal numbers, which are slow.
	const dead = 1e-100
	n, _ := q.z.Dims()
	z, v := q.z.RawMatrix().Data, q.v.RawMatrix().Data
	sizes = make([]float64, q.k)
	for d := range sizes {
		var squares, variances float64
		for at := d; at < len(z); at += q.k {
			squares += z[at] * z[at]
			variances += v[at]
		}
		sizes[d] = (squares + variances) / float64(n)
		factor := 1 / math.Sqrt(sizes[d])
		if squares < dead {
			factor = 0
		}
		for at := d; at < len(z); at += q.k {
			z[at] *= factor
			v[at] /= sizes[d]
		}
	}
	return sizes
}

// rescale makes up for [posterior.normaliseFactors].
func (p *viewPosterior) rescale(sizes []float64) {
	roots := make([]float64, len(sizes))
	for d, size := range sizes {
		roots[d] = math.Sqrt(size)
	}
	numeric.ScaleColumns(p.w, roots)
	numeric.ScaleColumns(p.u, sizes)
}

// updateNoise takes t_j = (h + n_j/2) / (h + Σ_r E[(x_rj - z_r'w_j)²]/2), and returns those precisions' part of the bound.
func (p *viewPosterior) updateNoise() (bound float64) {
	k := len(p.a)
	var last, constant float64
	for j, products := range p.products {
		w, u, cross := p.w.RawRowView(j), p.u.RawRowView(j), p.cross.RawRowView(j)
		squares := p.counts[j] * p.scales[j] * p.scales[j]
		for d, weight := range w {
			row := products[d*k:][:k]
			fitted := 0.0
			for e, other := range w {
				fitted += row[e] * other
			}
			squares += weight*(fitted-2*cross[d]) + u[d]*row[d]
		}
		shape, rate := noisePrior+p.counts[j]/2, noisePrior+max(squares, 0)/2
		if shape != last {
			last, constant = shape, gammaConstant(noisePrior, shape)
		}
		p.t[j] = shape / rate
		bound += constant - shape*math.Log(rate)
	}
	return bound
}

// updateRelevances takes a_d = (e + p/2) / (e + Σ_j E[w_jd²]/2), and returns their part of the bound.
func (p *viewPosterior) updateRelevances() (bound float64) {
	w, u := p.w.RawMatrix().Data, p.u.RawMatrix().Data
	shape := relevancePrior + float64(len(p.t))/2
	for d := range p.a {
		rate := relevancePrior
		for at := d; at < len(w); at += len(p.a) {
			rate += (w[at]*w[at] + u[at]) / 2
		}
		p.a[d] = shape / rate
		bound += gammaConstant(relevancePrior, shape) - shape*math.Log(rate)
	}
	return bound
}

// gammaConstant is q ln q - ln Γ(q) + ln Γ(A), for the prior q and the posterior's shape A.
func gammaConstant(prior, shape float64) float64 {
	ofPrior, _ := math.Lgamma(prior)
	ofShape, _ := math.Lgamma(shape)
	return prior*math.Log(prior) - ofPrior + ofShape
}

// sumOfLogs multiplies positive values, apart from their exponents, since a logarithm costs as much as the rest of a small sweep.
func sumOfLogs(values []float64) float64 {
	// So many fractions of at least a half cannot underflow.
	const together = 512
	sum, exponents := 0.0, 0
	for part := range slices.Chunk(values, together) {
		product := 1.0
		for _, v := range part {
			fraction, exponent := math.Frexp(v)
			product *= fraction
			exponents += exponent
		}
		sum += math.Log(product)
	}
	return sum + float64(exponents)*math.Ln2
}
