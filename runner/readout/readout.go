package readout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Readout predicts from the scores of whichever views a sample has. With Z the standardised training scores side by
// side, filled as by [absent.Stretch], it keeps matrices for all views, and inverts only the block of those that are there. Saved models hold it.
type Readout struct {
	// Inputs are the columns of Z.
	Inputs []Input `cbor:"inputs"`
	// Covariance is that of Z, within classes if there are any, with the ridge added. It is nil without inputs, as is Cross.
	Covariance *mat.Dense `cbor:"covariance"`
	// Cross has a row per input, holding its covariances with the numbers or its mean in each class.
	Cross *mat.Dense `cbor:"cross"`
	// Means are those of the numbers. Counts are the sizes of the classes, and nil for numbers.
	Means  []float64 `cbor:"means"`
	Counts []int     `cbor:"counts"`
}

// Input is one column of scores that varies in the training rows.
type Input struct {
	View      int     `cbor:"view"`
	Dimension int     `cbor:"dimension"`
	Mean      float64 `cbor:"mean"`
	Deviation float64 `cbor:"deviation"`
}

// ridge, divided by the number of rows, is added to the covariance's diagonal.
// It is needed, as the views' training scores may be nearly the same.
const ridge = 5

// Learn fits the readout of an outcome to training scores.
func Learn(scores []*mat.Dense, t *Target) *Readout {
	if t.Labelled() {
		return discriminate(scores, t)
	}
	return Regress(scores, t.Columns())
}

// Regress is the ridge regression of some columns F, with means f, on the scores that are not nil:
//
//	prediction = f + t'(Z'Z/(n-1) + eI)⁻¹ Z'(F-f)/(n-1),  e = 5/n
func Regress(scores []*mat.Dense, columns *mat.Dense) *Readout {
	means := numeric.Means(columns)
	return regress(scores, means, func(z *mat.Dense) *mat.Dense { return numeric.CenteredCross(columns, means, z) })
}

// regress takes the columns' means, and a function that gives (F-f)'Z.
func regress(scores []*mat.Dense, means []float64, cross func(z *mat.Dense) *mat.Dense) *Readout {
	r := &Readout{Inputs: inputsOf(scores), Means: means}
	if r.Inputs == nil {
		return r
	}
	z := stretch(join(r.Inputs, scores))
	n, _ := z.Dims()
	r.Covariance = covariance(z, n-1)
	r.Cross = mat.DenseCopyOf(cross(z).T())
	floats.Scale(1/float64(n-1), r.Cross.RawMatrix().Data)
	return r
}

// discriminate is penalised discriminant analysis (Hastie, Buja and Tibshirani, 1995), with K equally likely
// classes. With m_c their means, E the rows of Z less those, and C = E'E/(n-K) + eI, class c has the log odds
//
//	t'C⁻¹m_c - m_c'C⁻¹m_c/2
func discriminate(scores []*mat.Dense, t *Target) *Readout {
	r := &Readout{Inputs: inputsOf(scores), Counts: t.Counts()}
	if r.Inputs == nil {
		return r
	}
	z := join(r.Inputs, scores)
	means := mat.NewDense(len(r.Counts), len(r.Inputs), nil)
	counts := mat.NewDense(len(r.Counts), len(r.Inputs), nil)
	eachScore := func(do func(class, input int, score float64)) {
		for row, class := range t.Values {
			for j, score := range z.RawRowView(row) {
				if !math.IsNaN(score) {
					do(int(class), j, score)
				}
			}
		}
	}
	eachScore(func(class, j int, _ float64) { counts.RawRowView(class)[j]++ })
	eachScore(func(class, j int, score float64) { means.RawRowView(class)[j] += 1 / counts.At(class, j) * score })
	for row, class := range t.Values {
		floats.Sub(z.RawRowView(row), means.RawRowView(int(class)))
	}
	r.Covariance = covariance(stretch(z), max(1, len(t.Values)-len(t.Present())))
	r.Cross = mat.DenseCopyOf(means.T())
	return r
}

func inputsOf(scores []*mat.Dense) (inputs []Input) {
	for view, z := range scores {
		if z == nil {
			continue
		}
		z = absent.Own(z)
		n, _ := z.Dims()
		means := numeric.Means(z)
		for d, norm := range numeric.Norms(z, means) {
			if norm > 0 {
				inputs = append(inputs, Input{view, d, means[d], norm / math.Sqrt(float64(n-1))})
			}
		}
	}
	return inputs
}

// join puts the inputs side by side, standardised as in the training rows.
func join(inputs []Input, scores []*mat.Dense) *mat.Dense {
	rows, _ := scores[inputs[0].View].Dims()
	z := mat.NewDense(rows, len(inputs), nil)
	for i := range rows {
		row := z.RawRowView(i)
		for j, in := range inputs {
			row[j] = (scores[in.View].At(i, in.Dimension) - in.Mean) / in.Deviation
		}
	}
	return z
}

// stretch is [absent.Stretch], in place, for centred columns that each have their own absent rows.
func stretch(z *mat.Dense) *mat.Dense {
	if numeric.Finite(z) {
		return z
	}
	for j := range z.RawMatrix().Cols {
		z.SetCol(j, absent.Filled(numeric.Columns(z, []int{j})).RawMatrix().Data)
	}
	return z
}

func covariance(centred *mat.Dense, divisor int) *mat.Dense {
	n, width := centred.Dims()
	c := numeric.CrossProduct(centred, nil, centred, nil)
	floats.Scale(1/float64(divisor), c.RawMatrix().Data)
	for j := range width {
		c.Set(j, j, c.At(j, j)+ridge/float64(n))
	}
	return c
}

// Predict returns each row's numbers, or its probability of each class, from the views that it has. A row without any gets NaN.
// A view that all rows lack is nil, but one must be there.
func (r *Readout) Predict(scores []*mat.Dense) *mat.Dense {
	given := slices.DeleteFunc(lists.Range(len(scores)), func(view int) bool { return scores[view] == nil })
	rows, _ := scores[given[0]].Dims()
	if absent.Present(lists.Pick(scores, given)...) == nil {
		return r.predictAlike(scores, rows)
	}
	predictions := absent.All(rows, max(len(r.Means), len(r.Counts)))
	for _, members := range absent.Alike(lists.Pick(scores, given)) {
		own := make([]*mat.Dense, len(scores))
		for _, view := range given {
			if !math.IsNaN(scores[view].At(members[0], 0)) {
				own[view] = numeric.Rows(scores[view], members)
			}
		}
		predicted := r.predictAlike(own, len(members))
		for at, row := range members {
			predictions.SetRow(row, predicted.RawRowView(at))
		}
	}
	return predictions
}

// predictAlike is for rows that have the same views.
func (r *Readout) predictAlike(scores []*mat.Dense, rows int) *mat.Dense {
	width := max(len(r.Means), len(r.Counts))
	predictions := mat.NewDense(rows, width, nil)
	offsets := make([]float64, width)
	copy(offsets, r.Means)
	present := slices.DeleteFunc(lists.Range(len(r.Inputs)), func(j int) bool { return scores[r.Inputs[j].View] == nil })
	if len(present) > 0 {
		cross := numeric.Rows(r.Cross, present)
		slopes := solve(numeric.Columns(numeric.Rows(r.Covariance, present), present), cross)
		predictions = numeric.Mul(join(lists.Pick(r.Inputs, present), scores), slopes)
		for class := range r.Counts {
			offsets[class] = -mat.Dot(cross.ColView(class), slopes.ColView(class)) / 2
		}
	}
	for class, count := range r.Counts {
		if count == 0 {
			offsets[class] = math.Inf(-1)
		}
	}
	for i := range rows {
		floats.Add(predictions.RawRowView(i), offsets)
		if r.Counts != nil {
			softmax(predictions.RawRowView(i))
		}
	}
	return predictions
}

// solve returns C⁻¹B. The ridge makes C positive definite.
func solve(c, b *mat.Dense) *mat.Dense {
	var solution mat.Dense
	_ = solution.Solve(c, b) // It can only warn of a poor condition, which the ridge rules out.
	return &solution
}

func softmax(logOdds []float64) {
	largest := slices.Max(logOdds)
	for class, value := range logOdds {
		logOdds[class] = math.Exp(value - largest)
	}
	floats.Scale(1/floats.Sum(logOdds), logOdds)
}

// Fits reports whether a readout that was read from a file is whole, and has that many outputs and scores to draw on.
func (r *Readout) Fits(outputs, views, dimensions int) bool {
	stray := func(in Input) bool {
		return in.View < 0 || in.View >= views || in.Dimension < 0 || in.Dimension >= dimensions || !(in.Deviation > 0)
	}
	shaped := func(x *mat.Dense, columns int) bool {
		return x != nil && x.RawMatrix().Rows == len(r.Inputs) && x.RawMatrix().Cols == columns
	}
	return len(r.Means)+len(r.Counts) == outputs && (r.Means == nil || r.Counts == nil) && !slices.ContainsFunc(r.Inputs, stray) &&
		(len(r.Inputs) == 0 || shaped(r.Covariance, len(r.Inputs)) && shaped(r.Cross, outputs))
}
