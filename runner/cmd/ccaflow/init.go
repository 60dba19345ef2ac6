package main

import (
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/starter"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

func (a *app) initCommand() *cobra.Command {
	var samples, outcome, where string
	cmd := &cobra.Command{
		Use:   "init [NAME=]FILE...",
		Short: "Print a first workflow that suits your files",
		Example: `  ccaflow init gene.csv lipid.csv > study.yaml
  ccaflow init gene.csv lipid.csv --samples design.csv --outcome diet > study.yaml
  ccaflow init gene.csv 'lipid={path: book.xlsx, sheet: Areas}' > study.yaml
  ccaflow init 'brain=[left.csv, right.csv]' tests.csv --where '{visit: baseline}' > study.yaml`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 || len(files) == 1 && outcome == "" {
				return usageError(cmd, "init takes two or more tables of the same samples, or one and --outcome")
			}
			request, err := parseRequest(files, samples, outcome)
			if err == nil && where != "" {
				request.Where, err = workflow.ParseWhere("--where", where)
			}
			if err != nil {
				return err
			}
			flow, err := starter.Workflow(cmd.Context(), request, runtime.GOMAXPROCS(0))
			if err != nil {
				return err
			}
			if a.asJSON {
				keys, err := workflow.JSON([]byte(flow))
				if err != nil {
					return err
				}
				return a.printJSON(map[string]any{"workflow": keys, "text": flow})
			}
			_, err = io.WriteString(cmd.OutOrStdout(), flow)
			return err
		},
	}
	cmd.Flags().StringVar(&samples, "samples", "", "the table of confounds, groups and labels; by default a file that is mostly labels")
	cmd.Flags().StringVar(&outcome, "outcome", "", "a column of that table to predict, or for survival '{time: COLUMN, event: COLUMN}'")
	cmd.Flags().StringVar(&where, "where", "", "the rows to keep, as in '{visit: baseline, age: {min: 18}}'")
	return a.jsonFlag(cmd)
}

func parseRequest(files []string, samples, outcome string) (request starter.Request, err error) {
	for _, text := range files {
		name, rest, named := strings.Cut(text, "=")
		if !named || exists(text) || strings.ContainsAny(name, `{[/\`) {
			name, rest = "", text
		}
		tables, err := parseTables(rest)
		if err != nil {
			return request, err
		}
		tables[0].Name = name
		request.Files = append(request.Files, tables...)
	}
	if samples != "" {
		file, err := parseFile("--samples", samples)
		if err != nil {
			return request, err
		}
		request.Samples = &file
	}
	if outcome != "" {
		request.Outcome, err = workflow.ParseOutcome("--outcome", outcome)
	}
	return request, err
}

// parseTables takes a view's table, or a list of them.
func parseTables(text string) (files []starter.File, err error) {
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") || exists(text) {
		file, err := parseFile("init", text)
		return []starter.File{file}, err
	}
	view, err := workflow.ParseView("init", "", text)
	if err != nil {
		return nil, err
	}
	var items []any
	if err := yaml.Unmarshal([]byte(text), &items); err != nil {
		return nil, err
	}
	for i, source := range view.Sources() {
		keys, _ := items[i].(map[string]any)
		files = append(files, starter.File{Source: source, Upright: keys["transpose"] == false, Place: i + 1})
	}
	return files, nil
}

// parseFile takes a path, or a table's keys as a workflow has them.
func parseFile(flag, text string) (file starter.File, err error) {
	if !strings.HasPrefix(text, "{") || exists(text) {
		file.Path = text
		return file, nil
	}
	if file.Source, err = workflow.ParseSource(flag, text); err != nil {
		return file, err
	}
	// A source cannot tell false from a key that is left out.
	var stated struct{ Transpose *bool }
	file.Upright = yaml.Unmarshal([]byte(text), &stated) == nil && stated.Transpose != nil && !*stated.Transpose
	return file, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
