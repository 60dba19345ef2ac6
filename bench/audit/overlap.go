package audit

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/bench/program"
	"github.com/ccaflow/ccaflow/runner/lists"
)

// All folds may turn round together with the whole model, so a sign means something only beside another fold's. Among
// ordinary folds, one's test rows train all the others. Two random splits, though, have rows that both test.
// Other labels in those rows may change nothing in either split, nor how their signs lie to one another.

const (
	// overlap is the step with those splits. The folder overlapAgain has a workflow that repeats it with the other labels.
	overlap      = "overlap"
	overlapAgain = "overlap-relabelled"
	// stratum is a column with the classes as drawn, so that the splits do not follow the new labels.
	stratum = "stratum"
)

func (t trial) overlappingSplits() object {
	splits := object{"test_fraction": 0.5, "repeats": 2}
	if t.classes > 0 || t.hasAny("survival") {
		splits["stratify"] = stratum
	}
	return splits
}

// testedBy returns the rows that at least this many of the two splits test.
func (t trial) testedBy(r *results, splits int) []int {
	file := "folds.csv"
	if t.hasAny("search") {
		file = "outer_folds.csv"
	}
	tests := map[string]int{}
	for _, line := range r.table(overlap, file).lines {
		tests[line[0]] = len(line[1:]) - int(count(line[1:], ""))
	}
	return slices.DeleteFunc(lists.Range(t.rows), func(row int) bool { return tests[id(row)] < splits })
}

func (t trial) runOverlapRelabelled(ctx context.Context, ccaflow, dir string) error {
	first := &results{dir: t.out}
	changed := t.relabelled(t.testedBy(first, 2))
	if first.err != nil {
		return first.err
	}
	dir = filepath.Join(dir, overlapAgain)
	files, err := changed.save(dir, relabelled, t.inParts(0, parts))
	if err != nil {
		return err
	}
	data, steps := object{}, object{}
	t.addModel(data, steps, overlap, files, t.overlappingSplits())
	if err := t.saveFlow(dir, data, steps); err != nil {
		return err
	}
	_, err = program.Run(ctx, ccaflow, dir, flowFile)
	return err
}

func sameRelativeSigns(t trial, r *results) error {
	if !t.hasAny(outcomes...) {
		return nil
	}
	again := filepath.Join("..", overlapAgain, "out", overlap)
	rows := t.testedBy(r, 1)
	for d := range dimensions {
		want := slices.Concat(t.scores(r, overlap, cvPrefix, d, rows)...)
		got := slices.Concat(t.scores(r, again, cvPrefix, d, rows)...)
		floats.Scale(math.Copysign(1, floats.Dot(got, want)), got)
		if err := differ(got, want); err != nil {
			return fmt.Errorf("%s of step %s in %s, against the labels as drawn: %w", dimension(d), overlap, overlapAgain, err)
		}
	}
	return nil
}
