package sparse

import (
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// activeSystem solves (A'A + ridge I) d = g for some columns A of a view. It
// keeps as much of its last factorisation as still applies.
type activeSystem struct {
	x     design
	ridge float64

	// narrow factors the system itself, for the features in narrowOf.
	narrow   growingCholesky
	narrowOf []int
	// wide factors AA' + ridge I, which is smaller when the features outnumber the rows.
	wide   growingCholesky
	wideOf []int
	score  []float64
}

// solve overwrites g with d.
func (a *activeSystem) solve(features []int, g []float64) {
	if a.ridge > 0 && len(features) > a.x.length() {
		a.solveWide(features, g)
		return
	}
	kept := 0
	for kept < min(len(features), len(a.narrowOf)) && features[kept] == a.narrowOf[kept] {
		kept++
	}
	a.narrow, a.narrowOf = a.narrow[:kept], append(a.narrowOf[:kept], features[kept:]...)
	for at := kept; at < len(features); at++ {
		a.narrow.extend(a.ridge, func(other int) float64 {
			return numeric.Dot(a.x.column(features[at]), a.x.column(features[other]))
		})
	}
	a.narrow.solve(g)
}

// solveWide uses Woodbury's identity.
func (a *activeSystem) solveWide(features []int, g []float64) {
	if !slices.Equal(features, a.wideOf) {
		kernel := numeric.Gram(numeric.Rows(a.x.columns, features), nil)
		a.wide, a.wideOf, a.score = a.wide[:0], slices.Clone(features), make([]float64, a.x.length())
		for s := range a.score {
			a.wide.extend(a.ridge, func(other int) float64 { return kernel.At(s, other) })
		}
	}
	clear(a.score)
	for at, j := range features {
		numeric.Axpy(a.score, g[at], a.x.column(j))
	}
	a.wide.solve(a.score)
	for at, j := range features {
		g[at] = (g[at] - numeric.Dot(a.x.column(j), a.score)) / a.ridge
	}
}

// growingCholesky holds the rows of a lower triangular factor.
type growingCholesky [][]float64

// extend adds a row and column to the factored matrix. A dependent one gets a
// tiny pivot: the step then runs along the dependence until a weight reaches
// zero, which is how a lasso at full rank swaps one feature for another.
func (c *growingCholesky) extend(ridge float64, entry func(column int) float64) {
	at := len(*c)
	*c = slices.Grow(*c, 1)[:at+1]
	row := slices.Grow((*c)[at][:0], at+1)[:at+1]
	for other, earlier := range (*c)[:at] {
		row[other] = (entry(other) - numeric.Dot(row[:other], earlier[:other])) / earlier[other]
	}
	diagonal := entry(at) + ridge
	row[at] = math.Sqrt(max(diagonal-numeric.Dot(row[:at], row[:at]), 1e-13*diagonal))
	(*c)[at] = row
}

// solve works in place.
func (c *growingCholesky) solve(g []float64) {
	for at, row := range *c {
		g[at] = (g[at] - numeric.Dot(row[:at], g[:at])) / row[at]
	}
	for at, row := range slices.Backward(*c) {
		g[at] /= row[at]
		numeric.Axpy(g[:at], -g[at], row[:at])
	}
}
