package prep

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func init() {
	registerOperation(82, &Combat{})
	registerStage("combat", &BatchEffects{})
}

// Combat is the operation combat: the parametric empirical Bayes adjustment of Johnson, Li and Rabinovic (2007).
type Combat struct {
	Batch       string   `key:"batch" required:"true" help:"the column of samples that labels batches or sites"`
	Preserve    []string `key:"preserve" help:"columns of samples whose effects are kept; those with text are categorical"`
	Categorical []string `key:"categorical" help:"those of the preserved columns whose numbers are labels"`
	MeanOnly    bool     `key:"mean_only" help:"adjust the batches' means, and leave their variances"`

	// These are made once, because what serves several views or candidates is known by its address.
	declared *Covariates `digest:"-"`
	unscaled *Combat     `digest:"-"`
	declare  sync.Once   `digest:"-"`
}

// Name implements [Operation].
func (*Combat) Name() string { return "combat" }

// Help implements [Operation].
func (*Combat) Help() string {
	return "remove each batch's shift and scale, estimated from all features together (ComBat)"
}

// Traits implements [Operation].
func (op *Combat) Traits() Traits {
	moments := "mean and variance"
	if op.MeanOnly {
		moments = "mean"
	}
	words := fmt.Sprintf("adjusted for the %s of each %s by ComBat", moments, op.Batch)
	if len(op.Preserve) > 0 {
		words += ", preserving the effects of " + english.WordSeries(op.Preserve, "and")
	}
	return Traits{
		Words: words,
		Citation: "Johnson, W. E., Li, C. and Rabinovic, A. (2007). Adjusting batch effects in microarray expression data " +
			"using empirical Bayes methods. Biostatistics, 8, 118-127.",
		Missing: Passes, KeepsFeatures: true, AppliesToDropped: true, Erases: origin,
	}
}

// reads has tests allow for the batch, of which shrunken estimates leave a part in every view. They allow for the preserved
// columns too, which enter the adjustment of every view, even one that does not depend on them.
func (op *Combat) reads() *Covariates {
	op.declare.Do(func() {
		batch := []string{op.Batch}
		op.declared = &Covariates{Columns: slices.Concat(batch, op.Preserve), Categorical: slices.Concat(batch, op.Categorical), batches: true}
		op.unscaled = &Combat{Batch: op.Batch, Preserve: op.Preserve, Categorical: op.Categorical, MeanOnly: true}
	})
	return op.declared
}

// learn fits x = a + y'b + a batch's shift + residuals to each feature's observed rows, for the preserved covariates y.
func (op *Combat) learn(in input) (Stage, error) {
	stage, design, err := op.decompose(in)
	if err != nil {
		return nil, err
	}
	x := in.observed()
	if design.basis != nil {
		filled, err := design.fillGaps(x)
		if err != nil {
			return nil, err
		}
		stage.Slopes = design.slopes(filled, numeric.Means(filled))
	}
	batches := design.absorbed.members()
	stage.MeanOnly = op.MeanOnly || slices.ContainsFunc(batches, func(rows []int) bool { return len(rows) == 1 })
	stage.estimate(x, design.x, batches)
	if len(stage.Means)-len(stage.Unchanged) < 2 && in.purpose != forLoadings {
		return nil, fmt.Errorf("it needs two features that vary inside every %s; merge small batches, or use regress_out for this view", op.Batch)
	}
	return stage, nil
}

// decompose codes the samples, and refuses a design in which the batches cannot be told from what is preserved.
func (op *Combat) decompose(in input) (*BatchEffects, *decomposedDesign, error) {
	column, err := in.samples.LabelsAsWritten(op.Batch)
	if err != nil {
		return nil, nil, err
	}
	stage := &BatchEffects{Batch: learnConfound(column, true, false)}
	if stage.Preserved, err = (&Covariates{Columns: op.Preserve, Categorical: op.Categorical}).coding(in); err != nil {
		return nil, nil, err
	}
	d := &decomposedDesign{}
	if d.design, err = stage.design(in); err != nil || d.x == nil {
		return stage, d, err
	}
	all, err := resample.NewConfounds(d.x)
	if err != nil {
		return nil, nil, err
	}
	within := d.absorbed.demean(d.x)
	span, err := resample.NewConfounds(within)
	if err != nil {
		return nil, nil, err
	}
	if span.Count() < all.Count() {
		return nil, nil, fmt.Errorf("the batch %q is confounded with what is to be preserved (%s): in the training rows, an effect of the one "+
			"could as well be the other's; leave out of `preserve` what the batches determine, or merge batches", column.Name, suggest.List(op.Preserve, 10))
	}
	if len(column.Text)-len(stage.Batch.Levels)-span.Count() < 2 {
		return nil, nil, errors.New("the batches and the preserved columns leave nothing to estimate a variance from; use fewer columns or fewer levels")
	}
	d.span = func() (resample.Confounds, error) { return span, nil }
	d.basis, err = numeric.NewBasis(within, true)
	return stage, d, err
}

func (op *Combat) shortfalls(learnt Stage, view string) (warnings []string) {
	stage := learnt.(*BatchEffects)
	if stage.MeanOnly && !op.MeanOnly {
		warnings = append(warnings, fmt.Sprintf("combat adjusts only the means of view %s, because a %s has a single sample; "+
			"check the labels' spelling, or merge that batch with another", view, op.Batch))
	}
	if count := len(stage.Unchanged); count > 0 {
		warnings = append(warnings, fmt.Sprintf("combat leaves %s of view %s unchanged, for lack of variation inside a %s; regress_out would adjust every feature",
			english.Plural(count, "feature", ""), view, op.Batch))
	}
	return warnings
}

// BatchEffects map x to c + (x - c - shift) * factor, where c is the feature's mean plus the preserved covariates' part.
// Gaps, guesses at gaps and the rows of unknown batches stay as they are.
type BatchEffects struct {
	Batch     Confound  `cbor:"batch"`
	Preserved Confounds `cbor:"preserved,omitempty"`
	Means     []float64 `cbor:"means"`
	// Slopes has a row for each design column of Preserved. It is nil if none varies.
	Slopes *mat.Dense `cbor:"slopes,omitempty"`
	// Shifts and Factors have a row for each batch.
	Shifts  *mat.Dense `cbor:"shifts"`
	Factors *mat.Dense `cbor:"factors"`
	// MeanOnly says that all factors are 1, and Unchanged lists the features whose figures above change nothing.
	MeanOnly  bool  `cbor:"mean_only,omitempty"`
	Unchanged []int `cbor:"unchanged,omitempty"`
}

func (b *BatchEffects) effect() effect {
	return effect{sameColumns: true, byColumn: true, confounds: Confounds{b.Batch}, preserved: b.Preserved, batches: true}
}

func (b *BatchEffects) width(in int) (int, bool) {
	batches := len(b.Batch.Levels)
	coded := batches > 0 && b.Batch.valid() && b.Preserved.valid() && len(b.Means) == in && b.Shifts != nil && b.Factors != nil
	return in, coded && hasShape(b.Shifts, batches, in) && hasShape(b.Factors, batches, in) && (b.Slopes == nil || hasShape(b.Slopes, b.Preserved.width(), in))
}

// design has the rows' batches as its absorbed confound.
func (b *BatchEffects) design(in input) (d design, err error) {
	column, err := b.Batch.checked(in)
	if err != nil {
		return d, err
	}
	codes, _, known := b.Batch.groups(column)
	d.absorbed = &absorbed{Confound: b.Batch, levels: lists.Pick(known, codes)}
	d.x, err = b.Preserved.encode(in)
	return d, err
}

// centre sets dst to the means plus the part of one row of the covariates y.
func (b *BatchEffects) centre(dst []float64, y *mat.Dense, row int) {
	copy(dst, b.Means)
	if b.Slopes == nil {
		return
	}
	for k, v := range y.RawRowView(row) {
		numeric.Axpy(dst, v, b.Slopes.RawRowView(k))
	}
}

func (b *BatchEffects) apply(in input) (matrix.Matrix, error) {
	d, err := b.design(in)
	if err != nil {
		return nil, err
	}
	// A guess never had its batch's effect.
	var guesses []float64
	for i, j := range in.guessed() {
		guesses = append(guesses, in.x.At(i, j))
	}
	out := in.x
	if !in.spare {
		out = mat.DenseCopyOf(in.x)
	}
	centre := make([]float64, len(b.Means))
	for i, batch := range d.absorbed.levels {
		if batch < 0 {
			continue
		}
		b.centre(centre, d.x, i)
		row, shifts, factors := out.RawRowView(i), b.Shifts.RawRowView(batch), b.Factors.RawRowView(batch)
		for j, c := range centre {
			row[j] = c + (row[j]-c-shifts[j])*factors[j]
		}
	}
	for i, j := range in.guessed() {
		out.Set(i, j, guesses[0])
		guesses = guesses[1:]
	}
	return out, nil
}

// checkLabelled reports a sample that lacks one of the columns which combat reads.
func checkLabelled(samples *table.Frame, names, ids []string) error {
	columns, err := findLabels(samples, names)
	for _, column := range columns {
		row := slices.Index(column.Text, "")
		if row >= 0 {
			return fmt.Errorf("%s: sample %q has no %s, which combat needs; fill it in, or leave the sample out", samples.File, ids[row], column.Name)
		}
	}
	return err
}
