package steps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// bindOutcome gives the node's data the outcome. It refuses one that would reach the test rows' scores.
func bindOutcome(n *step.Node, outcome workflow.Outcome) error {
	data := n.Source.Data
	target, err := readOutcome(data.Train, outcome)
	if err != nil {
		return err
	}
	for _, covariates := range fit.Covariates(n.Source.Recipes) {
		for _, name := range target.ColumnNames() {
			if err := covariates.CheckOutcome(data.Train.Samples, name); err != nil {
				return err
			}
		}
		if err := checkVariesWithin(data, target, covariates.Grouping()); err != nil {
			return err
		}
	}
	for _, name := range target.ColumnNames() {
		if err := checkNoFeature(data, name, outcome); err != nil {
			return err
		}
	}
	if data, err = data.WithTarget(target); err != nil {
		return err
	}
	n.Source.Data = data
	return nil
}

func readOutcome(rows *dataset.Rows, outcome workflow.Outcome) (*readout.Target, error) {
	if outcome.Time != "" {
		return readout.NewSurvivalOutcome(rows.Samples, rows.IDs, outcome.Time, outcome.Event, outcome.EventValue)
	}
	return readout.NewTarget(rows.Samples, rows.IDs, outcome.Column, outcome.Categorical)
}

// checkVariesWithin refuses an outcome that goes with the means of the groups in a column, which may be "".
func checkVariesWithin(data *step.Data, target *readout.Target, column string) error {
	if column == "" {
		return nil
	}
	groups, err := data.Train.Codes(column)
	if err != nil || slices.ContainsFunc(resample.Members(groups), func(rows []int) bool { return !target.Take(rows).Constant() }) {
		return err
	}
	return fmt.Errorf("%q never varies within a %s, so center_within removes all that could predict it; take that operation out, and keep `blocks: %[2]s`", target.Name, column)
}

// checkNoFeature refuses a feature with the outcome's name, since it may be the outcome in any coding.
// With allow_same_name, it refuses only one that has the outcome's very values.
func checkNoFeature(data *step.Data, name string, outcome workflow.Outcome) error {
	if slices.ContainsFunc(data.SampleColumns(), func(column string) bool { return table.Fold(column) == table.Fold(name) }) {
		return fmt.Errorf("a view is made from %q, which would give the answer away; take it out of that view's `samples`", name)
	}
	column, _ := data.Train.Samples.LabelsAsWritten(name) // It has just been read.
	for v, view := range data.Views {
		for j, feature := range view.Features {
			if table.Fold(feature) != table.Fold(name) {
				continue
			}
			err := fmt.Errorf("%q is also a feature of %s, which would give the answer away; leave it out there with `exclude: [%q]`", name, view.File, feature)
			switch {
			case slices.Equal(mat.Col(nil, j, data.Train.X[v]), column.Numbers):
				return err
			case outcome.AllowSameName:
			case outcome.Time != "":
				return fmt.Errorf("%w or, if it is another measurement, add `allow_same_name: true` beside `time` and `event`", err)
			default:
				return fmt.Errorf("%w or, if it is another measurement, write `outcome: {column: %q, allow_same_name: true}`", err, name)
			}
		}
	}
	return nil
}

// scoringFor returns the scoring as it was written, or else the usual one for the outcome, which may be nil.
func scoringFor(written string, target *readout.Target, views int) (string, error) {
	ofOutcome := tune.Settings{Scoring: written}.ScoresOutcome()
	if target == nil {
		if ofOutcome {
			return "", fmt.Errorf(`scoring %s needs an outcome; add "outcome" with a column of samples`, written)
		}
		return cmp.Or(written, "mean_correlation"), nil
	}
	metrics := readout.MetricsOf(target)
	if written != "" && !ofOutcome && views == 1 {
		return "", fmt.Errorf("scoring %s needs two views; use %s", written, strings.Join(metrics, " or "))
	}
	if ofOutcome && !slices.Contains(metrics, written) {
		return "", fmt.Errorf("scoring %s does not suit the outcome %q; use %s", written, target.Name, strings.Join(metrics, " or "))
	}
	return cmp.Or(written, metrics[0]), nil
}

// outcomeError says that the outcome does not suit some folds.
type outcomeError struct{ error }

// checkStrata refuses a class, or events, with too few of some rows to stand in every fold.
func checkStrata(target *readout.Target, folds int) error {
	if !target.IsSurvival() {
		return checkClasses(target, folds)
	}
	events := target.EventCount()
	if events >= folds {
		return nil
	}
	advice := fmt.Sprintf("use at most %d folds, or more samples", events)
	if events < 2 {
		advice = "use more samples, or a commoner event"
	}
	return outcomeError{fmt.Errorf("%s marks %s in %d training samples, too few for %d folds; %s",
		target.Survival.Event, english.Plural(events, "event", ""), len(target.Values), folds, advice)}
}

func checkClasses(target *readout.Target, folds int) error {
	for class, count := range target.Counts() {
		if count > 0 && count < folds {
			advice := fmt.Sprintf("use at most %d folds, or merge", count)
			if count == 1 {
				advice = "merge"
			}
			return outcomeError{fmt.Errorf("%s %q has %s, too few for %d folds; %s or leave out that class with `where`",
				target.Name, target.Classes[class], english.Plural(count, "sample", ""), folds, advice)}
		}
	}
	return nil
}

// checkLearnable refuses a fold whose training rows have nothing to tell apart. target may be nil.
func checkLearnable(target *readout.Target, folds []resample.Fold) error {
	for f, fold := range folds {
		switch {
		case target == nil || target.Take(fold.Train).Informative():
		case target.IsSurvival():
			return outcomeError{fmt.Errorf("no training row of fold %d outlasts another's event, so there is nothing to learn of %s; use other folds or blocks", f, target.Name)}
		default:
			return outcomeError{fmt.Errorf("the training rows of fold %d all have the same %s, so there is nothing to learn; use other folds or blocks", f, target.Name)}
		}
	}
	return nil
}

// checkScorable refuses auc if a test fold has one class, and concordance if no test fold has a pair to count. target may be nil.
func checkScorable(scoring string, target *readout.Target, folds []resample.Fold) error {
	if target == nil || scoring != readout.AUC && scoring != readout.Concordance {
		return nil
	}
	informative := lists.Map(folds, func(fold resample.Fold) bool { return target.Take(fold.Test).Informative() })
	switch f := slices.Index(informative, false); {
	case scoring == readout.AUC && f >= 0:
		return fmt.Errorf("the test rows of fold %d all have the same %s, which leaves auc undefined; use balanced_accuracy, or other folds", f, target.Name)
	case !slices.Contains(informative, true):
		return errors.New("in no fold does a test row outlast another's event, which leaves concordance undefined; use larger folds")
	}
	return nil
}

// classWarnings names the classes that some fold's training rows lack.
func classWarnings(target *readout.Target, folds []resample.Fold) (warnings []string) {
	if !target.Labelled() {
		return nil
	}
	for class, label := range target.Classes {
		if slices.ContainsFunc(folds, func(fold resample.Fold) bool { return !slices.Contains(target.Take(fold.Train).Values, float64(class)) }) {
			warnings = append(warnings, fmt.Sprintf("one fold tests all samples with %s %q, so they count as predicted wrongly", target.Name, label))
		}
	}
	return warnings
}
