package prep

import (
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Progress is training rows after the start of a recipe. Several recipes can go on from it, at the same time.
type Progress struct {
	Fitted Fitted
	Rows   matrix.Matrix
	// Features are what [Recipe.OwnFeatures] would give, or nil if that takes further work.
	Features matrix.Matrix

	raw     matrix.Matrix
	names   []string
	basis   func() (*principalAxes, error)
	purpose Purpose
}

// Purpose says what will be asked of a learnt recipe.
type Purpose int

const (
	// ForModel is all training rows, of which a saved model must give the very bits.
	ForModel Purpose = iota
	// ForFold is a recipe that is applied to test rows, and not saved.
	ForFold
	// ForResample is one that only takes weights back to the features.
	ForResample
	// forLoadings is features that the recipe has dropped, which are no reason to refuse it.
	forLoadings
)

// decomposing is an operation that needs only the rows' principal directions, whatever its options.
type decomposing interface {
	// learnFrom also gives the stage's rows, unless the purpose needs it to be applied.
	learnFrom(*principalAxes, Purpose) (_ Stage, rows *mat.Dense, _ error)
}

// Start is training rows before any operation.
func Start(x matrix.Matrix, features []string, purpose Purpose) *Progress {
	p := newProgress(Fitted{}, x, x)
	p.names = features
	p.purpose = purpose
	return p
}

func newProgress(fitted Fitted, rows, raw matrix.Matrix) *Progress {
	basis := sync.OnceValues(func() (*principalAxes, error) { return newPrincipalAxes(matrix.Dense(rows)) })
	return &Progress{Fitted: fitted, Rows: rows, Features: rows, raw: raw, basis: basis}
}

// Take returns the progress of some rows, or of all for nil. It suits only operations that are [Recipe.RowWise].
func (p *Progress) Take(rows []int, features []string, purpose Purpose) *Progress {
	taken := newProgress(p.Fitted, matrix.Rows(p.Rows, rows), matrix.Rows(p.raw, rows))
	taken.names = features
	taken.purpose = purpose
	return taken
}

// Learn learns further operations. If the rows are spare, it may overwrite them.
func (p *Progress) Learn(ops Recipe, samples *table.Frame, spare bool) (*Progress, error) {
	for _, op := range ops {
		stage, rows, err := p.learn(op, input{spare: spare, samples: samples, raw: p.raw, done: p.Fitted, features: p.names, purpose: p.purpose})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", op.Name(), p.Fitted.trace(err, p.raw))
		}
		spare = spare || rows != p.Rows
		next := newProgress(append(slices.Clip(p.Fitted), stage), rows, p.raw)
		next.names = p.names
		next.purpose = p.purpose
		next.Features = p.featuresAfter(op, next)
		p = next
	}
	return p, nil
}

// learn gives the input its rows.
func (p *Progress) learn(op Operation, in input) (stage Stage, rows matrix.Matrix, err error) {
	if shared, ok := op.(decomposing); ok {
		return p.learnFromBasis(shared, in)
	}
	if regresses(op) || IsA[*CenterWithin](op) {
		if err := in.checkGuessesKnown(); err != nil {
			return nil, nil, err
		}
	}
	in = in.with(p.Rows, op.Traits().Sparse)
	if external, ok := op.(*External); ok {
		return external.learnWithRows(in)
	}
	if stage, err = op.learn(in); err == nil {
		rows, err = stage.apply(in)
	}
	return stage, rows, err
}

func (p *Progress) learnFromBasis(op decomposing, in input) (Stage, matrix.Matrix, error) {
	basis, err := p.basis()
	if err != nil {
		return nil, nil, err
	}
	stage, rows, err := op.learnFrom(basis, p.purpose)
	if err != nil || rows != nil {
		return stage, rows, err
	}
	applied, err := stage.apply(in.with(p.Rows, false))
	return stage, applied, err
}

// featuresAfter follows the rows until an operation makes new columns of them all.
func (p *Progress) featuresAfter(op Operation, next *Progress) matrix.Matrix {
	before, projected := next.Fitted.SplitAtProjection()
	switch {
	case before.Reduces() || projected != nil && op.Traits().AppliesToDropped:
		return nil
	case projected != nil:
		return p.Features
	}
	return next.Rows
}
