package starter

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
)

const (
	mostDimensions = 3
	// budget is the seconds of one core that a test may take.
	budget = 40
	// plentyOfRows leaves a holdout enough rows for a test of fair power.
	plentyOfRows = 300
	heldOut      = 0.25
	// enoughPermutations is the least to which repeated folds may lower their number.
	enoughPermutations = 199
)

// permutationCounts make the smallest p-value a round number.
var permutationCounts = []int{999, 499, 199, 99}

// plan is the analysis that suits a data set's shape.
type plan struct {
	dimensions int
	// folds is 0 if the rows cannot be cross-validated.
	folds int
	// repeats is 1 unless fits are cheap.
	repeats int
	// kept has the number of features that top_variance leaves of each view, or 0 for all.
	kept      []int
	wide      bool
	shrinkage []float64
	holdout   float64
	// permutations is 0 if the rows have too few orders.
	permutations int
	skipFeatures bool
	// totals marks the views whose depth is regressed out.
	totals []bool
}

// planForDepth chooses the views to adjust for their totals. With too few rows for that, no test would be valid.
func (p *plan) planForDepth(data *dataset.Dataset) {
	const fewestRows = 10
	p.totals = lists.Map(ownRows(data), hasDepth)
	if data.Train.Len() < fewestRows && slices.Contains(p.totals, true) {
		clear(p.totals)
		p.permutations = 0
	}
}

func planFor(rows int, widths []int) *plan {
	// A winner at 0 or 1 is at no edge, since there is nothing beyond.
	p := &plan{shrinkage: []float64{0, 0.01, 0.1, 0.5, 0.9, 1}, repeats: 1}
	p.dimensions = min(max(rows/6, 1), mostDimensions)
	p.folds, _ = infer.Folds(rows, rows, p.dimensions)
	widths = p.filter(rows, widths)
	p.wide = 2*slices.Max(widths) > rows
	if p.wide {
		p.shrinkage = []float64{0.01, 0.1, 0.5, 0.9, 0.99, 1}
	}
	if rows < 4 {
		return p
	}
	// The overall test is one more candidate.
	search := float64(p.folds+1) * permutationSeconds(rows, widths, len(p.shrinkage)+1)
	if rows >= plentyOfRows && search*float64(permutationCounts[0]) > budget {
		// Only the test of features refits.
		refit := permutationSeconds(rows, widths, 1)
		p.holdout = heldOut
		p.permutations = affordable(refit)
		p.skipFeatures = refit*float64(p.permutations) > budget
		if p.skipFeatures {
			p.permutations = permutationCounts[0]
		}
		return p
	}
	// Repeats make a weak dimension less of a lottery, which is worth more than the smallest p-values.
	if repeats := infer.Repeats(rows, rows, p.folds); p.folds > 0 && float64(repeats*enoughPermutations)*search <= budget {
		p.repeats = repeats
	}
	p.permutations = affordable(float64(p.repeats) * search)
	return p
}

// filter keeps fewer of the features, if to decompose the folds would take too long. It returns the widths that are left.
func (p *plan) filter(rows int, widths []int) []int {
	p.kept = make([]int, len(widths))
	left := slices.Clone(widths)
	for _, most := range []int{5000, 2000, 1000} {
		if float64(p.folds+1)*decomposeSeconds(rows, left) <= budget/2 {
			break
		}
		for v, width := range widths {
			if width > most {
				p.kept[v], left[v] = most, most
			}
		}
	}
	return left
}

func affordable(seconds float64) (count int) {
	for _, count = range permutationCounts {
		if seconds*float64(count) <= budget {
			break
		}
	}
	return count
}

// decomposeSeconds and permutationSeconds roughly predict the times of one fold.
// They use no clock, so that the same files always give the same workflow.
func decomposeSeconds(rows int, widths []int) (seconds float64) {
	for _, width := range widths {
		cells, rank := float64(rows)*float64(width), float64(min(rows, width))
		seconds += 5e-11*cells*rank + 4e-10*rank*rank*rank + 1e-8*cells
	}
	return seconds
}

// permutationSeconds is for some candidates. From 100 rows, permutations share each fold's decomposition.
func permutationSeconds(rows int, widths []int, candidates int) float64 {
	const sharedFrom = 100
	var ranks, pairs float64
	for _, width := range widths {
		rank := float64(min(rows, width))
		pairs += ranks * rank
		ranks += rank
	}
	seconds := 5e-11*float64(rows)*pairs + float64(candidates)*(3e-5+1e-7*float64(rows)+8e-9*pairs)
	if rows < sharedFrom {
		seconds += decomposeSeconds(rows, widths)
	}
	return seconds
}

// fitRanks lowers the dimensions to what every view has in every fold. It
// tries further shuffles besides the search's own, as permutations will.
func (p *plan) fitRanks(data *dataset.Dataset) error {
	n := data.Train.Len()
	views := lists.Map(data.Train.X, glimpse)
	for v, x := range views {
		p.dimensions = rankUpTo(p.dimensions, x, lists.Range(n))
		if p.dimensions == 0 {
			return fmt.Errorf("%s: no column varies between samples, so there is nothing to correlate", data.Views[v].File)
		}
	}
	if p.folds > 0 {
		folds, err := resample.Splitter{Folds: p.folds, Shuffle: true, Repeats: 5}.Split(n)
		if err != nil {
			return err
		}
		for _, fold := range folds {
			for _, x := range views {
				p.dimensions = rankUpTo(p.dimensions, x, fold.Train)
			}
		}
	}
	if p.dimensions == 0 {
		p.dimensions, p.folds = 1, 0
	}
	return nil
}

// rankUpTo returns the rank of the imputed and standardized rows, or limit if
// that is less. Gram-Schmidt can stop there, which a decomposition cannot.
func rankUpTo(limit int, x *mat.Dense, rows []int) int {
	// Well above rounding, so that a total saved to a few digits adds no dimension.
	const independent = 1e-3
	var basis [][]float64
	column := make([]float64, len(rows))
	for j := 0; j < x.RawMatrix().Cols && len(basis) < limit; j++ {
		if !unitColumn(column, x, rows, j) {
			continue
		}
		for _, direction := range basis {
			floats.AddScaled(column, -floats.Dot(column, direction), direction)
		}
		if left := floats.Norm(column, 2); left > independent {
			basis = append(basis, floats.ScaleTo(make([]float64, len(rows)), 1/left, column))
		}
	}
	return len(basis)
}

// unitColumn fills dst with column j, centred and of length 1, unless it is constant.
func unitColumn(dst []float64, x *mat.Dense, rows []int, j int) bool {
	sum, count, low, high := 0.0, 0.0, math.Inf(1), math.Inf(-1)
	for _, row := range rows {
		if v := x.At(row, j); !math.IsNaN(v) {
			sum, count, low, high = sum+v, count+1, min(low, v), max(high, v)
		}
	}
	if low >= high {
		return false
	}
	for i, row := range rows {
		if dst[i] = x.At(row, j) - sum/count; math.IsNaN(dst[i]) {
			dst[i] = 0
		}
	}
	floats.Scale(1/floats.Norm(dst, 2), dst)
	return true
}
