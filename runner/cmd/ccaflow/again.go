package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner/catalog"
)

// mostStarts ends the pursuit of a plugin whose identity never settles.
const mostStarts = 20

// againIfCodeChanges starts a command afresh when a plugin turns out to run other code than its identity stood for.
func (a *app) againIfCodeChanges(cmd *cobra.Command) *cobra.Command {
	once := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for starts := 1; ; starts++ {
			err := once(cmd, args)
			if !errors.Is(err, catalog.ErrChanged) || cmd.Context().Err() != nil {
				return err
			}
			if starts == mostStarts {
				return failure{errors.New("a plugin's code keeps changing; have it load all of its code as it starts")}
			}
			a.console.Log.Info().Msg("a plugin has loaded new or edited code; starting again")
			a.operations.Restart()
		}
	}
	return cmd
}
