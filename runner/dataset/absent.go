package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// In a view with fewer features than this, a row without values may be ordinary gaps.
const fewestToBeAbsent = 3

func (f file) isAbsent(row int) bool {
	width := len(f.Names)
	return width >= fewestToBeAbsent && !slices.ContainsFunc(f.Values[row*width:][:width], func(v float64) bool { return !math.IsNaN(v) })
}

// dropAbsent drops or refuses the samples that have no value in some view.
// Imputed, they would all lie at one point, and so make the views correlate.
func (j *joined) dropAbsent(inner bool) error {
	absent := make([]bool, len(j.ids))
	var problems []error
	for v, f := range j.files[:j.views] {
		var ids []string
		for i, row := range j.rows[v] {
			if f.isAbsent(row) {
				absent[i] = true
				ids = append(ids, j.ids[i])
			}
		}
		if ids != nil && !inner {
			advice := Advice{Inner: true, text: "; such a sample is absent from the view, so add its values, or keep the common samples with `join: inner`"}
			problems = append(problems, fmt.Errorf("%s has no value at all for %d of its samples (%s)%w", f.File, len(ids), suggest.List(ids, 5), advice))
		}
	}
	if !inner || !slices.Contains(absent, true) {
		return joinDistinct(problems)
	}
	var kept []int
	for i, id := range j.ids {
		if absent[i] {
			j.dropped = append(j.dropped, id)
		} else {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return fmt.Errorf("no sample of %s has values in every view", j.files[0].File)
	}
	j.keep(kept)
	return nil
}
