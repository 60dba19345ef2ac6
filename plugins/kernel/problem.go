package kernel

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// manyLandmarks is where the cubic cost of a fit earns a warning.
const manyLandmarks = 2000

// problem is one fit on the views' kernel features.
type problem struct {
	sdk.PreparedRequest
	features []*features
}

// newProblem refuses more dimensions than a view has kernel features.
func newProblem(ctx context.Context, req sdk.PreparedRequest) (problem, error) {
	p := problem{PreparedRequest: req}
	limits := make([]sdk.Limit, len(req.Views))
	for i, view := range req.Views {
		f := view.State.(*features)
		switch {
		case f.Landmarks == nil:
			return p, sdk.ConstantViewError(req.Names[i])
		case len(f.variances) == 0:
			return p, fmt.Errorf("the kernel tells no training rows of view %s apart; return its parameters to their defaults", req.Names[i])
		}
		p.features = append(p.features, f)
		limits[i] = sdk.Limit{Dimensions: len(f.variances), Format: "%d independent kernel features"}
	}
	if err := sdk.CheckLimits(req.Names, limits, req.Params.Dimensions()); err != nil {
		return p, fmt.Errorf("%w, or use more landmarks (n_inducing) or a more flexible kernel", err)
	}
	return p, ctx.Err()
}

func (p problem) multiview() numeric.Multiview {
	views := numeric.Multiview{Cross: func(i, j int) *mat.Dense {
		a, b := p.features[i], p.features[j]
		cross, _ := b.crosses.With(&a.crosses, p.Views, i, j, func() (*mat.Dense, error) {
			return numeric.CrossProduct(a.unit, p.Views[i].Order, b.unit, p.Views[j].Order), nil
		})
		return cross
	}}
	for _, f := range p.features {
		views.Variances = append(views.Variances, f.variances)
	}
	return views
}

// model signs the components and folds each view's maps into one.
func (p problem) model(components numeric.Components) *model {
	first := p.features[0]
	deviations := make([]float64, len(first.variances))
	for d, variance := range first.variances {
		deviations[d] = math.Sqrt(variance)
	}
	scores := numeric.Mul(first.unit, numeric.ScaleRows(mat.DenseCopyOf(components.Coordinates[0]), deviations))
	signs := numeric.Signs(numeric.Loadings(p.Views[0].X, scores))

	m := &model{}
	for i, f := range p.features {
		coordinates := components.Coordinates[i]
		numeric.ScaleColumns(coordinates, signs)
		m.Views = append(m.Views, encoder{
			expansion:    f.expansion,
			Coefficients: numeric.Mul(f.toDirections, coordinates),
			Offset:       numeric.Mul(f.means, coordinates).RawRowView(0),
		})
		if count, _ := f.Landmarks.Dims(); count >= manyLandmarks {
			m.Outcome.Warnings = append(m.Outcome.Warnings, fmt.Sprintf(
				"view %s has %d landmarks, and a fit's time grows with the cube of that number; lower n_inducing for speed", p.Names[i], count))
		}
	}
	return m
}
