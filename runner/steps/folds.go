package steps

import (
	"cmp"
	"fmt"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// split cuts some training rows into folds; nil is all of them. Related rows stay together.
// An outcome's labels or events are spread evenly unless cv says otherwise.
func split(data *step.Data, cv workflow.CV, seed uint64, rows []int) (_ []resample.Fold, err error) {
	if err := data.CheckFolds(cv.Groups, cv.Column); err != nil {
		return nil, err
	}
	s := resample.Splitter{Folds: cv.Folds, Shuffle: cv.Shuffle, Repeats: cv.Repeats, Groups: data.GroupsOf(data.Train), Seed: seed}
	s.TestFraction = cv.TestFraction
	s.Time = data.TimeOf(data.Train)
	// A test of repeated folds is many times as quick if they share strata. More repeats than its usual three would lack variety.
	s.Strata = cv.Repeats == 2 || cv.Repeats == 3
	if cv.TestFraction > 0 {
		cv.Folds = 2 // A class needs a row on either side.
	}
	column, strata := data.Target.Strata()
	if strata != nil && cv.Column == "" {
		if err := checkStrata(data.Target.Take(rows), cv.Folds); err != nil {
			return nil, err
		}
		// Classes are numbered in sorted order, so no test row's label can change the folds among the others.
		s.Labels = strata
		if table.Fold(cv.Stratify) == table.Fold(column) {
			cv.Stratify = ""
		}
	}
	for _, key := range []struct {
		column string
		codes  *[]int
	}{{cv.Groups, &s.Groups}, {cv.Stratify, &s.Labels}, {cv.Column, &s.Given}} {
		if key.column == "" {
			continue
		}
		if *key.codes, err = data.Train.Codes(key.column); err != nil {
			return nil, err
		}
	}
	s.Patterns = data.Train.Patterns()
	if rows == nil {
		rows = lists.Range(data.Train.Len())
	}
	folds, err := s.SplitRows(rows)
	if err != nil && data.Groups != "" && cv.Groups == "" && cv.Column == "" {
		return nil, fmt.Errorf("the folds keep together the groups of %s, and %w", data.Describe(data.Groups), err)
	}
	if err != nil {
		return nil, err
	}
	if err := checkViews(data, folds); err != nil {
		return nil, err
	}
	return folds, checkLearnable(data.Target, folds)
}

// checkViews refuses folds in which too few rows have the same views.
func checkViews(data *step.Data, folds []resample.Fold) error {
	for i := 0; i < len(folds) && data.Train.Incomplete(); i++ {
		if err := data.CheckShared(folds[i].Train); err != nil {
			return fmt.Errorf("in fold %d, %w; use more folds, or leave that view out", i, err)
		}
		if !data.Train.Linked(folds[i].Test) {
			return fmt.Errorf("fold %d has under %d test samples with the same two views, which is too few for a correlation; use fewer folds", i, absent.FewestShared)
		}
	}
	return nil
}

// foldWords says how [split] cuts the rows.
func foldWords(data *step.Data, cv workflow.CV) string {
	if data.Time != "" && data.Groups == "" && cv.Column == "" {
		return fmt.Sprintf("%d-fold cross-validation on consecutive stretches of time, without the test samples' neighbours in training", cv.Folds)
	}
	column, _ := data.Target.Strata()
	cv.Stratify = cmp.Or(cv.Stratify, column)
	return cv.Words(data.Groups)
}
