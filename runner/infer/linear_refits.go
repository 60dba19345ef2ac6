package infer

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/ridge"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// allRows is the model's own views, along their principal directions.
type allRows struct {
	views []*ridge.Directions
	// loadings correlate each view's features with its U. Times a score's unit coordinates along U, they give that score's loadings.
	loadings []*mat.Dense
}

func newAllRows(m Model, study *adjusted) (*allRows, error) {
	prepared, err := m.Session.Data.Preprocess(m.Pipeline.Recipes)
	if err != nil {
		return nil, err
	}
	all := &allRows{}
	for i, view := range prepared {
		basis, err := view.Bases()(true)
		if err != nil {
			return nil, err
		}
		features, err := view.Features()
		if err != nil {
			return nil, err
		}
		if features == view.Train {
			ones := slices.Repeat([]float64{1}, basis.Rank())
			all.loadings = append(all.loadings, basis.Loadings(mat.DenseCopyOf(mat.NewDiagDense(len(ones), ones))))
		} else {
			all.loadings = append(all.loadings, matrix.Correlator(features)(numeric.UnitColumns(basis.U())))
		}
		if m.Session.Data.Train.Incomplete() {
			all.views = append(all.views, ridge.NewDirections(basis, study.scheme.Rows))
			continue
		}
		raw := study.session.Data.Raw(i)
		_, width := raw.Dims()
		pullBack := func(weights *mat.Dense) *mat.Dense { return view.Recipe[study.started[i]:].RawWeights(weights, width) }
		all.views = append(all.views, study.frameOf(raw).Directions(basis, lists.Range(study.scheme.Rows), pullBack))
	}
	return all, nil
}

// fold asks for the model's refits, and hands each to take.
func (a *allRows) fold(in Input, take func(run int, refit permuted, err error)) ridge.Fold {
	statistic, k := in.refitting.loadings.statistic(), in.dimensions()
	problem := ridge.Problem{Shrinkage: shrinkageOf(in.Pipeline), Dimensions: k, Take: func(first int, solved ridge.Solutions) {
		// Some refits go side by side into one product, which reads the loadings once.
		for runs := range slices.Chunk(lists.Range(len(solved.Errs)), max(1, 48/k)) {
			loadings := a.loadingsOf(solved, runs[0]*k, (runs[0]+len(runs))*k)
			for at, run := range runs {
				fitted := &fit.Result{Loadings: lists.Map(loadings, func(x *mat.Dense) *mat.Dense { return mat.DenseCopyOf(x.Slice(0, x.RawMatrix().Rows, at*k, (at+1)*k)) })}
				if solved.Errs[run] != nil {
					fitted = &fit.Result{Failure: solved.Errs[run].Error()}
				}
				refit, err := statistic.Of(fitted)
				take(first+run, refit, err)
			}
		}
	}}
	return ridge.Fold{Fold: resample.Fold{Train: lists.Range(in.Training.Rows)}, Views: a.views, Problems: []ridge.Problem{problem}}
}

// loadingsOf has, for each view, a column for each of some rows of the coordinates.
func (a *allRows) loadingsOf(solved ridge.Solutions, first, end int) (loadings []*mat.Dense) {
	for i, view := range a.views {
		scores := numeric.ScaleRows(mat.DenseCopyOf(solved.Coordinates[i].Slice(first, end, 0, view.Rank()).T()), view.Values)
		numeric.ScaleColumns(scores, numeric.Reciprocals(1, numeric.Norms(scores, make([]float64, end-first))))
		loadings = append(loadings, numeric.Mul(a.loadings[i], scores))
	}
	return loadings
}
