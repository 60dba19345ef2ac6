package main

import (
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner/starter"
)

func initCommand() *cobra.Command {
	var samples, outcome string
	cmd := &cobra.Command{
		Use:   "init FILE FILE...",
		Short: "Print a first workflow that suits your files",
		Example: `  ccaflow init gene.csv lipid.csv > study.yaml
  ccaflow init gene.csv lipid.csv --samples design.csv --outcome diet > study.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 || len(paths) == 1 && outcome == "" {
				return usageError(cmd, "init takes two or more tables of the same samples, or one and --outcome")
			}
			flow, err := starter.Workflow(cmd.Context(), paths, samples, outcome, runtime.GOMAXPROCS(0))
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), flow)
			return err
		},
	}
	cmd.Flags().StringVar(&samples, "samples", "", "the table of confounds, groups and labels; by default a file that is mostly labels")
	cmd.Flags().StringVar(&outcome, "outcome", "", "a column of that table to predict")
	return cmd
}
