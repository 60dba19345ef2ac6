// Package sdk is what a plugin author imports. An author declares an
// estimator's [Spec], writes Fit, which returns a [Model], and calls [Serve].
// A step of preprocessing is an [Operation].
// The runner supplies folds, permutations, p-values, caching and the report.
//
// These rules hold everywhere in the package. A view has one row per sample.
// Input matrices are finite, unless a spec says that it takes gaps.
// They are read-only: they may be memory-mapped, are
// shared between concurrent fits, and are valid only until the task ends.
// The same inputs and seed must give the same bits.
package sdk

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Family is a set of estimators and operations that one process serves.
type Family struct {
	Name       string
	Estimators []Estimator
	Operations []Operation
}

// Estimator fits models. Its methods are called concurrently.
// It may also implement [Preparer] or [Solver], and [Loader].
type Estimator interface {
	Spec() Spec
	// Fit learns a model. An error counts as a failed fit and is shown to the
	// user, so it should say which parameter to change. A long fit should
	// return ctx.Err() soon after ctx is done.
	Fit(ctx context.Context, req FitRequest) (Model, error)
}

// FitRequest holds the inputs of one fit.
type FitRequest struct {
	// Views have equal numbers of rows, at least two.
	Views []*mat.Dense
	// Names are the views' names, for warnings and errors.
	Names []string
	// Params are checked, with defaults filled in.
	Params Params
	// Seed is random_state if that is set, or else the workflow's seed.
	Seed uint64
	// Outcome is nil unless [Spec.TakesOutcome]. It has a row per sample, and a 0/1 column
	// per class or one column of numbers. Each column is centred and has variance 1.
	Outcome *mat.Dense
	// Annotations is nil unless [Spec.TakesAnnotations], and then has an entry per view.
	Annotations []*Annotations
}

// Model is a fitted estimator. It may also implement [Weighted], [Directed],
// [Ranked], [Shaped], [Uncertain], [Factored], [Diagnosed] and, so that it can be saved,
// [encoding.BinaryMarshaler].
type Model interface {
	// Transform returns the scores of some rows of one view, with one column
	// per latent dimension. A row's scores depend on that row alone.
	Transform(view int, x *mat.Dense) (*mat.Dense, error)
}

// Weighted is a linear model: a view's scores are its centred rows times its
// weights. The estimator declares this in [Spec.Linear].
type Weighted interface {
	// Weights has a row per feature and a column per dimension.
	Weights(view int) *mat.Dense
}

// Directed is a model fitted by deflation.
type Directed interface {
	// Directions are the weights that apply to the deflated views.
	Directions(view int) *mat.Dense
}

// Ranked is a model that can say how much it uses each feature.
type Ranked interface {
	// Importance has a row per feature and a column per dimension.
	Importance(view int) *mat.Dense
}

// Shaped is an additive model: a view's scores are a sum of one curve per feature.
type Shaped interface {
	// Shape evaluates one feature's curve, with a row per value of x and a
	// column per dimension.
	Shape(view, feature int, x []float64) *mat.Dense
}

// Uncertain is a model that gives a standard deviation with its scores.
type Uncertain interface {
	// Deviation has one value per row of x, common to all dimensions.
	Deviation(view int, x *mat.Dense) ([]float64, error)
}

// Factored is a model of latent factors, each of which may belong to only some of the views.
type Factored interface {
	// Shares are those of a view's variance that each factor explains, and that all explain together.
	Shares(view int) (each []float64, total float64)
	// Factors scores rows from all their views at once, with a column per factor. A row is NaN in a view that it lacks.
	Factors(views []*mat.Dense) (*mat.Dense, error)
}

// Diagnosed is a model that says how its fit went.
type Diagnosed interface {
	Diagnostics() Diagnostics
}

// Diagnostics reach result.json and the report.
type Diagnostics struct {
	// Objective is the training objective, or nil if there is none.
	Objective *float64
	// Unconverged is set when a solver stopped at its iteration limit.
	Unconverged bool
	// Iterations is 0 for an exact solver.
	Iterations int
	Warnings   []string
}

// Loader is an estimator whose models can be saved.
type Loader interface {
	// Load restores a model from what its MarshalBinary returned. The bytes
	// come from a user's file, so it must check them.
	Load(state []byte) (Model, error)
}

// Preparer is an estimator that can do one view's expensive work once for all
// row orders and candidates. The runner then calls these methods in place of
// Fit, whose answer they must give to rounding; see [PrepareAndFit].
type Preparer interface {
	// Prepare returns a state that concurrent fits share and must not change.
	// The state may keep req.View.
	Prepare(ctx context.Context, req PrepareRequest) (any, error)
	FitPrepared(ctx context.Context, req PreparedRequest) (Model, error)
}

// PrepareRequest holds one view and only what [Spec.PrepareUses] declares.
type PrepareRequest struct {
	View *mat.Dense
	// Params hold this view's values of per-view parameters.
	Params Params
	// Seed is 0 unless PrepareUses lists random_state.
	Seed uint64
}

// PreparedRequest is a [FitRequest] on prepared views.
type PreparedRequest struct {
	Views  []PreparedView
	Names  []string
	Params Params
	Seed   uint64
	// Outcome follows the samples of the fit, whatever the views' orders.
	Outcome     *mat.Dense
	Annotations []*Annotations
	// AnySign is set if only scores are wanted, whose signs the runner settles. It may save a pass over wide views.
	AnySign bool
}

// PreparedView is a view with the order in which its rows enter a fit.
type PreparedView struct {
	X     *mat.Dense
	State any
	// Order is a permutation: sample i of the fit is row Order[i] of X.
	// Nil keeps the rows as they are.
	Order []int
}
