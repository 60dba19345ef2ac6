package prep

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() { registerStage("refill", &Refilled{}) }

// refill replaces impute's guesses by what the confounds predict, so that a later regress_out or combat leaves no residual of them.
// No workflow names it. It stands before a pca that comes between the two, since pca mixes the guesses into all columns.
type refill struct{ RegressOut }

// withRefill puts one into the recipe if it needs one. It may change r.
func withRefill(r Recipe) Recipe {
	r = slices.DeleteFunc(r, IsA[*refill])
	at := slices.IndexFunc(r, func(op Operation) bool { return !op.Traits().KeepsFeatures })
	if at < 0 || !slices.ContainsFunc(r[:at], IsA[*Impute]) || !slices.ContainsFunc(r[at:], regresses) {
		return r
	}
	all := &refill{}
	for _, op := range r[at:] {
		if regresses(op) {
			later := op.(reader).reads()
			all.Columns = lists.AppendNew(all.Columns, later.Columns...)
			all.Categorical = lists.AppendNew(all.Categorical, later.Categorical...)
			all.Squares = lists.AppendNew(all.Squares, later.Squares...)
			all.Impute = all.Impute || later.Impute
			all.Totals = all.Totals || later.Totals
		}
	}
	return slices.Insert(r, at, Operation(all))
}

func regresses(op Operation) bool { return IsA[*RegressOut](op) || IsA[*Combat](op) }

func (*refill) Name() string { return "refill" }

func (op *refill) Traits() Traits {
	return Traits{Words: "set to the confounds' prediction in any gaps", Missing: Passes, AnyValue: !op.Totals, KeepsFeatures: true}
}

func (op *refill) learn(in input) (Stage, error) {
	regression, err := op.RegressOut.learn(in)
	if err != nil {
		return nil, err
	}
	return &Refilled{*regression.(*Residual)}, nil
}

// Refilled gives each guessed cell the regression's prediction, and leaves all others.
type Refilled struct{ Residual }

func (r *Refilled) apply(in input) (matrix.Matrix, error) {
	design, err := newDesign(r.Confounds, in)
	if err != nil {
		return nil, err
	}
	residuals := r.subtract(input{x: in.x}, design)
	out := mat.DenseCopyOf(in.x)
	for i, j := range in.guessed() {
		out.Set(i, j, out.At(i, j)-residuals.At(i, j))
	}
	return out, nil
}
