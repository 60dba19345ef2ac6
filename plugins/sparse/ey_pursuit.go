package sparse

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// leastNovelty is the share of a column's length that must lie outside the
// span of the chosen columns for it to join them.
const leastNovelty = 1e-6

// selection is some columns of a view, as their QR decomposition, and the
// exact solve's result on them.
type selection struct {
	features []int
	// basis is orthonormal, and column a is the sum of triangle[a][b] basis[b] over b <= a.
	basis, triangle [][]float64
	// coordinates holds each dimension's score in the basis.
	coordinates [][]float64
}

// pursue chooses each view's features in turn, and returns the best round:
// rounds can cycle or worsen.
func pursue(ctx context.Context, pr *problem, params sdk.Params, start []*mat.Dense) (*solution, error) {
	budgets, err := pursuitBudgets(pr, params)
	if err != nil {
		return nil, err
	}
	length := pr.views[0].length()
	chosen, z := make([]selection, len(pr.views)), newVectors(len(pr.views)*pr.k, length)
	scoresOf := func(i int) [][]float64 { return z[i*pr.k : (i+1)*pr.k] }
	for i, x := range pr.views {
		for d, score := range scoresOf(i) {
			x.score(score, start[i].RawRowView(d))
			chosen[i].add(d, score)
		}
	}
	var best []selection
	var losses []float64
	var repeated bool
	for !repeated && len(losses) < params.Int(maxIter) {
		var loss float64
		for _, i := range pr.turns {
			targets := newVectors(pr.k, length)
			for at, score := range z {
				if at/pr.k != i {
					floats.Add(targets[at%pr.k], score)
				}
			}
			if chosen[i], err = chooseFeatures(ctx, pr.views[i], targets, budgets[i]); err != nil {
				return nil, err
			}
			if loss, err = solveChosen(pr, chosen); err != nil {
				return nil, err
			}
			for l := range chosen {
				chosen[l].fillScores(scoresOf(l))
			}
		}
		if best == nil || loss < slices.Min(losses) {
			best = slices.Clone(chosen)
		}
		repeated = slices.ContainsFunc(losses, func(earlier float64) bool { return math.Abs(loss-earlier) <= params.Float(tol) })
		losses = append(losses, loss)
	}
	s := &solution{remedy: "raise " + nonzeroCoefs}
	s.Objective, s.Iterations = new(slices.Min(losses)), len(losses)
	if !repeated {
		s.stoppedEarly("the choice of features", params.Int(maxIter))
	}
	for i, x := range pr.views {
		s.weights = append(s.weights, best[i].weights(x.features()))
	}
	warnOfBudgets(s, pr, best, budgets)
	return s, nil
}

func pursuitBudgets(pr *problem, params sdk.Params) ([]int, error) {
	budgets := make([]int, len(pr.views))
	for i, x := range pr.views {
		budgets[i] = max(pr.k, x.features()/10)
		if own := params.View(i); own.Has(nonzeroCoefs) {
			budgets[i] = min(own.Int(nonzeroCoefs), x.features())
		}
		if budgets[i] < pr.k {
			return nil, fmt.Errorf("%s is %d for view %s, but its %d dimensions share the features; raise it to %[4]d or lower latent_dimensions",
				nonzeroCoefs, budgets[i], pr.names[i], pr.k)
		}
	}
	return budgets, nil
}

func warnOfBudgets(s *solution, pr *problem, chosen []selection, budgets []int) {
	overfit := sdk.OverfitCheck{Names: pr.names, Rows: pr.n, Features: "selected features", Advice: "lower " + nonzeroCoefs}
	for i, own := range chosen {
		kept := len(own.features)
		if 0 < kept && kept < budgets[i] {
			s.warnf("view %s keeps %d features, not %d, as the others are constant or combinations of these; lower %s",
				pr.names[i], kept, budgets[i], nonzeroCoefs)
		}
		overfit.Ranks = append(overfit.Ranks, kept)
	}
	s.Warnings = append(s.Warnings, overfit.Warnings()...)
}

// chooseFeatures adds, up to the budget, the column that is most aligned with
// what the columns before it leave of the targets.
func chooseFeatures(ctx context.Context, x design, targets [][]float64, budget int) (selection, error) {
	k := len(targets)
	// Row j of alignment is x_j'R/|x_j|, and novelty[j] is the share of |x_j|²
	// outside the basis, or 0 once the column is out of the running.
	alignment, novelty := mat.NewDense(x.features(), k, nil), make([]float64, x.features())
	for j, length := range x.norms {
		if length > 0 {
			novelty[j] = 1
			for d, target := range targets {
				alignment.Set(j, d, numeric.Dot(x.column(j), target)/length)
			}
		}
	}
	var chosen selection
	explained := make([]float64, k)
	for {
		if err := ctx.Err(); err != nil {
			return chosen, err
		}
		next := mostAligned(alignment, novelty)
		if next < 0 {
			return chosen, nil
		}
		if novelty[next] = 0; !chosen.add(next, x.column(next)) {
			continue
		}
		if len(chosen.features) == budget {
			return chosen, nil
		}
		newest := chosen.basis[len(chosen.basis)-1]
		for d, target := range targets {
			explained[d] = numeric.Dot(newest, target)
		}
		for j, length := range x.norms {
			if novelty[j] > 0 {
				cosine, row := numeric.Dot(x.column(j), newest)/length, alignment.RawRowView(j)
				novelty[j] -= cosine * cosine
				for d, part := range explained {
					row[d] -= cosine * part
				}
			}
		}
	}
}

// mostAligned returns the first best column that is still in the running, or -1.
func mostAligned(alignment *mat.Dense, novelty []float64) int {
	// Copies of a column in other units tie only to rounding. The running
	// novelty is rough too, so selection.add has the last word on it.
	const tie, spent = 1 + 1e-12, leastNovelty * leastNovelty / 2
	best, highest := -1, -1.0
	for j, share := range novelty {
		if row := alignment.RawRowView(j); share > spent && shortDot(row, row) > tie*highest {
			best, highest = j, shortDot(row, row)
		}
	}
	return best
}

// add extends the basis by a column, unless that adds next to nothing.
func (s *selection) add(feature int, column []float64) bool {
	rest, parts := slices.Clone(column), make([]float64, len(s.basis), len(s.basis)+1)
	for range 2 { // the second pass removes the first one's rounding
		for b, q := range s.basis {
			part := numeric.Dot(q, rest)
			parts[b] += part
			numeric.Axpy(rest, -part, q)
		}
	}
	length := norm(rest)
	if length <= leastNovelty*norm(column) {
		return false
	}
	floats.Scale(1/length, rest)
	s.features, s.basis, s.triangle = append(s.features, feature), append(s.basis, rest), append(s.triangle, append(parts, length))
	return true
}

// solveChosen minimises the loss on the chosen columns, and returns it. The
// bases are white already, and unlike [numeric.Multiview.EY] this must go on
// when a view has fewer than k directions.
func solveChosen(pr *problem, chosen []selection) (float64, error) {
	var stacked []float64
	for i, own := range chosen {
		chosen[i].coordinates = newVectors(pr.k, len(own.basis))
		stacked = append(stacked, slices.Concat(own.basis...)...)
	}
	length := pr.views[0].length()
	order := len(stacked) / length
	if order == 0 {
		return 0, nil
	}
	values, vectors, err := numeric.TopEigen(numeric.RowGram(mat.NewDense(order, length, stacked), nil), min(pr.k, order))
	if err != nil {
		return 0, err
	}
	const rounding = 1e-10
	for d, value := range values {
		vector := mat.Col(nil, d, vectors)
		for _, own := range chosen {
			part := vector[:len(own.basis)]
			if vector = vector[len(part):]; value > rounding && norm(part) > rounding {
				floats.ScaleTo(own.coordinates[d], math.Sqrt(float64(len(chosen))*value)*pr.unitVarianceNorm(), part)
			}
		}
	}
	return numeric.EYOptimum(values), nil
}

func (s *selection) fillScores(dst [][]float64) {
	for d, score := range dst {
		clear(score)
		for b, q := range s.basis {
			numeric.Axpy(score, s.coordinates[d][b], q)
		}
	}
}

// weights turns the coordinates into a row of weights per dimension, by back substitution.
func (s *selection) weights(features int) *mat.Dense {
	weights := mat.NewDense(len(s.coordinates), features, nil)
	for d, coordinates := range s.coordinates {
		left := slices.Clone(coordinates)
		for a, parts := range slices.Backward(s.triangle) {
			w := left[a] / parts[a]
			weights.Set(d, s.features[a], w)
			numeric.Axpy(left[:a], -w, parts[:a])
		}
	}
	return weights
}
