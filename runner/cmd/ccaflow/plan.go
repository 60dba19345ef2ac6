package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/results"
)

func (a *app) planCommand() *cobra.Command {
	var (
		opts             runOptions
		asJSON, exitCode bool
	)
	cmd := &cobra.Command{
		Use:   "plan FLOW",
		Short: "Say which steps would run and why, and compute nothing",
		Args:  exactly(1, "one workflow file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			study, options, done, err := opts.open(cmd.Context(), a, args[0])
			if err != nil {
				return err
			}
			plan, err := runner.Plan(cmd.Context(), study, options)
			if done(); err != nil {
				return err
			}
			rows, due := [][]string{{"STEP", "TYPE", "STATUS", "REASON"}}, 0
			for _, node := range study.Nodes {
				step := plan[node.Name]
				if rows = append(rows, []string{node.Name, node.Type, string(step.Status), step.Reason}); step.Status == runner.WillRun {
					due++
				}
			}
			if asJSON {
				err = results.WriteJSON(cmd.OutOrStdout(), map[string]any{"up_to_date": due == 0, "steps": plan})
			} else {
				err = printTable(cmd.OutOrStdout(), rows)
			}
			if err == nil && exitCode && due > 0 {
				return failure{fmt.Errorf("%s is out of date", study.Flow.Path)}
			}
			return err
		},
	}
	opts.addFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if anything is out of date")
	return cmd
}
