// Package steps holds the types of step, each in a file of its own. They bind the keys of a
// workflow to the statistics in tune and infer, and say what their results depend on.
package steps

import "github.com/ccaflow/ccaflow/runner/workflow"

// Types are all that a workflow can name.
var Types = []*workflow.StepType{
	preprocessType,
	fitType,
	searchType,
	permtestType,
	bootstrapType,
	curveType,
	evaluateType,
	compareType,
	reportType,
}
