package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/ccaflow/ccaflow/bench/program"
)

const leakRows = 72

// Leaks gives random valid workflows random data, and returns the properties that they break.
func Leaks(ctx context.Context, o Options) ([]Failure, error) {
	designs, err := o.designs(ingredients)
	if err != nil {
		return nil, err
	}
	found, err := inScratch(ctx, designs, o.tryLeaks)
	if err != nil {
		return nil, err
	}
	return o.keep(slices.Concat(found...), "leaks", func(seed uint64, dir string) { o.tryLeaks(ctx, drawDesign(seed, ingredients), dir) })
}

// trial is one model that has scored the same test rows in several ways. Those are the first two parts, and the first fold.
type trial struct {
	*world
	// changes names the versions of the data: as drawn, and with other labels or values in the first part.
	changes []string
	recipe  []any
	out     string
}

func (t trial) testRows() []int     { return t.inParts(0, 2) }
func (t trial) trainingRows() []int { return t.inParts(2, parts) }

// changedRows are whole subjects and sites, since center_within lets a subject's rows depend on one another.
func (t trial) changedRows() []int   { return t.inParts(0, 1) }
func (t trial) unchangedRows() []int { return t.inParts(1, 2) }

func (o Options) tryLeaks(ctx context.Context, d design, dir string) (failures []Failure) {
	rows := leakRows
	if d.hasAny("absent") {
		rows += leakRows / 2 // So that a nonlinear model has as many complete ones.
	}
	t := &trial{world: d.draw(rows)}
	t.setColumn("fold", func(row int) string { return fmt.Sprint("fold", t.part(row)/2) })
	if t.classes > 0 {
		t.samples[stratum] = t.samples["outcome"]
	}
	if t.hasAny("survival") {
		t.samples[stratum] = t.samples["event"]
	}
	t.recipe = t.randomRecipe()
	if err := t.run(ctx, o.Program, dir); err != nil {
		return []Failure{d.failure(mustRun, err.Error())}
	}
	for _, p := range properties {
		found := &results{dir: t.out}
		found.note(p.check(*t, found))
		if found.err != nil {
			failures = append(failures, d.failure(p.rule, found.err.Error()))
		}
	}
	return failures
}

// The steps of a trial. The first two are followed by the name of a change.
const (
	inFolds    = "folds-"   // cross-validated by the column fold
	inHoldout  = "holdout-" // with the test rows held out
	alone      = "alone"    // fitted to files of the training rows
	evaluated  = "evaluated"
	atRandom   = "random" // with a random holdout and random folds
	comparison = "compare-"

	asDrawn    = "drawn"
	relabelled = "relabelled"
	revalued   = "revalued"
)

func (t *trial) run(ctx context.Context, ccaflow, dir string) error {
	versions := map[string]*world{asDrawn: t.world, revalued: t.revalued()}
	if t.hasAny(outcomes...) {
		versions[relabelled] = t.relabelled(t.changedRows())
	}
	t.changes = slices.Sorted(maps.Keys(versions))
	files := map[string]object{}
	for name, rows := range map[string][]int{"training": t.trainingRows(), "test": t.testRows(), "unchanged": t.unchangedRows()} {
		saved, err := t.save(dir, name, rows)
		if err != nil {
			return err
		}
		files[name] = saved
	}
	for name, version := range versions {
		saved, err := version.save(dir, name, t.inParts(0, parts))
		if err != nil {
			return err
		}
		files[name] = saved
	}
	data, steps := t.workflow(files)
	if err := t.saveFlow(dir, data, steps); err != nil {
		return err
	}
	out, err := program.Run(ctx, ccaflow, dir, flowFile)
	if err != nil {
		return err
	}
	t.out = out
	if t.hasAny(outcomes...) {
		if err := t.runOverlapRelabelled(ctx, ccaflow, dir); err != nil {
			return err
		}
	}
	return t.applySavedModel(ctx, ccaflow, dir, files["unchanged"])
}

func (t trial) workflow(files map[string]object) (data, steps object) {
	data = object{"test-data": t.declared(files["test"])}
	steps = object{evaluated: object{"type": "evaluate", "input": alone, "data": "test-data", "n_permutations": 1}}
	add := func(name string, set, folds object) { t.addModel(data, steps, name, set, folds) }
	for _, change := range t.changes {
		add(inFolds+change, files[change], object{"column": "fold"})
		add(inHoldout+change, with(files[change], object{"holdout": object{"column": "fold", "value": "fold0"}}), nil)
	}
	add(alone, files["training"], nil)
	if t.hasAny(outcomes...) {
		add(overlap, files[asDrawn], t.overlappingSplits())
	}
	folds := pick(t.random, object{"folds": 3}, object{"folds": 2, "repeats": 2}, object{"test_fraction": 0.3, "repeats": 2})
	add(atRandom, with(files[asDrawn], object{"holdout": object{"fraction": 0.2}}), folds)

	// A comparison without cv must follow its model's column.
	for model, keys := range map[string]object{atRandom: {"cv": folds}, inFolds + asDrawn: nil} {
		rival := "rival-" + model
		steps[rival] = object{"type": "fit", "input": model + "-clean", "estimator": "MCCA", "params": object{"c": 1}, "outcome": steps[model].(object)["outcome"]}
		steps[comparison+model] = with(keys, object{"type": "compare", "input": []string{model, rival}, "scoring": "mean_correlation"})
	}
	return data, steps
}

// addModel adds a data set, the recipe and the model to a workflow.
func (t trial) addModel(data, steps object, name string, set, folds object) {
	data[name+"-data"] = t.declared(set)
	steps[name+"-clean"] = object{"type": "preprocess", "input": name + "-data", "ops": t.recipe}
	steps[name] = t.model(name+"-clean", folds)
}

// applySavedModel writes the results of transform and predict into folders of those names, beside the steps'.
func (t trial) applySavedModel(ctx context.Context, ccaflow, dir string, files object) error {
	args := []string{"out/" + inHoldout + asDrawn + "/model.ccaflow", "-q", "--samples", files["samples"].(string)}
	for _, v := range t.views {
		file, err := json.Marshal(files["views"].(object)[v.name])
		if err != nil {
			return err
		}
		args = append(args, "--view", v.name+"="+string(file))
	}
	if t.hasAny("absent") {
		args = append(args, "--join", "outer")
	}
	commands := []string{"transform"}
	if t.hasAny(outcomes...) {
		commands = append(commands, "predict")
	}
	for _, command := range commands {
		if _, err := program.Call(ctx, ccaflow, dir, slices.Concat([]string{command}, args, []string{"--out", "out/" + command})...); err != nil {
			return err
		}
	}
	return nil
}

// relabelled gives some rows the next class, another number, or another time and event.
func (t trial) relabelled(rows []int) *world {
	w := t.clone()
	for _, row := range rows {
		cell := &w.samples["outcome"][row]
		switch {
		case t.hasAny("survival"):
			*cell = number(1 / parse(*cell))
			w.samples["event"][row] = number(1 - parse(w.samples["event"][row]))
		case t.classes == 0:
			*cell = number(2 - parse(*cell))
		default:
			*cell = classNames[(slices.Index(classNames, *cell)+1)%t.classes]
		}
	}
	return w
}

// revalued gives the changed rows other values, gaps and ages, and the views that they lacked.
func (t trial) revalued() *world {
	w := t.clone()
	for _, row := range t.changedRows() {
		for _, v := range w.views {
			v.absent = slices.DeleteFunc(v.absent, func(other int) bool { return other == row })
			slices.Reverse(v.x[row])
			for j := range v.x[row] {
				v.x[row][j] *= 2
			}
		}
		ages := w.samples["age"]
		if ages != nil {
			ages[row] = number(parse(ages[row]) + 15)
		}
	}
	return w
}
