package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
)

const version = "0.1.0-dev"

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the build's hash",
		Args:  exactly(0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			identity, err := runner.Identity()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "ccaflow %s (build %.12s, %s, %s/%s)\n",
				version, identity, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
