package main

import (
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner/lists"
)

func (a *app) shapeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "shape MODEL --view NAME --feature NAME --at VALUES",
		Short:   "Print a feature's curve in a saved additive model",
		Example: "  ccaflow shape results/study/model/model.ccaflow --view body --feature weight --at 60,70.5,80",
		Args:    exactly(1, "one model.ccaflow file"),
	}
	flow := workflowFlag(cmd)
	view := cmd.Flags().String("view", "", "the view, by name or number")
	feature := cmd.Flags().String("feature", "", "the feature's name")
	values := cmd.Flags().Float64Slice("at", nil, "the feature's `VALUES`, in the units of its file, separated by commas")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *view == "" || *feature == "" || len(*values) == 0:
			return usageError(cmd, "shape needs --view, --feature and --at")
		case slices.ContainsFunc(*values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
			return usageError(cmd, "--at takes finite numbers")
		}
		scoring, err := a.openModel(cmd.Context(), args[0], *flow)
		if err != nil {
			return err
		}
		curve, err := scoring.Curve(cmd.Context(), *view, *feature, *values)
		if err != nil {
			return err
		}
		if a.asJSON {
			return a.printJSON(map[string]any{"x": *values, "scores": lists.Map(lists.Range(len(*values)), curve.Values.RawRowView)})
		}
		return curve.Table(*view, []string{*feature}).Write(cmd.OutOrStdout())
	}
	return a.jsonFlag(cmd)
}
