package workflow

import (
	"cmp"
	"fmt"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
)

// relate declares, for a key or an operation, that the rows which share a label in a column of samples stay together.
// That holds for every step on the data set. Without blocks of its own, the data set takes the narrowest such column.
func (r Reader) relate(what string, grouping dataset.Grouping) {
	grouping.Origin = fmt.Sprintf("%s of step %q", what, r.Written)
	for _, data := range r.dataSets() {
		data.Spec.Groupings = append(data.Spec.Groupings, grouping)
	}
}

// noteOwnDesign records that the step brings its own folds or permutations.
func (r Reader) noteOwnDesign() {
	for _, data := range r.dataSets() {
		data.OwnDesign = true
	}
}

// dataSets has the step's data set or, if it takes many inputs, theirs.
func (r Reader) dataSets() (sets []*Data) {
	if r.Data != nil {
		return []*Data{r.Data}
	}
	for _, name := range r.Ports["input"] {
		if input := r.graph.steps[name]; input != nil && input.Data != nil {
			sets = lists.AppendNew(sets, input.Data)
		}
	}
	return sets
}

// stratifyHoldout has a random holdout of the step's data set take its share of an outcome's classes, or of its events.
func (r Reader) stratifyHoldout(outcome Outcome) {
	declared := outcome.Categorical != nil
	if r.Data == nil || declared && !*outcome.Categorical {
		return
	}
	r.Data.Spec.Outcomes = append(r.Data.Spec.Outcomes, dataset.Outcome{Column: cmp.Or(outcome.Event, outcome.Column), Categorical: declared})
}
