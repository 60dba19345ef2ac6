package moments

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// permutations is what all shuffles of some views share. A shuffle P is orthogonal and keeps the
// means, so PX = (PU) D Q': it leaves the directions alone, and costs one product Ui'P Uj for each pair of views.
type permutations struct {
	rows  int
	views []*decomposition
	// features are nil, or the columns whose loadings are wanted.
	features []matrix.Matrix
	bases    byCentring[*bases]
}

type bases struct {
	u []*mat.Dense
	// observed are the first view's crosses with each view, unshuffled.
	observed []*mat.Dense
	// loadings correlate each view's features with its U. They are nil if those do not span the features.
	loadings []*mat.Dense

	packedFirst func() numeric.Packed
	moving      fit.Memo // a *movingView by view and by coordinates, since tests with other confounds may share the views
}

// movingView is a view after the first. Its cross with the first is that of their two movable parts, plus a fixed rest.
type movingView struct {
	first   numeric.Packed
	movable *mat.Dense
	// fixed is nil if whole rows move.
	fixed *mat.Dense
}

func permutationsOf(task fit.Task) *permutations {
	views := viewsOf(task)
	newest, key := newestOf(views)
	return fit.Memoize(&newest.permutations, [2]any{key, task.Features != nil}, func() *permutations {
		p := &permutations{
			rows:     views[0].rows,
			views:    lists.Map(views, func(v *view) *decomposition { return v.decomposition }),
			features: task.Features,
		}
		p.bases = onceEach(p.newBases)
		return p
	})
}

func (p *permutations) newBases(center bool) (*bases, error) {
	b := &bases{observed: make([]*mat.Dense, len(p.views))}
	for j, view := range p.views {
		axes, err := view.axes(center)
		if err != nil {
			return nil, err
		}
		b.u = append(b.u, axes.PreciseU())
		if j > 0 {
			b.observed[j] = numeric.CrossProduct(b.u[0], nil, b.u[j], nil)
		}
	}
	b.packedFirst = sync.OnceValue(func() numeric.Packed { return numeric.Pack(b.u[0]) })
	if center {
		b.loadings = spanningLoadings(p.features, b.u)
	}
	return b, nil
}

// movingView takes any shuffle of view j that moves something as an example of all with its coordinates.
func (b *bases) movingView(j int, example resample.Shuffle) *movingView {
	return fit.Memoize(&b.moving, [2]any{j, example.Coordinates()}, func() *movingView {
		v := &movingView{movable: example.Movable(b.u[j])}
		if _, plain := example.Order(); plain {
			v.first = b.packedFirst()
			return v
		}
		v.first = numeric.Pack(example.Movable(b.u[0]))
		v.fixed = v.first.Cross(v.movable, nil)
		v.fixed.Sub(b.observed[j], v.fixed)
		return v
	})
}

// cross returns (Pi Ui)'(Pj Uj) for i < j.
func (b *bases) cross(shuffles []resample.Shuffle, i, j int) *mat.Dense {
	if i > 0 || shuffles[0].Moves() {
		return numeric.CrossProduct(shuffles[i].Apply(b.u[i]), nil, shuffles[j].Apply(b.u[j]), nil)
	}
	if !shuffles[j].Moves() {
		return b.observed[j]
	}
	v := b.movingView(j, shuffles[j])
	cross := v.first.Cross(shuffles[j].Move(v.movable))
	if v.fixed != nil {
		cross.Add(cross, v.fixed)
	}
	return cross
}

func (p *permutations) problem(names []string, shuffles []resample.Shuffle) problem {
	return newProblem(names, p.rows, p.views, func(r *reduction, i, j int) *mat.Dense {
		b, _ := p.bases(r.centred) // The problem has met any error.
		return b.cross(shuffles, i, j)
	})
}

func spanningLoadings(features []matrix.Matrix, u []*mat.Dense) (all []*mat.Dense) {
	for i := range features {
		x, dense := features[i].(*mat.Dense)
		if !dense {
			return nil
		}
		loadings := numeric.Loadings(x, u[i])
		if !spanned(x, loadings) {
			return nil
		}
		all = append(all, loadings)
	}
	return all
}

// spanned reports whether orthonormal directions explain all of each feature that varies.
func spanned(features, loadings *mat.Dense) bool {
	for j, norm := range numeric.Norms(features, numeric.Means(features)) {
		row := loadings.RawRowView(j)
		if norm > 0 && math.Abs(1-numeric.Dot(row, row)) > 1e-13 {
			return false
		}
	}
	return true
}

// measure fills in the correlations and any loadings without forming scores, unless only scores can tell.
// View i's scores of length 1 are Ui zi, with zi the columns of D times its coordinates, scaled to length 1.
// Two views' scores then correlate at zi' Ui'Uj zj.
func (p *permutations) measure(s solved, o *fit.Result) {
	b, _ := p.bases(s.centred)
	if !s.centred || len(b.loadings) != len(p.features) {
		return
	}
	count := len(s.axes)
	_, k := s.Coordinates[0].Dims()
	z := make([]*mat.Dense, count)
	for i, axes := range s.axes {
		z[i] = numeric.ScaleRows(mat.DenseCopyOf(s.Coordinates[i]), axes.Values)
		numeric.ScaleColumns(z[i], numeric.Reciprocals(1, numeric.Norms(z[i], make([]float64, k))))
	}
	// others[i] is the sum of the other views' scores, along Ui. own[i] and shared[i] are the
	// inner products of view i's scores with themselves and with that sum.
	others := make([]*mat.Dense, count)
	own := make([][]float64, count)
	shared := make([][]float64, count)
	allOwn := make([]float64, k)
	allShared := make([]float64, k)
	for i := range z {
		others[i] = mat.NewDense(s.axes[i].Rank(), k, nil)
		for j := range z {
			if j != i {
				floats.Add(others[i].RawMatrix().Data, numeric.Mul(s.cross(i, j), z[j]).RawMatrix().Data)
			}
		}
		own[i] = columnProducts(z[i], z[i])
		shared[i] = columnProducts(z[i], others[i])
		floats.Add(allOwn, own[i])
		floats.Add(allShared, shared[i])
	}
	o.Correlations = lists.Map(allShared, func(sum float64) float64 { return max(-1, min(1, sum/float64(count*(count-1)))) })
	for i, loadings := range b.loadings {
		lengths := make([]float64, k)
		for d := range lengths {
			lengths[d] = math.Sqrt(max(0, allOwn[d]-own[i][d]+(allShared[d]-2*shared[i][d])))
		}
		numeric.ScaleColumns(others[i], numeric.Reciprocals(1, lengths))
		// Both go side by side into one product, which reads the loadings once.
		left, right := fit.Halves(numeric.Mul(loadings, resample.SideBySide(z[i], others[i])))
		o.Loadings = append(o.Loadings, left)
		o.CrossLoadings = append(o.CrossLoadings, right)
	}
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
