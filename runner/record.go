package runner

import (
	"runtime"

	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
)

// Status is how a step ended.
type Status string

// The statuses.
const (
	Ran     Status = "ran"
	Cached  Status = "cached"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Record is the content of run.json.
type Record struct {
	Format   int               `json:"format"`
	Versions map[string]string `json:"versions"`
	Workflow Origin            `json:"workflow"`
	// Inputs holds each view's hash, by data set and view.
	Inputs map[string]map[string]string `json:"inputs"`
	Steps  map[string]StepRecord        `json:"steps"`
	// Folders says which result each step's folder holds.
	Folders map[string]FolderRecord `json:"folders"`
}

// StepRecord is one step's part of run.json.
type StepRecord struct {
	Status     Status  `json:"status"`
	Reason     string  `json:"reason"`
	Key        string  `json:"key"`
	Seconds    float64 `json:"seconds"`
	FitsRun    int64   `json:"fits_run"`
	FitsReused int64   `json:"fits_reused"`
	// Tables is nil unless [Options.ListTables] is set.
	Tables map[string]results.TableInfo `json:"-"`
}

// FolderRecord says which result a step's folder holds.
type FolderRecord struct {
	Key    string   `json:"key"`
	Result string   `json:"result"`
	Files  []string `json:"files"`
	// Stamp changes with the result, and with the files' sizes and times.
	Stamp string `json:"stamp"`
}

const recordFormat = 1

func newRecord(study *Study, dir string) Record {
	record := Record{
		Format: recordFormat,
		Versions: map[string]string{
			"ccaflow": study.Build.Version, "build": study.Build.Identity,
			"go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH,
		},
		Workflow: originOf(study.Flow, dir),
		Inputs:   map[string]map[string]string{},
		Steps:    map[string]StepRecord{},
		Folders:  map[string]FolderRecord{},
	}
	for name, data := range study.Data {
		record.Inputs[name] = inputHashes(data)
	}
	for _, node := range study.Nodes {
		record.Steps[node.Name] = StepRecord{Status: Skipped, Reason: interrupted}
	}
	return record
}

const interrupted = "the run stopped before this step was done"

func inputHashes(data *step.Data) map[string]string {
	hashes := map[string]string{}
	for i, view := range data.Views {
		hashes[view.Name] = data.TrainHashes[i].String()
		if data.Holdout.Has(i) {
			hashes["holdout/"+view.Name] = data.HoldoutHashes[i].String()
		}
	}
	return hashes
}
