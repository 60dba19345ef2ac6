package fit

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
)

// Loader turns preprocessed views into a form of its own. It is safe for concurrent use.
type Loader interface {
	// Load readies a view for tasks.
	Load(view *PreparedView, use Use) (Loaded, error)
}

// Use says what a loaded view will serve.
type Use struct {
	// Reused is set if it serves many batches. It is released after the last.
	Reused bool
	// ScoresOnly is set if only scores are wanted of it, and every fit centres it.
	ScoresOnly bool
}

// Engine fits estimators to the views that it has loaded.
type Engine interface {
	Loader
	// Fit calls each once for every task, in any order, on the caller's goroutine.
	Fit(ctx context.Context, batch Batch, each func(task int, fitted *Result) error) error
	// Transform scores rows of one view with a saved state. The deviation is nil if the model gives none.
	Transform(ctx context.Context, e *catalog.Estimator, state []byte, view int, x *mat.Dense) (scores *mat.Dense, deviation []float64, err error)
}

// Engines gives the engine for an estimator.
type Engines func(*catalog.Estimator) Engine

// Loaded is a view in an engine's own form.
type Loaded interface {
	// Bytes is the memory that it takes once it has been fitted to.
	Bytes() int64
	Release()
}

// Batch is some fits of one estimator.
type Batch struct {
	Estimator *catalog.Estimator
	ViewNames []string
	Want      Want
	Tasks     []Task
}

// Task is a trial whose views are loaded.
type Task struct {
	Views []Loaded
	// Shuffles is nil, or has an entry per view.
	Shuffles []resample.Shuffle
	// Features are the columns whose loadings are wanted, by view.
	Features []matrix.Matrix
	Params   sdk.Params
	Seed     uint64
	// Target is the training rows' standardised outcome, if the estimator takes it.
	Target *mat.Dense
}

// Want says what a [Result] holds besides diagnostics and the test rows' scores.
type Want struct {
	// Scores, Correlations, Loadings and CrossLoadings are those of the training rows. An engine
	// that has no cheaper way to the last three gives the scores in their place.
	Scores, Correlations, Loadings, CrossLoadings bool
	Weights                                       bool
	// Details are also the state to save.
	Details bool
}

// Training reports whether anything is wanted of the training rows.
func (w Want) Training() bool { return w.Scores || w.Correlations || w.Loadings }

// ofEngine is what to ask of one if some rows are incomplete. It cannot tell the filled rows, so it gives scores in place of all that follows from them.
func (w Want) ofEngine(incomplete bool) Want {
	if !incomplete {
		return w
	}
	return Want{Scores: true, Weights: w.Weights, Details: w.Details}
}

// Result is what came of a trial. Its lists of matrices are by view, and each matrix has a column
// per dimension. Where no details or weights are wanted, the dimensions' signs are arbitrary.
type Result struct {
	// Failure is the estimator's own error, or the recipe's in a split. Nothing else is set then.
	Failure string
	sdk.Diagnostics
	// Train and Test are scores, with NaN for a row that lacks the view. Train follows the rows as they were shuffled.
	Train, Test []*mat.Dense
	// Correlations are those of Train, averaged over the pairs of views.
	Correlations []float64
	// Loadings correlate each feature with its own view's scores, and CrossLoadings
	// with the mean of the other views' standardised scores.
	Loadings, CrossLoadings []*mat.Dense
	// Weights have a row for each column that the recipe gave, and are nil for a nonlinear model.
	Weights []*mat.Dense
	Details []Details
	// SquaredCovariance is the sum of the squares of two views' cross-covariances. An engine that has it at hand gives it with the details, and otherwise it is 0.
	SquaredCovariance float64
	// State is the model as the estimator saved it, or nil.
	State []byte
	// Views are what the trial was fitted to, and Leftover what their recipes left of the confounds in Test. Engines leave both unset.
	Views    []*PreparedView
	Leftover Leftover
	// Target is that of the training rows, and TestTarget that of a fold's test rows. Both are nil without an outcome.
	Target, TestTarget *readout.Target
}

// Details are one view's. What the model lacks is nil.
type Details struct {
	Directions, Importance *mat.Dense
	// Shapes has the first feature's grid points, then the second's, and so on.
	Shapes                        *mat.Dense
	TrainDeviation, TestDeviation []float64
	// Shares are those of the view's variance that each factor explains, and then that of all together.
	Shares []float64
}

// valuesAtOnce bounds the numbers that exist only for the sake of one batch.
const valuesAtOnce = 2 << 20

// InParts fits a batch in parts, few enough at a time if each task brings so many numbers of its own.
func (b Batch) InParts(values int, fit func(part Batch, first int) error) error {
	size := max(1, valuesAtOnce/max(1, values))
	for first := 0; first < len(b.Tasks); first += size {
		part := b
		part.Tasks = b.Tasks[first:min(first+size, len(b.Tasks))]
		if err := fit(part, first); err != nil {
			return err
		}
	}
	return nil
}

// Shuffle returns one view's, which moves nothing if the task has none.
func (t Task) Shuffle(view int) resample.Shuffle { return shuffleOf(t.Shuffles, view) }

func shuffleOf(shuffles []resample.Shuffle, view int) resample.Shuffle {
	if shuffles == nil {
		return resample.Shuffle{}
	}
	return shuffles[view]
}
