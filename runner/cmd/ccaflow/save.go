package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/output"
)

func (a *app) saveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save FLOW DIR",
		Short: "Write a workflow into another folder, with its paths adjusted",
		Args:  exactly(2, "a workflow file and a folder"),
	}
	overwrite := overwriteFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flow, err := a.loadWorkflow(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		files, err := runner.Portable(flow, args[1])
		if err != nil {
			return err
		}
		guard := output.Guard{Inputs: flow.Files(), Overwrite: *overwrite}
		if _, err := output.Save(cmd.Context(), args[1], guard, a.console.Log, files); err != nil {
			return err
		}
		saved := filepath.Join(args[1], files[0].Name)
		if a.asJSON {
			return a.printJSON(map[string]string{"workflow": saved})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), saved)
		return err
	}
	return a.jsonFlag(cmd)
}
