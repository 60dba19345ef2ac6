package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// jsonFlag has a command print one JSON object, whether or not it succeeds.
func (a *app) jsonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print one JSON object, for a program to read")
	return cmd
}

func (a *app) printJSON(v any) error {
	a.printedJSON = true
	return results.WriteJSON(os.Stdout, v)
}

// studyJSON is what run and validate print.
type studyJSON struct {
	Mistakes []mistakeJSON `json:"mistakes"`
	// Warnings are about the data.
	Warnings []string                `json:"warnings"`
	Folder   string                  `json:"folder,omitzero"`
	Steps    lists.Ordered[stepJSON] `json:"steps"`
}

type mistakeJSON struct {
	File    string `json:"file,omitzero"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Message string `json:"message"`
}

type stepJSON struct {
	Type     string                       `json:"type"`
	Status   runner.Status                `json:"status"`
	Reason   string                       `json:"reason,omitzero"`
	Key      string                       `json:"key,omitzero"`
	Folder   string                       `json:"folder,omitzero"`
	Summary  []string                     `json:"summary"`
	Result   json.RawMessage              `json:"result"`
	Warnings []string                     `json:"warnings"`
	Files    []string                     `json:"files"`
	Tables   map[string]results.TableInfo `json:"tables"`
}

func describeMistakes(err error) studyJSON {
	problems, positioned := errors.AsType[workflow.Problems](err)
	if !positioned {
		problems = workflow.Problems{{Err: err}}
	}
	mistakes := lists.Map(problems.Sorted(), func(p workflow.Problem) mistakeJSON {
		return mistakeJSON{p.File, p.Line, p.Column, p.Message()}
	})
	return studyJSON{Mistakes: mistakes, Warnings: []string{}}
}

// describeStudy takes a nil record for a study that has only been checked.
func describeStudy(study *runner.Study, record *runner.Record, out string) (studyJSON, error) {
	described := studyJSON{Mistakes: []mistakeJSON{}, Warnings: []string{}, Folder: out}
	for _, data := range study.Flow.Data {
		described.Warnings = append(described.Warnings, study.Data[data.Name].Warnings...)
	}
	for _, node := range study.Nodes {
		step := stepJSON{Type: node.Type, Status: "valid", Summary: []string{}, Warnings: []string{}, Files: []string{}, Tables: map[string]results.TableInfo{}}
		if record != nil {
			ended := record.Steps[node.Name]
			step.Status, step.Reason, step.Key = ended.Status, ended.Reason, ended.Key
		}
		if step.Status == runner.Ran || step.Status == runner.Cached {
			step.Folder = filepath.Join(out, node.Name)
			step.Summary = append(step.Summary, node.Summary...)
			step.Files, step.Tables = record.Folders[node.Name].Files, record.Steps[node.Name].Tables
			if err := step.readResult(); err != nil {
				return described, err
			}
		}
		described.Steps.Add(node.Name, step)
	}
	return described, nil
}

func (s *stepJSON) readResult() (err error) {
	if s.Result, err = os.ReadFile(filepath.Join(s.Folder, "result.json")); err != nil {
		return err
	}
	var common results.WarningsJSON
	err = json.Unmarshal(s.Result, &common)
	s.Warnings = common.Warnings
	return err
}
