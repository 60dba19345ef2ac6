package calibration

import (
	"fmt"
	"maps"
)

// object is a map in a workflow.
type object = map[string]any

const verdictSuffix = "-verdict"

// chain lists steps without their inputs, since each reads the one before it.
type chain []object

// link returns the chain as a workflow's steps on one data set.
// The last is named DATASET-verdict, and the others are numbered.
func (c chain) link(dataSet string, randomState int32) object {
	steps := object{}
	input := dataSet
	for i, step := range c {
		step = maps.Clone(step)
		step["input"] = input
		// Otherwise all data sets of a workflow would share their folds and shuffles.
		if step["type"] == "search" || step["type"] == "permtest" {
			step["random_state"] = randomState
		}
		name := fmt.Sprint(dataSet, "-", i)
		if i == len(c)-1 {
			name = dataSet + verdictSuffix
		}
		steps[name] = step
		input = name
	}
	return steps
}

func fit(estimator string, dimensions int, params object) object {
	all := object{"latent_dimensions": dimensions}
	maps.Copy(all, params)
	return object{"type": "fit", "estimator": estimator, "params": all}
}

func search(method, estimator string, dimensions int, grid object) object {
	step := fit(estimator, dimensions, nil)
	maps.Copy(step, object{"type": "search", "method": method, "param_grid": grid})
	return step
}

// with returns a step that has further keys.
func with(step, keys object) object {
	step = maps.Clone(step)
	maps.Copy(step, keys)
	return step
}
