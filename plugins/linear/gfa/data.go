package gfa

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// data are the training rows.
type data struct {
	// x has all views side by side. Each column is centred and divided by its root mean square, and has 0 in its gaps.
	x     *mat.Dense
	views []*viewData
	// observed counts the cells that are, in the features that vary.
	observed int
}

// viewData is one view's part. Its lists are by feature, and leave out the constant ones unless they say otherwise.
type viewData struct {
	x *mat.Dense
	// means has every feature's, and kept lists those that vary.
	means []float64
	kept  []int
	// scales are the root mean squares, and counts the numbers of observed cells.
	scales, counts []float64
	// present lists the rows with any cell. Of those, gapsOfRow has the features that each lacks, and gapsOfFeature the rows that lack each feature.
	present                  []int
	gapsOfRow, gapsOfFeature [][]int
}

func newData(req sdk.FitRequest) (*data, error) {
	n, _ := req.Views[0].Dims()
	d := &data{}
	width := 0
	for i, x := range req.Views {
		view := measure(x, req.Params.Bool(sdk.Center))
		if view.kept == nil {
			return nil, sdk.ConstantViewError(req.Names[i])
		}
		if err := numeric.CheckScales(view.scales, numeric.Squarable); err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
		d.views = append(d.views, view)
		width += len(view.kept)
	}
	if k, most := req.Params.Dimensions(), min(n-1, width); k > most {
		return nil, fmt.Errorf("latent_dimensions is %d, but %d rows of %d varying features allow %d; lower it", k, n, width, most)
	}
	d.x = mat.NewDense(n, width, nil)
	first := 0
	seen := make([]bool, n)
	for i, view := range d.views {
		view.x = d.x.Slice(0, n, first, first+len(view.kept)).(*mat.Dense)
		first += len(view.kept)
		view.fill(req.Views[i])
		for _, row := range view.present {
			seen[row] = true
			d.observed += len(view.kept) - len(view.gapsOfRow[row])
		}
	}
	if row := slices.Index(seen, false); row >= 0 {
		return nil, fmt.Errorf("training row %d has no value in any view; leave that sample out", row+1)
	}
	return d, nil
}

// measure finds the means and scales of the observed cells.
func measure(x *mat.Dense, center bool) *viewData {
	n, p := x.Dims()
	// Differences from a column's first value are exactly 0 if it is constant.
	origins, sums, counts := make([]float64, p), make([]float64, p), make([]float64, p)
	for r := range n {
		for j, v := range x.RawRowView(r) {
			if math.IsNaN(v) {
				continue
			}
			if counts[j] == 0 {
				origins[j] = v
			}
			sums[j] += v - origins[j]
			counts[j]++
		}
	}
	view := &viewData{means: make([]float64, p)}
	for j := 0; j < p && center; j++ {
		view.means[j] = origins[j] + sums[j]/max(counts[j], 1)
	}
	squares := make([]float64, p)
	for r := range n {
		for j, v := range x.RawRowView(r) {
			if !math.IsNaN(v) {
				squares[j] += (v - view.means[j]) * (v - view.means[j])
			}
		}
	}
	for j := range p {
		// The mean difference shows a spread whose square has vanished, which is then refused and not taken for none.
		scale := cmp.Or(math.Sqrt(squares[j]/counts[j]), math.Abs(sums[j])/counts[j])
		if scale > numeric.RoundingSpread*math.Abs(view.means[j]) {
			view.kept = append(view.kept, j)
			view.scales = append(view.scales, scale)
			view.counts = append(view.counts, counts[j])
		}
	}
	return view
}

// fill copies the observed cells, and lists the gaps.
func (v *viewData) fill(from *mat.Dense) {
	n, _ := from.Dims()
	v.gapsOfRow, v.gapsOfFeature = make([][]int, n), make([][]int, len(v.kept))
	factors := numeric.Reciprocals(1, v.scales)
	for r := range n {
		source, row := from.RawRowView(r), v.x.RawRowView(r)
		var gaps []int
		for at, j := range v.kept {
			if math.IsNaN(source[j]) {
				gaps = append(gaps, at)
			} else {
				row[at] = (source[j] - v.means[j]) * factors[at]
			}
		}
		if len(gaps) == len(v.kept) {
			continue
		}
		v.present = append(v.present, r)
		v.gapsOfRow[r] = gaps
		for _, at := range gaps {
			v.gapsOfFeature[at] = append(v.gapsOfFeature[at], r)
		}
	}
}
