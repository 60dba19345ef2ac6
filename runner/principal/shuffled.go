package principal

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Shuffler makes the problems of a permutation test. A shuffle is orthogonal
// and keeps the means, so it leaves a view's directions alone: each costs one
// product for each pair of views.
type Shuffler struct {
	names    []string
	views    []*View
	features []*mat.Dense
	common   byCentring[*common]
}

// common is what all shuffles share.
type common struct {
	moving []movingView // by view, from 1
	// loadings correlate each view's features with its directions. They are
	// nil if the directions do not span the features.
	loadings []*mat.Dense
}

// movingView is a view after the first. Its correlations with the first are
// those of the two movable parts plus a fixed rest.
type movingView struct {
	u, movable      *mat.Dense
	first           numeric.Packed
	observed, fixed *mat.Dense
}

// NewShuffler takes any one draw as an example. features, which may be nil,
// are the columns whose loadings [Shuffler.Measure] is to give.
func NewShuffler(names []string, views []*View, features []*mat.Dense, example []resample.Shuffle) *Shuffler {
	return &Shuffler{names, views, features, onceByCentring(func(center bool) (*common, error) {
		u := make([]*mat.Dense, len(views))
		for i, view := range views {
			axes, _ := view.axes[center]() // The problem has met any error.
			u[i] = axes.PreciseU()
		}
		c := &common{moving: movingViews(u, example)}
		if center {
			c.loadings = spanningLoadings(features, u)
		}
		return c, nil
	})}
}

func movingViews(u []*mat.Dense, example []resample.Shuffle) []movingView {
	views := make([]movingView, len(u))
	packed := sync.OnceValue(func() numeric.Packed { return numeric.Pack(u[0]) })
	for j := 1; j < len(u); j++ {
		v := &views[j]
		v.u, v.movable, v.observed = u[j], example[j].Movable(u[j]), numeric.CrossProduct(u[0], nil, u[j], nil)
		if _, plain := example[j].Order(); plain {
			v.first = packed()
			continue
		}
		v.first = numeric.Pack(example[j].Movable(u[0]))
		v.fixed = v.first.Cross(v.movable, nil)
		v.fixed.Sub(v.observed, v.fixed)
	}
	return views
}

func spanningLoadings(features, u []*mat.Dense) (loadings []*mat.Dense) {
	for i, x := range features {
		if loadings = append(loadings, numeric.Loadings(x, u[i])); !spanned(x, loadings[i]) {
			return nil
		}
	}
	return loadings
}

// spanned reports whether orthonormal directions explain all of each feature that varies.
func spanned(features, loadings *mat.Dense) bool {
	for j, norm := range numeric.Norms(features, numeric.Means(features)) {
		if row := loadings.RawRowView(j); norm > 0 && math.Abs(1-numeric.Dot(row, row)) > 1e-13 {
			return false
		}
	}
	return true
}

// Problem pairs the first view's rows with the others' shuffled ones.
func (s *Shuffler) Problem(shuffles []resample.Shuffle) *Problem {
	return newProblem(s.names, s.views, func(r *Reduced, i, j int) *mat.Dense {
		c, _ := s.common[r.Centred]()
		v := &c.moving[j]
		if i > 0 {
			return numeric.CrossProduct(shuffles[i].Apply(c.moving[i].u), nil, shuffles[j].Apply(v.u), nil)
		}
		if order, plain := shuffles[j].Order(); plain && order == nil {
			return v.observed
		}
		cross := v.first.Cross(shuffles[j].Move(v.movable))
		if v.fixed != nil {
			cross.Add(cross, v.fixed)
		}
		return cross
	})
}

// Measures are the statistics of one fit's training scores.
type Measures struct {
	// Correlations are averaged over the pairs of views.
	Correlations []float64
	// Loadings and Cross have an entry per view, if there are features. Cross
	// correlates them with the mean of the other views' standardised scores.
	Loadings, Cross []*mat.Dense
}

// Measure judges the answer to one of the shuffler's problems without forming
// scores. It returns nil where only scores can tell.
func (s *Shuffler) Measure(solved *Solved) *Measures {
	c, _ := s.common[solved.Centred]()
	if !solved.Centred || len(c.loadings) != len(s.features) {
		return nil
	}
	count, k := len(solved.Axes), solved.Coordinates[0].RawMatrix().Cols
	// In the coordinates of U, scores of length 1 are columns of length 1.
	units, zeros := make([]*mat.Dense, count), make([]float64, k)
	for i, axes := range solved.Axes {
		units[i] = numeric.ScaleRows(mat.DenseCopyOf(solved.Coordinates[i]), axes.Values)
		numeric.ScaleColumns(units[i], numeric.Reciprocals(1, numeric.Norms(units[i], zeros)))
	}
	// others[i] is the sum of the other views' scores along view i's directions.
	// own[i] and shared[i] are their inner products with its scores.
	others, own, shared := make([]*mat.Dense, count), make([][]float64, count), make([][]float64, count)
	all, total := make([]float64, k), make([]float64, k)
	for i, unit := range units {
		others[i] = mat.NewDense(unit.RawMatrix().Rows, k, nil)
		for j := range units {
			if j != i {
				floats.Add(others[i].RawMatrix().Data, numeric.Mul(solved.cross(i, j), units[j]).RawMatrix().Data)
			}
		}
		own[i], shared[i] = columnProducts(unit, unit), columnProducts(unit, others[i])
		floats.Add(all, shared[i])
		floats.Add(total, own[i])
	}
	m := &Measures{Correlations: make([]float64, k)}
	for d, sum := range all {
		m.Correlations[d] = max(-1, min(1, sum/float64(count*(count-1))))
	}
	for i, loadings := range c.loadings {
		lengths := make([]float64, k)
		for d := range lengths {
			lengths[d] = math.Sqrt(max(0, total[d]-own[i][d]+(all[d]-2*shared[i][d])))
		}
		numeric.ScaleColumns(others[i], numeric.Reciprocals(1, lengths))
		// Both go side by side into one product, which reads the loadings once.
		both, p := numeric.Mul(loadings, resample.SideBySide(units[i], others[i])), loadings.RawMatrix().Rows
		m.Loadings, m.Cross = append(m.Loadings, both.Slice(0, p, 0, k).(*mat.Dense)), append(m.Cross, both.Slice(0, p, k, 2*k).(*mat.Dense))
	}
	return m
}

func columnProducts(a, b *mat.Dense) []float64 {
	rows, k := a.Dims()
	products := make([]float64, k)
	for i := range rows {
		for d, v := range a.RawRowView(i) {
			products[d] += v * b.RawRowView(i)[d]
		}
	}
	return products
}
