package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/scaffold"
	"github.com/ccaflow/ccaflow/sdk"
)

func (a *app) pluginCommand() *cobra.Command {
	root := &cobra.Command{Use: "plugin", Short: "List, start and test third-party plugins", Args: cobra.NoArgs, RunE: showHelp}
	root.AddCommand(a.pluginList(), pluginNew(), a.pluginTest())
	return root
}

func (a *app) pluginList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the families of estimators and operations", Args: exactly(0, "no arguments")}
	flow := workflowFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		families, err := a.allFamilies(cmd.Context(), *flow)
		if err != nil {
			return err
		}
		rows := [][]string{{"FAMILY", "COMMAND", "ESTIMATORS", "OPERATIONS"}}
		for _, family := range families {
			var names []string
			for _, spec := range family.Specs {
				names = append(names, spec.Name)
			}
			operations := lists.Map(family.Operations, func(op sdk.OperationSpec) string { return op.Name })
			command := strings.Join(family.Command, " ")
			if slices.Contains(family.Command, serveName) {
				command = "built in"
			}
			rows = append(rows, []string{family.Name, command, strings.Join(names, ", "), strings.Join(operations, ", ")})
		}
		return printTable(cmd.OutOrStdout(), rows)
	}
	return cmd
}

func pluginNew() *cobra.Command {
	var (
		language, clone string
		operation       bool
	)
	cmd := &cobra.Command{
		Use: "new DIR", Short: "Write a small working plugin, with a test and a workflow", Args: exactly(1, "one new folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			next, err := scaffold.Write(args[0], language, clone, operation)
			if err != nil {
				return err
			}
			return say(cmd, "Wrote %s. In that folder, run:\n\n%s", args[0], next)
		},
	}
	cmd.Flags().StringVar(&language, "lang", "go", "go or python")
	cmd.Flags().BoolVar(&operation, "operation", false, "start a step of preprocessing, in place of an estimator")
	cmd.Flags().StringVar(&clone, "sdk", "", "use the SDK in the clone of ccaflow at this `PATH`, in place of a copy")
	return cmd
}
