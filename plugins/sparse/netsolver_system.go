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
	// Features leave from anywhere, and join at the end.
	for at := 0; at < len(a.narrowOf); {
		if at < len(features) && features[at] == a.narrowOf[at] {
			at++
			continue
		}
		a.narrow.remove(at)
		a.narrowOf = slices.Delete(a.narrowOf, at, at+1)
	}
	for at := len(a.narrowOf); at < len(features); at++ {
		a.narrowOf = append(a.narrowOf, features[at])
		row := a.narrow.grow()
		numeric.DotRows(row, a.x.columns, a.narrowOf, a.x.column(features[at]))
		a.narrow.factorLast(a.ridge)
	}
	a.narrow.solve(g)
}

// solveWide uses Woodbury's identity.
func (a *activeSystem) solveWide(features []int, g []float64) {
	if !slices.Equal(features, a.wideOf) {
		kernel := numeric.Scatter(a.x.columns, nil, a.x.columns, nil, features)
		a.wide, a.wideOf, a.score = a.wide[:0], slices.Clone(features), make([]float64, a.x.length())
		for s := range a.score {
			copy(a.wide.grow(), kernel.RawRowView(s))
			a.wide.factorLast(a.ridge)
		}
	}
	clear(a.score)
	numeric.AddRows(a.score, a.x.columns, features, g)
	a.wide.solve(a.score)
	for at, j := range features {
		g[at] = (g[at] - numeric.Dot(a.x.column(j), a.score)) / a.ridge
	}
}

// growingCholesky holds the rows of a lower triangular factor.
type growingCholesky [][]float64

// grow adds a row, for the caller to fill with the matrix's entries.
func (c *growingCholesky) grow() []float64 {
	at := len(*c)
	*c = slices.Grow(*c, 1)[:at+1]
	(*c)[at] = slices.Grow((*c)[at][:0], at+1)[:at+1]
	return (*c)[at]
}

// factorLast turns that row into the factor's. A dependent one gets a tiny pivot: the step then runs along
// the dependence until a weight reaches zero, which is how a lasso at full rank swaps one feature for another.
func (c *growingCholesky) factorLast(ridge float64) {
	at := len(*c) - 1
	row := (*c)[at]
	for other, earlier := range (*c)[:at] {
		row[other] = (row[other] - numeric.Dot(row[:other], earlier[:other])) / earlier[other]
	}
	diagonal := row[at] + ridge
	row[at] = math.Sqrt(max(diagonal-numeric.Dot(row[:at], row[:at]), 1e-13*diagonal))
}

// remove takes a row and column out of the factored matrix. Each later row is then one entry too
// long, which Givens rotations of neighbouring columns mend (Golub and Van Loan, 2013, 6.5.4).
func (c *growingCholesky) remove(at int) {
	rows := slices.Delete(*c, at, at+1)
	for i := at; i < len(rows); i++ {
		x, y := rows[i][i], rows[i][i+1]
		length := math.Sqrt(x*x + y*y)
		cos, sin := x/length, y/length
		for _, row := range rows[i:] {
			pair := (*[2]float64)(row[i:])
			pair[0], pair[1] = cos*pair[0]+sin*pair[1], cos*pair[1]-sin*pair[0]
		}
		rows[i] = rows[i][:i+1]
	}
	*c = rows
}

// solve works in place. Each entry waits for the last, but a reciprocal need not.
func (c *growingCholesky) solve(g []float64) {
	for at, row := range *c {
		g[at] = (g[at] - numeric.Dot(row[:at], g[:at])) * (1 / row[at])
	}
	for at, row := range slices.Backward(*c) {
		g[at] *= 1 / row[at]
		numeric.Axpy(g[:at], -g[at], row[:at])
	}
}
