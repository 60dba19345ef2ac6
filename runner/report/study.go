// Package report turns the results of steps into a page, a summary and figures.
package report

import (
	"github.com/ccaflow/ccaflow/runner/results"
)

// Study is all that a report shows. The same Study gives the same bytes.
type Study struct {
	Title string
	Seed  uint64
	// Version is ccaflow's, Build the hash of its program, and Platform Go's version and target.
	Version, Build, Platform string
	// Formats are those of the figures' files, besides SVG.
	Formats []string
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
	// ColourBy names a column, and Colours has its text for the training and then the held-out rows.
	ColourBy string
	Colours  []string
	Warnings []string
}

// View describes one view of a data set.
type View struct {
	Name     string
	Features int
	Missing  int
	// Hash and HoldoutHash are the SHA-256 of the rows as parsed, in hexadecimal.
	Hash, HoldoutHash string
}

// Step is a finished step.
type Step struct {
	Name string
	Type string
	// Inputs name data sets or steps, and Data the data set that it descends from, if there is but one.
	Inputs []string
	Data   string
	// Settings are the step's keys with their values, defaults included.
	Settings []string
	// Recipes has, for each view, the operations applied so far.
	Recipes [][]Operation
	// Citation is the estimator's; empty for a preprocess step.
	Citation string
	// Folds and OuterFolds say in words how rows were split, if they were.
	Folds, OuterFolds string
	Result            results.Result
}

// Operation is one entry of a recipe.
type Operation struct {
	Name    string
	Options []string
}
