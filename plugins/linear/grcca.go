package linear

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Names of GRCCA's own parameters.
const (
	featureGroups = "feature_groups"
	meanPenalty   = "mu"
)

// leastMeanPenalty stands in for a mu of 0, at which R would be infinite.
const leastMeanPenalty = 1e-8

// grcca is MCCA with B_i = (1-c) S_ii + c (I - H + mu H), where H replaces each weight by its group's mean
// (Tuzhilina, Tozzi and Hastie, 2023). With R = I + (1/√mu - 1) H, its weights are R times those of MCCA on X_i R.
type grcca struct{ sdk.LinearLoader }

func (grcca) Spec() sdk.Spec {
	return sdk.Spec{
		Name:    "GRCCA",
		Title:   "group-regularised canonical correlation analysis",
		Summary: "Ridge CCA that shrinks each feature's weight towards the mean of its group, such as a pathway.",
		Citation: "Tuzhilina, E., Tozzi, L. and Hastie, T. (2023). Canonical correlation analysis in high dimensions " +
			"with structured regularization. Statistical Modelling, 23, 203-227.",
		Linear: true, TakesAnnotations: true, PrepareUses: []string{sdk.Center, meanPenalty},
		Params: []sdk.Param{
			{
				Name: featureGroups, Title: "grouping of features", Type: sdk.String, PerView: true,
				Help: "column of a view's annotations that gives each feature's group; if unset, any column named feature_groups, or else plain ridge",
			},
			{
				Name: shrinkage, Title: "shrinkage", Type: sdk.Float, Default: 0.0, PerView: true, Range: sdk.AtLeast(0).AtMost(1),
				Help: "shrinkage of the weights towards their groups' means; the groups need it above 0. Standardize first",
			},
			{
				Name: meanPenalty, Title: "relative penalty on group means", Type: sdk.Float, Default: 0.0, PerView: true, Range: sdk.AtLeast(0),
				Help: "penalty on the groups' mean weights, relative to c; 0 leaves them free, and 1 is MCCA",
			},
		},
	}
}

// groupedView is what the fits of one view share. The groups come only with a fit, so the first one decomposes it.
type groupedView struct {
	x      *mat.Dense
	center bool
	means  []float64
	// stretch is 1/√mu - 1.
	stretch float64

	mutex  sync.Mutex
	groups grouping
	basis  *numeric.Basis
}

func (grcca) Prepare(_ context.Context, req sdk.PrepareRequest) (any, error) {
	mu := max(req.Params.Float(meanPenalty), leastMeanPenalty)
	v := &groupedView{x: req.View, center: req.Params.Bool(sdk.Center), means: numeric.Means(req.View), stretch: 1/math.Sqrt(mu) - 1}
	if !v.center {
		clear(v.means)
	}
	return v, nil
}

// decompose returns the basis of XR.
func (v *groupedView) decompose(groups grouping) (*numeric.Basis, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.basis != nil && slices.Equal(v.groups.of, groups.of) {
		return v.basis, nil
	}
	x := v.x
	if groups.count() > 0 {
		// Centring first keeps large means from costing digits.
		x = numeric.Centered(x, v.means)
		groups.stretchRows(x, v.stretch)
	}
	basis, err := numeric.NewBasis(x, v.center)
	if err != nil {
		return nil, err
	}
	v.groups, v.basis = groups, basis
	return basis, nil
}

func (e grcca) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (grcca) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	groups, err := groupingsOf(req)
	if err != nil {
		return nil, err
	}
	bases, ranks := make([]*numeric.Basis, len(req.Views)), make([]int, len(req.Views))
	for i, view := range req.Views {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if bases[i], err = view.State.(*groupedView).decompose(groups[i]); err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
		ranks[i] = bases[i].Rank()
	}
	if err := sdk.CheckRanks(req.Names, ranks, req.Params.Dimensions()); err != nil {
		return nil, err
	}
	views := numeric.NewMultiview(bases)
	views.Cross = func(i, j int) *mat.Dense {
		return numeric.CrossProduct(bases[i].U(), req.Views[i].Order, bases[j].U(), req.Views[j].Order)
	}
	components, err := views.MCCA(perView(req.Params, shrinkage, len(bases)), req.Params.Dimensions())
	if err != nil {
		return nil, err
	}
	model := &sdk.LinearModel{Outcome: sdk.Diagnostics{Warnings: groupWarnings(req, groups, ranks)}}
	for i, basis := range bases {
		view := req.Views[i].State.(*groupedView)
		weights := mat.DenseCopyOf(basis.Expand(components.Coordinates[i]).T())
		groups[i].stretchRows(weights, view.stretch)
		model.Views = append(model.Views, sdk.LinearView{Means: view.means, Weights: mat.DenseCopyOf(weights.T())})
	}
	if !req.AnySign {
		signs := numeric.Signs(numeric.Loadings(req.Views[0].X, bases[0].Scores(components.Coordinates[0])))
		for _, view := range model.Views {
			numeric.ScaleColumns(view.Weights, signs)
		}
	}
	return model, nil
}

// groupWarnings tells of features without a group, and of too many unpenalised features or group means.
func groupWarnings(req sdk.PreparedRequest, groups []grouping, ranks []int) (warnings []string) {
	overfit := sdk.OverfitCheck{
		Names: req.Names, Ranks: slices.Clone(ranks), Penalties: perView(req.Params, shrinkage, len(ranks)),
		Rows: req.Views[0].X.RawMatrix().Rows, Advice: raiseShrinkage,
	}
	for i, own := range groups {
		if slices.Contains(own.of, noGroup) {
			warnings = append(warnings, fmt.Sprintf("some features of view %s have no group, so they get plain ridge", req.Names[i]))
		}
		if own.count() > 0 && overfit.Penalties[i] > 0 && req.Params.View(i).Float(meanPenalty) == 0 {
			overfit.Ranks[i], overfit.Penalties[i] = min(ranks[i], own.count()), 0
			overfit.Features, overfit.Advice = "unpenalised groups or features", "set c and mu above 0"
		}
	}
	if !slices.ContainsFunc(groups, func(own grouping) bool { return own.count() > 0 }) {
		warnings = append(warnings, "no view has groups of features, so GRCCA is MCCA; give the data set annotations, and name a column of them in feature_groups")
	}
	return append(warnings, overfit.Warnings()...)
}
