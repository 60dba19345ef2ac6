package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
)

func (a *app) planCommand() *cobra.Command {
	var (
		opts     runOptions
		exitCode bool
	)
	cmd := &cobra.Command{
		Use:   "plan FLOW",
		Short: "Say which steps would run and why, and compute nothing",
		Args:  exactly(1, "one workflow file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			study, plan, err := opts.plan(cmd.Context(), a, args[0])
			if err != nil {
				return err
			}
			rows, due := [][]string{{"STEP", "TYPE", "STATUS", "REASON"}}, 0
			for _, node := range study.Nodes {
				step := plan[node.Name]
				if rows = append(rows, []string{node.Name, node.Type, string(step.Status), step.Reason}); step.Status == runner.WillRun {
					due++
				}
			}
			if a.asJSON {
				err = a.printJSON(map[string]any{"up_to_date": due == 0, "steps": plan})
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
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if anything is out of date")
	return a.jsonFlag(cmd)
}

func (o runOptions) plan(ctx context.Context, a *app, path string) (*runner.Study, map[string]runner.Planned, error) {
	study, options, done, err := o.open(ctx, a, path)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	plan, err := runner.Plan(ctx, study, options)
	return study, plan, err
}
