package main

import (
	"context"
	"errors"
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
			if a.asJSON {
				described, err := describeStudy(study, nil, "")
				return errors.Join(err, a.printJSON(described))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid\n", study.Flow.Path)
			return err
		},
	}
	setFlag(cmd, &overrides)
	return a.jsonFlag(cmd)
}

func (a *app) load(ctx context.Context, path string, jobs int, memory int64, overrides ...string) (*runner.Study, error) {
	flow, err := a.loadWorkflow(ctx, path, overrides...)
	if err != nil {
		return nil, err
	}
	return runner.Load(ctx, flow, version, jobs, memory, a.console.Log)
}

func (a *app) loadWorkflow(ctx context.Context, path string, overrides ...string) (*workflow.Workflow, error) {
	estimators, err := a.registry(ctx)
	if err != nil {
		return nil, err
	}
	return workflow.Load(path, estimators, overrides...)
}
