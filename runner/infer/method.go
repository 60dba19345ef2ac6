package infer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Methods are all that a workflow can name.
var Methods = []Method{Simple{}, Stepwise{}, CrossValidated{}, HeldOut{}}

// Method is one way to test a model's dimensions. It says what is observed and what chance gives; [Test.Run] makes the p-values.
type Method interface {
	Traits() Traits
	// Fits counts those that it makes for a model of k dimensions, besides any [Traits.Refits].
	Fits(t Test, k int) int
	Measure(ctx context.Context, in Input) (*Evidence, error)
	// Describe gives the report's words for a finished test.
	Describe(t Test, r *results.Permtest) results.TestWords
}

// Traits are what a method needs, and what may be assumed of it.
type Traits struct {
	// Name is the method's in a workflow.
	Name string
	// Folds and Holdout say which rows it measures, that the model has not seen. With neither, it measures the training rows.
	Folds, Holdout bool
	// Refits says that it needs [Input.Refits], and NeedsWeights that it cannot go past dimension 1 of a nonlinear model.
	Refits, NeedsWeights bool
	// IgnoresConfounds says that it shuffles rows as the recipes leave them.
	IgnoresConfounds bool
	// FirstOnly says that only dimension 1 has a valid p-value.
	FirstOnly bool
}

func (t Traits) onTestRows() bool { return t.Folds || t.Holdout }

// MethodName is that of one of the [Methods], or [Auto].
type MethodName string

// Auto leaves the choice to the step.
const Auto MethodName = "auto"

// Choices lists the names, for workflows.
func (MethodName) Choices() []string {
	return append([]string{string(Auto)}, lists.Map(Methods, func(m Method) string { return m.Traits().Name })...)
}

// Method is nil for [Auto].
func (name MethodName) Method() Method {
	at := slices.IndexFunc(Methods, func(m Method) bool { return m.Traits().Name == string(name) })
	if at < 0 {
		return nil
	}
	return Methods[at]
}

// Input is what a method measures.
type Input struct {
	Test
	Model
	// Refits has a row for each permutation, with the training correlations of the model's own settings
	// on the shuffled views, or NaN where that fit failed. It is nil unless the method needs it.
	Refits *mat.Dense
	// refitting is nil unless the method or the test of features needs refits.
	refitting *refitting
	// Failures counts the permutations, and collects those that could not be fitted.
	Failures *fit.Tally
}

// Evidence is what a method has measured.
type Evidence struct {
	// Dimensions has a claim for each, and Views, if the method tests those, the same for each view.
	Dimensions []Claim
	Views      []ViewClaims
	// Correlations and Pairs are the observed ones, and NullCorrelations has a row for each permutation.
	Correlations     []float64
	Pairs            []results.Pair
	NullCorrelations *mat.Dense
	// TestScores has each tested view's, for the test of features. It is nil if the method measures training rows.
	TestScores []*mat.Dense
	// Replicated lists the dimensions, from 0, whose scores correlate clearly in the test rows, each taken by itself.
	Replicated []int
	// InFolds is set if no permutation took a row out of its folds.
	InFolds bool
	// Overall is nil unless that test was made.
	Overall *results.OverallTest
	// Caveats say where the method cannot be trusted, and Warnings what went wrong this time.
	Caveats, Warnings []string
}

// Claim is an observed statistic, and what it is in each permutation. NaN there stands for a failed fit.
type Claim struct {
	Observed float64
	Null     []float64
	// Floor is the least p-value that the claim may get.
	Floor float64
}

// ViewClaims say, for each dimension, that one view takes part.
type ViewClaims struct {
	Name       string
	Dimensions []Claim
}
