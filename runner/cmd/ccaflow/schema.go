package main

import (
	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/steps"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "schema [results]",
		Short:     "Print a JSON Schema of workflows, or of result.json and run.json",
		ValidArgs: []string{"results"},
	}
	flow := workflowFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] == "results" {
			return results.WriteJSON(cmd.OutOrStdout(), resultsSchema())
		}
		if len(args) > 0 {
			return usageError(cmd, `schema takes no arguments, or "results"`)
		}
		families, err := a.allFamilies(cmd.Context(), *flow)
		if err != nil {
			return err
		}
		return results.WriteJSON(cmd.OutOrStdout(), workflow.Schema(steps.Types, families))
	}
	return cmd
}

func resultsSchema() map[string]any {
	contents := map[string]any{}
	for _, t := range steps.Types {
		contents[t.Name] = t.Result
	}
	return results.Schema(runner.Record{}, contents)
}
