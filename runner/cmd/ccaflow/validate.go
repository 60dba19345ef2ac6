package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

func (a *app) validateCommand() *cobra.Command {
	var overrides []string
	cmd := &cobra.Command{
		Use:   "validate FLOW",
		Short: "Check a workflow and its data, and fit nothing",
		Args:  exactly(1, "one workflow file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			study, err := a.load(cmd.Context(), args[0], runtime.GOMAXPROCS(0), 0, overrides...)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid\n", study.Flow.Path)
			return err
		},
	}
	setFlag(cmd, &overrides)
	return cmd
}

func (a *app) load(ctx context.Context, path string, jobs int, memory int64, overrides ...string) (*runner.Study, error) {
	estimators, err := a.registry(ctx)
	if err != nil {
		return nil, err
	}
	flow, err := workflow.Load(path, estimators, overrides...)
	if err != nil {
		return nil, err
	}
	return runner.Load(ctx, flow, version, jobs, memory, a.console.Log)
}
