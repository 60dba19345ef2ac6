package host

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk"
)

// Batch is a list of fits that a plugin runs one after another.
type Batch struct {
	Estimator *catalog.Estimator
	ViewNames []string
	Want      Want
	Tasks     []Task
	// SpareCores are held for the batch, besides the caller's own.
	SpareCores int

	// reductions has an entry per task if the estimator is a solver.
	reductions []*reduction
}

// Want says what results hold besides diagnostics and test scores.
type Want struct {
	TrainScores bool
	Weights     bool
	// Details are directions, importance, shapes, deviations and the saved
	// state, as far as the model has them.
	Details bool
}

// Task is one fit.
type Task struct {
	Views  []SharedView
	Params sdk.Params
	Seed   uint64
	// Outcome is nil unless the estimator takes it.
	Outcome *Matrix
}

// SharedView is one view's part of a task.
type SharedView struct {
	Train *Matrix
	// Order is nil or a permutation: sample i of the fit is row Order[i] of Train.
	Order []int
	// Test is nil or rows to score.
	Test *Matrix
	// Grid is nil or holds, in column j, the points at which to evaluate
	// feature j's shape function.
	Grid *Matrix
	// Annotations is nil unless the estimator takes them.
	Annotations *sdk.Annotations
}

// Result is a task's checked outcome.
type Result struct {
	// Failure is the error that the estimator itself returned, if it did.
	// Nothing else is set then.
	Failure     string
	Diagnostics sdk.Diagnostics
	Views       []ViewResult
	// State is the saved model, or nil.
	State []byte
}

// ViewResult holds finite matrices with a column per dimension. What was not
// wanted, or what the model lacks, is nil.
type ViewResult struct {
	// Train follows the rows of the training matrix as stored, not Order.
	Train *mat.Dense
	Test  *mat.Dense
	// Weights, Directions and Importance have a row per feature.
	Weights, Directions, Importance *mat.Dense
	// Shapes has the first feature's grid points, then the second's, and so on.
	Shapes                        *mat.Dense
	TrainDeviation, TestDeviation []float64
	// Shares are those of the view's variance that each factor explains, and then that of all together.
	Shares []float64
}
