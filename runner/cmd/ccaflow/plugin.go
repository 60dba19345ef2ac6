package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/discover"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/scaffold"
	"github.com/ccaflow/ccaflow/runner/steps"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk/conformance"
)

func (a *app) pluginCommand() *cobra.Command {
	root := &cobra.Command{Use: "plugin", Short: "List, start and test third-party plugins", Args: cobra.NoArgs, RunE: showHelp}
	root.AddCommand(a.pluginList(), pluginNew(), a.pluginTest())
	return root
}

func (a *app) pluginList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the families of estimators", Args: exactly(0, "no arguments")}
	flow := workflowFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		families, err := a.allFamilies(cmd.Context(), *flow)
		if err != nil {
			return err
		}
		rows := [][]string{{"FAMILY", "COMMAND", "ESTIMATORS"}}
		for _, family := range families {
			var names []string
			for _, spec := range family.Specs {
				names = append(names, spec.Name)
			}
			command := strings.Join(family.Command, " ")
			if slices.Contains(family.Command, serveName) {
				command = "built in"
			}
			rows = append(rows, []string{family.Name, command, strings.Join(names, ", ")})
		}
		return printTable(cmd.OutOrStdout(), rows)
	}
	return cmd
}

func pluginNew() *cobra.Command {
	var language, clone string
	cmd := &cobra.Command{
		Use: "new DIR", Short: "Write a small working plugin, with a test and a workflow", Args: exactly(1, "one new folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			next, err := scaffold.Write(args[0], language, clone)
			if err != nil {
				return err
			}
			return say(cmd, "Wrote %s. In that folder, run:\n\n%s", args[0], next)
		},
	}
	cmd.Flags().StringVar(&language, "lang", "go", "go or python")
	cmd.Flags().StringVar(&clone, "sdk", "", "use the SDK in the clone of ccaflow at this `PATH`, in place of a copy")
	return cmd
}

func (a *app) pluginTest() *cobra.Command {
	var written string
	cmd := &cobra.Command{
		Use: "test COMMAND...", Short: "Check that a plugin keeps the contract", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var params map[string]any
			if err := yaml.Unmarshal([]byte(written), &params); err != nil {
				return fmt.Errorf("--params must be a map such as {alpha: 0.1}: %w", err)
			}
			family, err := discover.Open(cmd.Context(), catalog.Plugin{Name: args[len(args)-1], Command: args}, a.console.Log)
			if err != nil {
				return failure{err}
			}
			plugins := host.New(host.Options{Log: a.console.Log})
			defer func() { err = errors.Join(err, plugins.Close()) }()
			failed := 0
			for _, estimator := range (catalog.Catalog{family}).Estimators() {
				for _, check := range conformance.Checks {
					line := fmt.Sprintf("ok    %s: %s", estimator.Name, check.Name)
					err := check.Run(cmd.Context(), engine.Subject(engine.On(plugins), estimator), params)
					if errors.Is(err, catalog.ErrChanged) {
						return err
					}
					if err != nil {
						failed, line = failed+1, fmt.Sprintf("FAIL  %s: %s: %v", estimator.Name, check.Name, err)
					}
					if err := errors.Join(cmd.Context().Err(), say(cmd, "%s", line)); err != nil {
						return err
					}
				}
			}
			if failed > 0 {
				return failure{fmt.Errorf("%d checks failed", failed)}
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false) // Later flags are the plugin's.
	cmd.Flags().StringVar(&written, "params", "", "parameters for the fits, as a YAML map")
	return a.againIfCodeChanges(cmd)
}

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "schema", Short: "Print a JSON Schema, with which editors complete workflows", Args: exactly(0, "no arguments")}
	flow := workflowFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		families, err := a.allFamilies(cmd.Context(), *flow)
		if err != nil {
			return err
		}
		return results.WriteJSON(cmd.OutOrStdout(), workflow.Schema(steps.Types, families))
	}
	return cmd
}
