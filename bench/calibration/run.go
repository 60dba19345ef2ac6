package calibration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// permutations makes Level a possible p-value, 2/40, so an exact test rejects exactly that often.
	permutations = 39
	// batchSize is the number of data sets in a workflow, which share the cost of starting processes.
	batchSize = 25
)

// Options say how much to simulate, and what to test it with.
type Options struct {
	Program      string // the ccaflow to run
	Nulls        int    // data sets for the false-positive rate
	Alternatives int    // data sets for power
	Seed         uint64
	Method       string // empty for the program's default
	IgnoreBlocks bool   // keeps the families from the program
}

// Result is what a scenario measured.
type Result struct {
	FalsePositives, Power Rate
	// Methods counts the null data sets by the method that tested them.
	Methods map[string]int
}

// Measure simulates the scenario's data sets and tests each.
func (s Scenario) Measure(ctx context.Context, o Options) (Result, error) {
	nulls, err := s.simulate(ctx, o, s.null, "null", o.Nulls)
	if err != nil {
		return Result{}, err
	}
	result := Result{Methods: map[string]int{}}
	for _, found := range nulls {
		result.Methods[found.method]++
		if s.features {
			result.FalsePositives.add(found.noiseFeature)
			result.Power.add(found.realFeature)
		} else {
			result.FalsePositives.add(found.furtherDimension)
		}
	}
	if s.features {
		return result, nil
	}
	alternatives, err := s.simulate(ctx, o, s.alternative(), "alternative", o.Alternatives)
	for _, found := range alternatives {
		result.Power.add(found.furtherDimension)
	}
	return result, err
}

// simulate tests count data sets from p, running a batch on each core.
func (s Scenario) simulate(ctx context.Context, o Options, p population, label string, count int) ([]findings, error) {
	found := make([]findings, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < count; first += batchSize {
		b := batch{Scenario: s, Options: o, population: p, label: label, first: first}
		group.Go(func() error { return b.run(ctx, found[first:min(first+batchSize, count)]) })
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	return found, nil
}

// batch is a workflow of consecutive data sets, each with steps of its own.
type batch struct {
	Scenario
	Options
	population population
	label      string
	first      int
}

func (b batch) name(i int) string { return fmt.Sprint(b.label, b.first+i) }

// run fills in found, one for each data set.
func (b batch) run(ctx context.Context, found []findings) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "calibration")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	flow, out := filepath.Join(dir, "flow.json"), filepath.Join(dir, "out")
	if err := b.write(flow, len(found)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, b.Program, "run", flow, "--out", out, "--no-cache", "-q", "--jobs", "1")
	if log, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", b.Program, err, log)
	}
	for i := range found {
		if found[i], err = b.read(filepath.Join(out, b.name(i)+"-test")); err != nil {
			return err
		}
	}
	return nil
}

// write saves the workflow, and count data sets beside it.
func (b batch) write(flow string, count int) error {
	data, steps := object{}, object{}
	for i := range count {
		random := numeric.NewRand(b.Seed, b.Name+" "+b.label, b.first+i)
		entry, err := b.population.write(filepath.Dir(flow), b.name(i), random)
		if err != nil {
			return err
		}
		if b.holdout {
			entry["holdout"] = object{"fraction": 0.5}
		}
		if b.usesBlocks() {
			entry["blocks"] = familyColumn
		}
		data[b.name(i)] = entry
		b.addSteps(steps, b.name(i), random.Int32())
	}
	text, err := json.MarshalIndent(object{"version": 1, "seed": b.first, "data": data, "steps": steps}, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(flow, text, 0o600)
}

func (b batch) usesBlocks() bool { return b.population.familySize > 0 && !b.IgnoreBlocks }

func (b batch) addSteps(steps object, dataSet string, randomState int32) {
	model := object{"type": "fit", "input": dataSet, "estimator": b.estimator, "params": b.params}
	if b.population.confounds > 0 {
		model["input"] = dataSet + "-clean"
		steps[dataSet+"-clean"] = object{
			"type": "preprocess", "input": dataSet, "ops": []object{{"regress_out": b.population.confoundColumns()}},
		}
	}
	if b.grid != nil {
		model["type"], model["param_grid"], model["random_state"] = "search", b.grid, randomState
	}
	test := object{
		"type": "permtest", "input": dataSet + "-model",
		"n_permutations": permutations, "features": b.features, "random_state": randomState,
	}
	if b.Method != "" {
		test["method"] = b.Method
	}
	if b.usesBlocks() {
		test["exchange"] = b.exchange
	}
	steps[dataSet+"-model"], steps[dataSet+"-test"] = model, test
}
