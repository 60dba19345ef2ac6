package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner/compare"
)

func (a *app) diffCommand() *cobra.Command {
	var tolerance float64
	cmd := &cobra.Command{
		Use:     "diff DIR DIR",
		Short:   "Compare two results folders, and name what moved",
		Example: "  ccaflow diff expected results/study --tolerance 1e-4",
		Args:    exactly(2, "two results folders"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if valid := tolerance >= 0 && tolerance < 1; !valid {
				return usageError(cmd, "--tolerance must be at least 0 and below 1")
			}
			outcome, err := compare.Folders(cmd.Context(), args[0], args[1], tolerance)
			if err != nil {
				return err
			}
			for _, file := range outcome.Undefined {
				a.console.Log.Warn().Msgf("%s has NaN at the same places in both folders", file)
			}
			if outcome.Differences == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "The results agree within %g (steps: %d, files: %d, numbers: %d).\n",
					tolerance, outcome.Steps, outcome.Files, outcome.Numbers)
				return err
			}
			if _, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(outcome.Differences, "\n")); err != nil {
				return err
			}
			return failure{fmt.Errorf("%s and %s do not agree within %g", args[0], args[1], tolerance)}
		},
	}
	cmd.Flags().Float64Var(&tolerance, "tolerance", 1e-6, "the change allowed: absolute for numbers up to 1, relative above")
	return cmd
}
