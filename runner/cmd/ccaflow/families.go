package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/plugins/deep"
	"github.com/ccaflow/ccaflow/plugins/gam"
	"github.com/ccaflow/ccaflow/plugins/kernel"
	"github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/plugins/sparse"
	"github.com/ccaflow/ccaflow/plugins/tree"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/catalog"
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
		entry := &catalog.Family{Name: family.Name, Command: []string{self, serveName, family.Name}, Identity: runner.Identity}
		for _, estimator := range family.Estimators {
			entry.Specs = append(entry.Specs, estimator.Spec())
		}
		families = append(families, entry)
	}
	return families, nil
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
