package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// crossValidated repeats the whole search in each permutation, and compares the
// winner's test correlations with the largest of each permutation's own winner.
func (t Test) crossValidated(ctx context.Context, m Model, r *results.Permtest, failures *fit.Tally) (err error) {
	session, search := m.Session, *t.Search
	if t.Training.confounds.Count() > 0 {
		if session.Data, search.Base.Recipes, err = linearised(session.Data, search.Base.Recipes); err != nil {
			return err
		}
	}
	analysis := fit.Analysis[permuted]{Settings: t.Search.Identity(), Fits: search.Fits(), Run: func(ctx context.Context, s fit.Session) (permuted, error) {
		return winnersCorrelations(ctx, s, &search)
	}}
	all := make([]permuted, 1+t.Permutations) // The observed data come first.
	err = session.Run(ctx, fit.Repeat(analysis, t.Training.Permuter, resample.Observed, t.Permutations, func(i int, p permuted) { all[i] = p }))
	if err != nil {
		return err
	}
	observed, null := all[0], all[1:]
	if observed.Failure != "" {
		return fmt.Errorf("cross-validating the model: %s", observed.Failure)
	}
	r.Correlations = observed.Correlations
	r.Null = correlationsOf(null, len(r.Correlations))
	r.NullLargest = lists.Map(null, func(p permuted) float64 {
		if p.Failure != "" {
			return math.NaN()
		}
		return slices.Max(p.Correlations)
	})
	r.PValues = lists.Map(r.Correlations, func(value float64) float64 { return resample.PValueAmong(r.NullLargest, value) })
	noteFailures(failures, "search of permutation", null)
	return nil
}

func winnersCorrelations(ctx context.Context, s fit.Session, search *tune.Plan) (permuted, error) {
	found, err := search.Run(ctx, s, false)
	if err != nil {
		return permuted{}, err
	}
	correlations := found.Rows[found.Best].Correlations
	switch {
	case found.Failure != "":
		return permuted{Failure: found.Failure}, nil
	case math.IsNaN(correlations[0]):
		return permuted{Failure: "the winner failed in a fold: " + found.Tally.Failed.Texts[0]}, nil
	}
	return permuted{Correlations: correlations}, nil
}

// linearised applies the start of each later view's recipe for good, so that residuals are taken on the scale on
// which confounds are removed. That start sees one view alone, and so cannot create an association.
func linearised(data *fit.Data, recipes []prep.Recipe) (*fit.Data, []prep.Recipe, error) {
	starts := make([]prep.Recipe, len(recipes))
	rests := slices.Clone(recipes)
	for view := 1; view < len(recipes); view++ {
		starts[view] = recipes[view].UpToLinear()
		rests[view] = recipes[view][len(starts[view]):]
	}
	views, err := data.Preprocess(starts)
	if err != nil {
		return nil, nil, err
	}
	return data.With(trainingRows(views)), rests, nil
}

func trainingRows(views []*fit.View) []*mat.Dense {
	return lists.Map(views, func(v *fit.View) *mat.Dense { return v.Train })
}
