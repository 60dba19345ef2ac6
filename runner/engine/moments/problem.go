package moments

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// problem is views side by side, in one pairing of their rows. It reduces them on its first call.
type problem = byCentring[*reduction]

// reduction is all that a solver sees of a problem, with the directions that it refers to.
// Its crosses are Ui'Uj, and are nil if a view has no directions.
type reduction struct {
	host.Reduced
	centred bool
	axes    []*axes
}

// chain is a list of decompositions that can be a map's key.
type chain struct {
	last   *decomposition
	before any
}

func problemOf(task fit.Task, names []string) problem {
	if task.Shuffles != nil {
		return onceEach(permutationsOf(task).problem(names, task.Shuffles))
	}
	views := viewsOf(task)
	newest, key := newestOf(views)
	return fit.Memoize(&newest.problems, key, func() problem { return asStored(names, views) })
}

// newestOf returns the view in which to keep what some views share, and the key for that.
func newestOf(views []*view) (newest *view, key any) {
	newest = views[0]
	for _, v := range views {
		key = chain{v.decomposition, key}
		if v.serial > newest.serial {
			newest = v
		}
	}
	return newest, key
}

// sameShuffles reports whether two tasks, such as a fold's candidates, have the very same views and shuffles.
func sameShuffles(a, b fit.Task) bool {
	return a.Shuffles != nil && b.Shuffles != nil && &a.Shuffles[0] == &b.Shuffles[0] && slices.Equal(a.Views, b.Views)
}

// asStored pairs the views' rows as they are.
func asStored(names []string, views []*view) problem {
	parts := lists.Map(views, func(v *view) *decomposition { return v.decomposition })
	return onceEach(newProblem(names, views[0].rows, parts, func(r *reduction, i, j int) *mat.Dense {
		if scatter := parts[i].pooled.scatter(parts[j].pooled, r.centred); scatter != nil {
			return r.axes[i].CrossFrom(r.axes[j].Basis, func() *mat.Dense { return scatter })
		}
		return r.axes[i].Cross(r.axes[j].Basis)
	}))
}

func newProblem(names []string, rows int, views []*decomposition, cross func(r *reduction, i, j int) *mat.Dense) problem {
	return func(center bool) (*reduction, error) {
		r := &reduction{Reduced: host.Reduced{Rows: rows}, centred: center, axes: make([]*axes, len(views))}
		errs := make([]error, len(views))
		numeric.Spread(len(views), func(_, i int) { r.axes[i], errs[i] = views[i].axes(center) })
		for i, err := range errs {
			if err != nil {
				return nil, fmt.Errorf("view %s: %w", names[i], err)
			}
		}
		if slices.Min(r.ranks()) == 0 {
			return r, nil
		}
		for j, a := range r.axes {
			r.Variances = append(r.Variances, a.Variances())
			for i := range j {
				r.Crosses = append(r.Crosses, cross(r, i, j))
			}
		}
		return r, nil
	}
}

func (r *reduction) ranks() []int { return lists.Map(r.axes, (*axes).Rank) }

// cross correlates view i's directions (rows) with view j's.
func (r *reduction) cross(i, j int) mat.Matrix {
	if i > j {
		return r.Crosses[numeric.Pair(j, i)].T()
	}
	return r.Crosses[numeric.Pair(i, j)]
}

// squaredCovariance is that of a [fit.Result]. Turning the views to their principal directions leaves it unchanged.
func (r *reduction) squaredCovariance() (total float64) {
	if len(r.axes) != 2 || !r.centred {
		return 0
	}
	for i, first := range r.Variances[0] {
		for j, correlation := range r.Crosses[0].RawRowView(i) {
			total += first * r.Variances[1][j] * correlation * correlation
		}
	}
	return total
}

// crossValues bounds the size of the crosses that only this task needs.
func crossValues(task fit.Task) (values int) {
	if task.Shuffles == nil {
		return 0
	}
	earlier := 0
	for _, v := range viewsOf(task) {
		values += earlier * v.rank
		earlier += v.rank
	}
	return values
}
