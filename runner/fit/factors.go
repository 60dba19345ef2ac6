package fit

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Joint factors come from all of a row's views at once. They would correlate with any view's scores, so they are only written out.

// factoring is an [Engine] whose models may have joint factors.
type factoring interface {
	// Factors takes NaN for all that the rows lack.
	Factors(ctx context.Context, e *catalog.Estimator, state []byte, views []*mat.Dense) (*mat.Dense, error)
}

func jointFactors(ctx context.Context, engines Engines, e *catalog.Estimator, state []byte, views []*mat.Dense) (*mat.Dense, error) {
	engine, ok := engines(e).(factoring)
	if !ok {
		return nil, fmt.Errorf("%s has no joint factors", e.Name)
	}
	return engine.Factors(ctx, e, state, views)
}

// addFactors gives a factor model those of its training and held-out rows.
func (s Session) addFactors(ctx context.Context, p Pipeline, result *results.Fit, state []byte, views []*PreparedView) (err error) {
	if !result.Factored() || state == nil {
		return nil
	}
	holdout := s.Data.Holdout
	train, test := make([]*mat.Dense, len(views)), make([]*mat.Dense, len(views))
	for i, view := range views {
		train[i], test[i] = view.Unfilled()
		if holdout != nil && !holdout.Has(i) {
			test[i] = absent.All(test[i].Dims())
		}
	}
	result.Factors, err = jointFactors(ctx, s.Engines, p.Estimator, state, train)
	if err == nil && holdout != nil {
		result.HoldoutFactors, err = jointFactors(ctx, s.Engines, p.Estimator, state, test)
	}
	return err
}
