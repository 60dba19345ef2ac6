package moments

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
)

// groupColumns is enough for a product to run at full speed.
const groupColumns = 48

// group gathers the solutions of one reduction, such as a fold's candidates, so that one product scores the test
// rows for them all. A column of a product has the same bits whatever its neighbours.
type group struct {
	want    fit.Want
	each    func(task int, fitted *fit.Result) error
	members []solved
	columns int
}

func (g *group) add(s solved) error {
	if len(g.members) > 0 && (s.reduction != g.members[0].reduction || g.columns >= groupColumns) {
		if err := g.flush(); err != nil {
			return err
		}
	}
	g.members = append(g.members, s)
	g.columns += s.dimensions()
	return nil
}

// flush hands on the members' outcomes.
func (g *group) flush() error {
	if len(g.members) > 0 && !needsModel(g.want) {
		for view, axes := range g.members[0].axes {
			g.scoreTestRows(view, axes)
		}
	}
	for _, s := range g.members {
		fitted, err := s.outcome(g.want)
		if err == nil {
			err = g.each(s.index, fitted)
		}
		if err != nil {
			return err
		}
	}
	g.members, g.columns = g.members[:0], 0
	return nil
}

func (g *group) scoreTestRows(view int, a *axes) {
	if a.testScores == nil {
		return
	}
	coordinates := mat.NewDense(a.Rank(), g.columns, nil)
	g.eachPart(coordinates, func(s *solved, part *mat.Dense) { part.Copy(s.Coordinates[view]) })
	scores := a.testScores(coordinates)
	g.eachPart(scores, func(s *solved, part *mat.Dense) { s.tested = append(s.tested, mat.DenseCopyOf(part)) })
}

// eachPart visits each member with its own columns of x.
func (g *group) eachPart(x *mat.Dense, visit func(*solved, *mat.Dense)) {
	first := 0
	for i := range g.members {
		s := &g.members[i]
		visit(s, x.Slice(0, x.RawMatrix().Rows, first, first+s.dimensions()).(*mat.Dense))
		first += s.dimensions()
	}
}
