package steps

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// blocksOf returns each row's block, or nil if the data set has none.
func blocksOf(data *step.Data, rows *dataset.Rows) []int {
	if data.Blocks == "" {
		return nil
	}
	codes, _ := rows.Codes(data.Blocks) // Loading checked it.
	return codes
}

// split cuts some training rows into folds; nil is all of them.
func split(data *step.Data, cv workflow.CV, seed uint64, rows []int) (_ []resample.Fold, err error) {
	s := resample.Splitter{Folds: cv.Folds, Shuffle: cv.Shuffle, Repeats: cv.Repeats, Groups: blocksOf(data, data.Train), Seed: seed}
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
	if rows == nil {
		rows = lists.Range(data.Train.Len())
	}
	return s.SplitRows(rows)
}

// foldWarnings warns of folds that put one block on both sides.
func foldWarnings(data *step.Data, folds []resample.Fold) []string {
	if data.Blocks == "" {
		return nil
	}
	for _, foldOf := range resample.Assignments(folds, data.Train.Len()) {
		for _, rows := range resample.Members(blocksOf(data, data.Train)) {
			if slices.ContainsFunc(rows, func(row int) bool { return foldOf[row] != foldOf[rows[0]] }) {
				return []string{fmt.Sprintf("the folds split blocks of %q, so test rows have relatives in training and score too well", data.Blocks)}
			}
		}
	}
	return nil
}
