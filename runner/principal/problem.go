// Package principal reduces views to their principal directions, for the
// estimators that need no more than that. It holds the exact shortcuts that
// spare searches and permutation tests most passes over the rows.
package principal

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// View is training rows and optional test rows. They are decomposed once, when first needed.
type View struct {
	rows int
	axes byCentring[*Axes]
}

// Axes are a view's principal directions.
type Axes struct {
	*numeric.Basis
	// test is nil, or has the test rows' coordinates in its columns, where they are quickest to read.
	test *mat.Dense
}

// TestScores are those of the test rows for some coordinates, or nil if there are none.
func (a *Axes) TestScores(coordinates *mat.Dense) *mat.Dense {
	if a.test == nil {
		return nil
	}
	return numeric.CrossProduct(a.test, nil, coordinates, nil)
}

// NewView keeps its matrices, which must not change. scatter is nil, or a
// quicker way to the training rows' [numeric.Scatter] that may return nil.
func NewView(train, test *mat.Dense, scatter func() *mat.Dense) *View {
	return &View{train.RawMatrix().Rows, onceByCentring(func(center bool) (axes *Axes, err error) {
		var known *mat.Dense
		if center && scatter != nil {
			known = scatter()
		}
		if axes = new(Axes); known != nil {
			axes.Basis, err = numeric.NewBasisFrom(train, known)
		} else {
			axes.Basis, err = numeric.NewBasis(train, center)
		}
		if err == nil && test != nil && axes.Rank() > 0 {
			axes.test = axes.Project(test)
		}
		return axes, err
	})}
}

// Problem is views side by side, in one pairing of their rows. All fits to it share one reduction.
type Problem struct{ reduced byCentring[*Reduced] }

// Reduced is all that a solver sees of a problem.
type Reduced struct {
	Rows    int
	Centred bool
	Axes    []*Axes
	// Crosses correlate the directions of each pair of views, in the order of
	// [numeric.Pair]. They are nil if a view has no directions.
	Crosses []*mat.Dense
}

// NewProblem pairs the views' rows as they are stored. scatter is nil, or is
// for the views i < j what it is for a single one in [NewView].
func NewProblem(names []string, views []*View, scatter func(i, j int) *mat.Dense) *Problem {
	return newProblem(names, views, func(r *Reduced, i, j int) *mat.Dense {
		a, b := r.Axes[i].Basis, r.Axes[j].Basis
		if r.Centred && scatter != nil {
			if known := scatter(i, j); known != nil {
				return a.CrossFrom(b, func() *mat.Dense { return known })
			}
		}
		return a.Cross(b)
	})
}

func newProblem(names []string, views []*View, cross func(r *Reduced, i, j int) *mat.Dense) *Problem {
	return &Problem{onceByCentring(func(center bool) (*Reduced, error) {
		r, errs := &Reduced{Rows: views[0].rows, Centred: center, Axes: make([]*Axes, len(views))}, make([]error, len(views))
		numeric.Spread(len(views), func(_, i int) { r.Axes[i], errs[i] = views[i].axes[center]() })
		for i, err := range errs {
			if err != nil {
				return nil, fmt.Errorf("view %s: %w", names[i], err)
			}
		}
		if slices.Min(r.Ranks()) == 0 {
			return r, nil
		}
		for j := range views {
			for i := range j {
				r.Crosses = append(r.Crosses, cross(r, i, j))
			}
		}
		return r, nil
	})}
}

// Reduce does the work on its first call. An error fails the fit, and is meant for the user.
func (p *Problem) Reduce(center bool) (*Reduced, error) { return p.reduced[center]() }

// Ranks counts each view's directions.
func (r *Reduced) Ranks() []int {
	ranks := make([]int, len(r.Axes))
	for i, axes := range r.Axes {
		ranks[i] = axes.Rank()
	}
	return ranks
}

// cross correlates view i's directions (rows) with view j's.
func (r *Reduced) cross(i, j int) mat.Matrix {
	if i > j {
		return r.Crosses[numeric.Pair(j, i)].T()
	}
	return r.Crosses[numeric.Pair(i, j)]
}

// Solved is a solver's answer to a problem.
type Solved struct {
	*Reduced
	// Coordinates are each view's weights on its directions.
	Coordinates []*mat.Dense
}

// Scores are those of each view's training rows as they are stored.
func (s *Solved) Scores() []*mat.Dense {
	scores := make([]*mat.Dense, len(s.Axes))
	for i, axes := range s.Axes {
		scores[i] = axes.Scores(s.Coordinates[i])
	}
	return scores
}
