package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/bench/program"
	"github.com/ccaflow/ccaflow/runner/lists"
)

// habits are the ingredients that only null worlds have: choices that the manual leaves to the user.
var habits = []ingredient{
	// init drafts the workflow, and the user adds what it cannot know.
	{name: "init", chance: 0.4, excludes: []string{"search", "cv-groups", "impute-last", "site-scaling", "survival"}},
	{name: "holdout", chance: 0.35},
	// The blocks are families of one to four subjects.
	{name: "unequal-blocks", chance: 0.9, needs: []string{"groups"}, excludes: slices.Concat(outcomes, []string{"paired", "cv-groups"}), add: joinFamilies},
	{name: "exchange-within", chance: 0.5, needs: []string{"groups"}, excludes: []string{"paired", "cv-groups", "unequal-blocks"}},
	{name: "many-folds", chance: 0.3, excludes: []string{"init", "groups", "holdout", "new-sites", "search"}},
	{name: "pca", chance: 0.15, excludes: []string{"init"}},
	// Each row is half the one before, plus something new.
	{name: "series", chance: 0.9, excludes: []string{"groups", "spread", "sites", "new-sites", "age", "counts", "amounts", "gaps", "missed-visit", "absent"}, add: func(w *world) {
		for _, v := range w.views {
			v.change(func(i, j int, x float64) float64 { return x + 0.5*v.x[max(0, i-1)][j] })
		}
	}},
}

func joinFamilies(w *world) {
	families := []int{0, 1, 2, 2, 3, 3, 3, 3, 4, 5, 5, 5}
	w.setColumn("subject", func(row int) string {
		return fmt.Sprint("f", w.part(row), "-", families[row%(w.rows/parts)/w.visits])
	})
}

// permutations makes the level a possible p-value, 1/20, so an exact test rejects exactly that often.
const permutations = 19

// analysis is the part of a workflow that a user or init chooses: the data set study, and the steps clean and model.
type analysis struct {
	Data  map[string]object
	Steps map[string]object
}

// advised is the analysis that the manual advises.
func (w *world) advised(study object) analysis {
	var ops []any
	on := func(t trait, name string, options object) {
		views := w.viewsWith(t)
		if views != nil {
			ops = append(ops, object{name: with(options, object{"views": views})})
		}
	}
	on(counts, "drop_rare", nil)
	on(counts, "clr", object{"pseudocount": 1})
	on(counts, "regress_out", object{"totals": true})
	if w.hasAny("amounts") {
		ops = append(ops, "log1p")
	}
	if w.hasAny("impute-last") {
		ops = append(ops, w.confoundOps()...)
	}
	on(gaps, "impute", object{"strategy": pick(w.random, "mean", "median")})
	if !w.hasAny("impute-last") {
		ops = append(ops, w.confoundOps()...)
	}
	ops = append(append(ops, w.centringOps()...), "standardize")
	if w.hasAny("pca") {
		ops = append(ops, object{"pca": 4})
	}
	folds := object{"folds": 4}
	switch {
	case w.hasAny("new-sites") && !w.hasAny("cv-groups"):
		folds = object{"column": "site"}
	case w.hasAny("many-folds"):
		folds = object{"folds": 12}
	}
	return analysis{
		Data:  map[string]object{"study": study},
		Steps: map[string]object{"clean": {"type": "preprocess", "ops": ops}, "model": w.model("clean", folds)},
	}
}

func (w *world) confoundOps() []any {
	if w.confounds == nil {
		return nil
	}
	return []any{object{"regress_out": w.confoundOptions()}}
}

func (w *world) centringOps() []any {
	switch {
	case w.hasAny("paired"):
		return []any{object{"center_within": "subject"}}
	case w.hasAny("site-scaling"):
		return []any{object{"center_within": object{"column": "site", "scale": true}}}
	}
	return nil
}

// drafted is init's draft, with any confounds and centring where its comment puts the confounds: before the last operation.
func (w *world) drafted(ctx context.Context, ccaflow, dir string, study object) (draft analysis, err error) {
	files := lists.Map(w.views, func(v *view) string { return study["views"].(object)[v.name].(object)["path"].(string) })
	args := slices.Concat([]string{"init"}, files, []string{"--samples", study["samples"].(string)})
	if w.hasAny(outcomes...) {
		args = append(args, "--outcome", "outcome")
	}
	text, err := program.Call(ctx, ccaflow, dir, args...)
	if err != nil {
		return draft, err
	}
	if err := yaml.Unmarshal(text, &draft); err != nil {
		return draft, err
	}
	ops, ok := draft.Steps["clean"]["ops"].([]any)
	if !ok || draft.Data["study"] == nil || draft.Steps["model"] == nil {
		return draft, fmt.Errorf("the draft lacks study, clean or model:\n%s", text)
	}
	draft.Steps["clean"]["ops"] = slices.Insert(ops, len(ops)-1, slices.Concat(w.confoundOps(), w.centringOps())...)
	return draft, nil
}

// complete adds the study's design, and the steps that make claims.
func (w *world) complete(a analysis, later object) (data, steps object) {
	study, later := w.declared(a.Data["study"]), w.declared(later)
	if w.hasAny("exchange-within") {
		study["exchange"] = "within"
		later["exchange"] = "within"
	}
	if w.hasAny("unequal-blocks") {
		later["exchange"] = "whole" // Its few families would be shuffled inside, across their subjects.
	}
	switch {
	case w.hasAll("holdout", "new-sites"):
		study["holdout"] = object{"column": "site", "value": w.samples["site"][0]}
	case w.hasAny("holdout"):
		study["holdout"] = object{"fraction": 0.3}
	}
	columns := []string{"trait"}
	if w.hasAny(outcomes...) {
		columns = append(columns, "outcome")
	}
	steps = object{}
	for name, step := range a.Steps {
		steps[name] = step
	}
	steps["clean"] = with(a.Steps["clean"], object{"input": "study"})
	maps.Copy(steps, object{
		"test":       object{"type": "permtest", "input": "model", "n_permutations": permutations},
		"replicated": object{"type": "evaluate", "input": "model", "data": "later", "n_permutations": permutations},
		"summary":    object{"type": "report", "input": []string{"model"}, "associate": columns},
	})
	return object{"study": study, "later": later}, steps
}
