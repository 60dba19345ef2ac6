package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/plugins/deep"
	"github.com/ccaflow/ccaflow/plugins/gam"
	"github.com/ccaflow/ccaflow/plugins/kernel"
	"github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/plugins/sparse"
	"github.com/ccaflow/ccaflow/plugins/tree"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/discover"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/steps"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

func builtinFamilies() []sdk.Family {
	return []sdk.Family{linear.Family(), sparse.Family(), gam.Family(), tree.Family(), kernel.Family(), deep.Family()}
}

const serveName = "serve-family"

// builtins lists the built-in families. Each is served by this same program,
// started again, over the protocol that any plugin uses.
func builtins() (catalog.Catalog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var families catalog.Catalog
	for _, family := range builtinFamilies() {
		entry := &catalog.Family{Plugin: catalog.Plugin{Name: family.Name, Command: []string{self, serveName, family.Name}}, Identity: runner.Identity}
		for _, estimator := range family.Estimators {
			entry.Specs = append(entry.Specs, estimator.Spec())
		}
		families = append(families, entry)
	}
	return families, nil
}

// registry has all that a workflow can reach. Installed plugins are started only if they are needed.
func (a *app) registry(ctx context.Context) (workflow.Registry, error) {
	builtin, err := builtins()
	open := func(plugin catalog.Plugin) (*catalog.Family, error) { return discover.Open(ctx, plugin, a.console.Log) }
	serve := func(op *catalog.Operation) prep.Service { return engine.Service(ctx, a.operations, op) }
	return workflow.Registry{Steps: steps.Types, Builtin: builtin, Open: open, Serve: serve, Installed: sync.OnceValue(func() (installed catalog.Catalog) {
		for _, plugin := range discover.OnPath() {
			if slices.ContainsFunc(builtin, func(f *catalog.Family) bool { return strings.EqualFold(f.Name, plugin.Name) }) {
				a.warn(plugin.Command[0] + " is named like a built-in family, and is left out; rename it")
			} else if family, err := open(plugin); err != nil {
				a.warn(err.Error())
			} else {
				installed = append(installed, family)
			}
		}
		return installed
	})}, err
}

func workflowFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("workflow", "", "also start the plugins that this `FLOW` declares")
}

// withPluginsOf also opens the plugins of a workflow, if one is named.
func (a *app) withPluginsOf(ctx context.Context, flow string) (estimators workflow.Registry, declared catalog.Catalog, err error) {
	if estimators, err = a.registry(ctx); err == nil && flow != "" {
		declared, err = workflow.LoadPlugins(flow, estimators)
	}
	return estimators, declared, err
}

func (a *app) allFamilies(ctx context.Context, flow string) (catalog.Catalog, error) {
	estimators, declared, err := a.withPluginsOf(ctx, flow)
	if err != nil {
		return nil, err
	}
	return slices.Concat(estimators.Builtin, declared, estimators.Installed()), nil
}

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    serveName + " FAMILY",
		Short:  "Serve a built-in family as a plugin",
		Hidden: true,
		Args:   exactly(1, "a family's name"),
		RunE: func(_ *cobra.Command, args []string) error {
			for _, family := range builtinFamilies() {
				if family.Name == args[0] {
					sdk.Serve(family)
					return nil
				}
			}
			return fmt.Errorf("there is no built-in family %q", args[0])
		},
	}
}
