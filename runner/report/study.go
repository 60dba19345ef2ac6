// Package report turns the results of steps into a page, a summary and figures.
package report

import (
	"github.com/ccaflow/ccaflow/runner/results"
)

// Study is all that a report shows. The same Study gives the same bytes.
type Study struct {
	Title string
	Seed  uint64
	// Version is ccaflow's.
	Version string
	Data    []Data
	// Steps are the report's inputs and all their ancestors, each after its input.
	Steps []Step
}

// Data describes a data set.
type Data struct {
	Name string
	// Samples counts the training rows, and HeldOut the others.
	Samples, HeldOut int
	// Dropped counts the samples left out because a view lacks them.
	Dropped int
	// Blocks names the column of related samples, if there is one.
	Blocks string
	Views  []View
}

// View describes one view of a data set.
type View struct {
	Name     string
	Features int
	Missing  int
	// Hash is the SHA-256 of the training rows as parsed, in hexadecimal.
	Hash string
}

// Step is a finished step.
type Step struct {
	Name string
	Type string
	// Input names a data set or a step, and Data the data set that it descends from.
	Input, Data string
	// Recipes has, for each view, the names of the operations applied so far.
	Recipes [][]string
	// Citation is the estimator's; empty for a preprocess step.
	Citation string
	// Result is a *results.Preprocess, *results.Fit, *results.Search or *results.Permtest.
	Result results.Result
}
