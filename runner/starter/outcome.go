package starter

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/readout"
)

// supervisedPermutations is the most for a test that repeats the search twice, for the views and for the outcome.
const supervisedPermutations = 199

// supervision is the analysis of a study with an outcome.
type supervision struct {
	target *readout.Target
	// folds serves both the search and its outer folds. It is 0 if there are too few rows for that.
	folds int
	// guessed is set if whole numbers were taken for labels.
	guessed bool
}

// readOutcome takes a few whole numbers for labels, unless the user says otherwise, and reports that as a guess.
func (s *study) readOutcome() (target *readout.Target, guessed bool, err error) {
	rows, wanted := s.data.Train, s.wanted
	if rows.Samples == nil {
		return nil, false, errors.New("--outcome names a column of the samples table; give that file with --samples")
	}
	if wanted.Time != "" {
		target, err = readout.NewSurvivalOutcome(rows.Samples, rows.IDs, wanted.Time, wanted.Event, wanted.EventValue)
		return target, false, err
	}
	target, err = readout.NewTarget(rows.Samples, rows.IDs, wanted.Column, wanted.Categorical)
	guessed = errors.Is(err, readout.ErrAmbiguous)
	if guessed {
		target, err = readout.NewTarget(rows.Samples, rows.IDs, wanted.Column, new(true))
	}
	return target, guessed, err
}

func (s *study) supervise(p *plan) (*supervision, error) {
	rows := s.data.Train
	target, guessed, err := s.readOutcome()
	if err != nil {
		return nil, err
	}
	// Inside an outer fold, the smallest class must still stand in each fold, and each needs three rows.
	smallest := rows.Len() / 3
	if target.Labelled() {
		smallest = min(smallest, slices.Min(target.Counts()))
	}
	if target.IsSurvival() {
		smallest = min(smallest, target.EventCount())
	}
	fewestInner := 0
	if slices.Contains(p.totals, true) {
		fewestInner = 6 // The regression on totals uses up three.
	}
	for folds := 5; folds >= 2; folds-- {
		training := func(n int) int { return n * (folds - 1) / folds }
		if training(smallest) >= folds && training(training(rows.Len())) >= fewestInner && s.canSplit(folds, target) {
			return &supervision{target, folds, guessed}, nil
		}
	}
	return &supervision{target, 0, guessed}, nil
}

func (w *page) signature(s *study, p *plan) {
	target := s.outcome.target
	outcome := flow(reflect.ValueOf(s.wanted))
	switch {
	case s.outcome.guessed:
		wanted := *s.wanted
		wanted.Categorical = new(true)
		outcome = flow(reflect.ValueOf(wanted)) + "  # its few whole numbers seem to be labels; write false if they are amounts"
	case len(setKeys(*s.wanted)) == 1:
		outcome = quote(target.Name)
	}
	kind := "search"
	if s.outcome.folds == 0 {
		kind = "fit"
	}
	w.line("  model:\n    type: %s\n    input: clean\n    estimator: DIABLO  # a few features of each view that follow the outcome\n    outcome: %s", kind, outcome)
	w.line("    params: {latent_dimensions: %d}", min(p.dimensions, max(2, len(target.Classes)-1)))
	if s.outcome.folds == 0 {
		w.line("    # The rows, or those of the smallest class, are too few to tune keep.")
		return
	}
	widest := slices.Max(s.widths())
	counts := slices.DeleteFunc([]int{2, 5, 15, 50, 150}, func(count int) bool { return count >= widest })
	if len(counts) < 5 {
		counts = append(counts, widest)
	}
	w.line("    param_grid: {keep: %s}  # features per view and dimension; keep__VIEW tunes one view", list(counts, strconv.Itoa))
	w.line("    sequential: true  # one dimension after another\n    select: one_se  # the fewest features that do about as well as the best")
	w.line("    cv: %d\n    outer_cv: %[1]d  # for an accuracy that the tuning does not flatter", s.outcome.folds)
}
