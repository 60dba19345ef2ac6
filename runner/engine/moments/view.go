package moments

import (
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// view is a loaded view.
type view struct {
	// train and test are nil if the view serves only for scores, which its axes give.
	train, test *mat.Dense
	rows, rank  int
	tested      bool
	*decomposition
	// permutations holds what the shuffles of a test share, if this is the newest of its views.
	permutations fit.Memo
}

// decomposition is a view's principal directions, found when they are first needed.
type decomposition struct {
	axes byCentring[*axes]
	// pooled is nil unless the view's scatter can be added up from other folds' rows.
	pooled *pooledFold
	// serial orders decompositions by age.
	serial int64
	// problems holds those in which this is the newest view, by all their views. In an
	// older one, which many recipes may share, they would keep every partner in memory.
	problems fit.Memo
}

var serials atomic.Int64

// axes are the singular value decomposition X = U D Q' of a view's training rows.
type axes struct {
	*numeric.Basis
	// testScores is nil without test rows. It takes coordinates along Q.
	testScores func(*mat.Dense) *mat.Dense
}

type decompositionKey struct{}

func load(from *fit.PreparedView, use fit.Use, fewestProducts int) *view {
	rows, columns := from.Train.Dims()
	v := &view{train: from.Train, test: from.Test, rows: rows, rank: min(rows, columns), tested: from.Test != nil}
	switch {
	case from.Split == nil:
		// All steps share this one, whatever rows they go on to score.
		v.decomposition = fit.Memoize(from.Shared, decompositionKey{}, func() *decomposition { return decompose(from, nil, nil) })
	case use.ScoresOnly && columns > rows:
		v.train, v.test = nil, nil
		v.decomposition = decomposeForScores(from)
	default:
		v.decomposition = decompose(from, from.Test, poolFold(from, fewestProducts))
	}
	return v
}

// Bytes implements [fit.Loaded]. It counts the rows, and the axes that they will be given.
func (v *view) Bytes() int64 { return fit.Bytes(v.train, v.test) + 8*int64(v.rank*(2*v.rows+v.rank)) }

// Release implements [fit.Loaded]. The garbage collector does it all.
func (*view) Release() {}

func viewsOf(task fit.Task) []*view {
	return lists.Map(task.Views, func(loaded fit.Loaded) *view { return loaded.(*view) })
}

func decompose(from *fit.PreparedView, test *mat.Dense, pooled *pooledFold) *decomposition {
	return &decomposition{pooled: pooled, serial: serials.Add(1), axes: onceEach(axesOf(from, test, pooled))}
}

// decomposeForScores lets go of a wide view's features, since its coordinates give the same scores.
func decomposeForScores(from *fit.PreparedView) *decomposition {
	whole := axesOf(from, from.Test, nil)
	centred := once(func() (*axes, error) {
		a, err := whole(true)
		if err == nil && a.Rank() > 0 {
			a.Basis = a.Rotated()
		}
		return a, err
	})
	return &decomposition{serial: serials.Add(1), axes: func(bool) (*axes, error) { return centred() }}
}

func axesOf(from *fit.PreparedView, test *mat.Dense, pooled *pooledFold) byCentring[*axes] {
	train, bases := from.Train, from.Bases()
	return func(center bool) (a *axes, err error) {
		a = &axes{}
		if scatter := pooled.scatter(pooled, center); scatter != nil {
			a.Basis, err = numeric.NewBasisFrom(train, scatter)
		} else {
			a.Basis, err = bases(center)
		}
		if err == nil && test != nil && a.Rank() > 0 {
			a.testScores = scorerOf(a.Basis, test)
		}
		return a, err
	}
}

// scorerOf puts the test rows along Q once, unless they are so many that it costs little to put each fit's weights on the features.
func scorerOf(basis *numeric.Basis, test *mat.Dense) func(*mat.Dense) *mat.Dense {
	const many = 4
	if rows, columns := test.Dims(); rows >= many*columns {
		return func(coordinates *mat.Dense) *mat.Dense {
			return numeric.CenteredMul(test, basis.Means, basis.Expand(coordinates))
		}
	}
	// In columns, the rows are quickest to read.
	projected := basis.Project(test)
	return func(coordinates *mat.Dense) *mat.Dense { return numeric.CrossProduct(projected, nil, coordinates, nil) }
}
