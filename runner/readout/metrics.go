package readout

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The metrics, by their names in workflows and results.
const (
	BalancedAccuracy = "balanced_accuracy"
	AUC              = "auc"
	Q2               = "q2"
	Concordance      = "concordance"
)

// Metrics are those that suit an outcome. One that is undefined is NaN.
type Metrics map[string]float64

// Of returns one metric, which is NaN if there are none.
func (m Metrics) Of(name string) float64 {
	if m == nil {
		return math.NaN()
	}
	return m[name]
}

// MetricsOf lists those that suit an outcome, the usual one first.
func MetricsOf(t *Target) []string {
	switch {
	case t.Labelled():
		return []string{BalancedAccuracy, AUC}
	case t.IsSurvival():
		return []string{Concordance}
	}
	return []string{Q2}
}

// Predictions are those of an outcome, for rows that the readout has not seen.
type Predictions struct {
	Truth *Target
	// Values has each row's probability of each training class, its number or its risk.
	Values *mat.Dense
	// Baselines has, for each row's number, the mean of the training rows.
	Baselines []float64
}

// Test predicts the outcome of some rows, whose truth may be unknown.
func (r *Readout) Test(scores []*mat.Dense, truth *Target) Predictions {
	return Predictions{truth, r.Predict(scores), slices.Repeat(r.Means, len(truth.Values))}
}

// Gather returns the rows that some folds test, each with the prediction of the first that does.
func Gather(truth *Target, folds []Predictions, tests [][]int) (rows []int, _ Predictions) {
	n := len(truth.Values)
	values := mat.NewDense(n, folds[0].Values.RawMatrix().Cols, nil)
	baselines := make([]float64, n)
	for f, fold := range slices.Backward(folds) {
		for at, row := range tests[f] {
			values.SetRow(row, fold.Values.RawRowView(at))
			if !truth.Labelled() {
				baselines[row] = fold.Baselines[at]
			}
		}
	}
	rows = slices.Compact(slices.Sorted(slices.Values(slices.Concat(tests...))))
	return rows, Predictions{truth.Take(rows), numeric.Rows(values, rows), lists.Pick(baselines, rows)}
}

// Class is a row's likeliest; of equals, the first.
func (p Predictions) Class(row int) int { return floats.MaxIdx(p.Values.RawRowView(row)) }

// Confusion counts the rows of each true class (a row) by their predicted class.
func (p Predictions) Confusion() *mat.Dense { return p.confusionOver(p.Truth.Known()) }

func (p Predictions) confusionOver(rows []int) *mat.Dense {
	counts := mat.NewDense(len(p.Truth.Classes), p.Values.RawMatrix().Cols, nil)
	for _, row := range rows {
		counts.RawRowView(int(p.Truth.Values[row]))[p.Class(row)]++
	}
	return counts
}

// Metrics are those of the rows that have a prediction and whose truth is known, or nil if there are none.
func (p Predictions) Metrics() Metrics {
	rows := p.measured()
	if len(rows) == 0 {
		return nil
	}
	return p.metricsOver(rows, p.rankings(rows))
}

// measured lists the rows that have a prediction and whose truth is known.
func (p Predictions) measured() []int {
	return slices.DeleteFunc(p.Truth.Known(), func(row int) bool { return math.IsNaN(p.Values.At(row, 0)) })
}

// rankings sort some rows by their probability of each training class. They are nil but for labels.
func (p Predictions) rankings(rows []int) [][]int {
	if !p.Truth.Labelled() {
		return nil
	}
	return lists.Map(lists.Range(p.Values.RawMatrix().Cols), func(class int) []int {
		probability := mat.Col(nil, class, p.Values)
		return slices.SortedFunc(slices.Values(rows), func(a, b int) int { return cmp.Compare(probability[a], probability[b]) })
	})
}

// metricsOver takes some measured rows, which may repeat, and their rankings.
func (p Predictions) metricsOver(rows []int, rankings [][]int) Metrics {
	switch {
	case p.Truth.Labelled():
		return Metrics{BalancedAccuracy: p.balancedAccuracy(rows), AUC: p.auc(rankings)}
	case p.Truth.IsSurvival():
		return Metrics{Concordance: p.Truth.Take(rows).concordance(lists.Pick(mat.Col(nil, 0, p.Values), rows))}
	}
	var residual, total float64
	for _, row := range rows {
		residual += square(p.Truth.Values[row] - p.Values.At(row, 0))
		total += square(p.Truth.Values[row] - p.Baselines[row])
	}
	return Metrics{Q2: q2(residual, total)}
}

// balancedAccuracy is the mean, over the classes present, of the share that is predicted correctly.
func (p Predictions) balancedAccuracy(rows []int) float64 {
	confusion := p.confusionOver(rows)
	return Mean(lists.Map(p.Truth.Take(rows).Present(), func(class int) float64 {
		predicted := confusion.RawRowView(class)
		if class >= len(predicted) {
			return 0
		}
		return predicted[class] / floats.Sum(predicted)
	}))
}

// auc is the chance that a member of a class has a higher probability of it than a non-member, with ties
// counting half (Mann and Whitney, 1947). It is averaged over the training classes that have both.
func (p Predictions) auc(rankings [][]int) float64 {
	return Mean(lists.Map(lists.Range(len(rankings)), func(class int) float64 {
		probability, ranked := mat.Col(nil, class, p.Values), rankings[class]
		var wins, members, others float64
		for first, end := 0, 0; first < len(ranked); first = end {
			var tiedMembers float64
			for ; end < len(ranked) && cmp.Compare(probability[ranked[end]], probability[ranked[first]]) == 0; end++ {
				if p.Truth.Values[ranked[end]] == float64(class) {
					tiedMembers++
				}
			}
			tiedOthers := float64(end-first) - tiedMembers
			wins += tiedMembers * (others + tiedOthers/2)
			members += tiedMembers
			others += tiedOthers
		}
		return wins / (members * others)
	}))
}

// ColumnQ2 returns 1 - Σ(y - prediction)² / Σ(y - training mean)² for each column that a regression predicted.
func (r *Readout) ColumnQ2(predicted, truth *mat.Dense) []float64 {
	residual := make([]float64, len(r.Means))
	total := make([]float64, len(r.Means))
	for i := range truth.RawMatrix().Rows {
		for j, y := range truth.RawRowView(i) {
			if !math.IsNaN(y) {
				residual[j] += square(y - predicted.At(i, j))
				total[j] += square(y - r.Means[j])
			}
		}
	}
	return lists.Map(lists.Range(len(total)), func(j int) float64 { return q2(residual[j], total[j]) })
}

func q2(residual, total float64) float64 {
	if total == 0 {
		return math.NaN()
	}
	return 1 - residual/total
}

func square(x float64) float64 { return x * x }

// Mean is that of the values that are defined, or NaN if none is.
func Mean(values []float64) float64 {
	defined := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	return floats.Sum(defined) / float64(len(defined))
}
