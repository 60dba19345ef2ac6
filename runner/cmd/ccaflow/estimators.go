package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
)

func (a *app) estimatorsCommand() *cobra.Command {
	var flow *string
	cmd := &cobra.Command{
		Use:   "estimators [NAME]",
		Short: "List the estimators, or show one's parameters and defaults",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			families, err := a.allFamilies(cmd.Context(), *flow)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if len(args) == 0 {
				return listEstimators(out, families.Estimators(), a.asJSON)
			}
			estimator, err := families.Find(args[0])
			if err != nil {
				return err
			}
			if a.asJSON {
				return results.WriteJSON(out, describeEstimator(estimator))
			}
			return showEstimator(out, describeEstimator(estimator))
		},
	}
	flow = workflowFlag(cmd)
	return a.jsonFlag(cmd)
}

type estimatorInfo struct {
	Name     string      `json:"name"`
	Family   string      `json:"family"`
	Summary  string      `json:"summary"`
	Citation string      `json:"citation"`
	Views    string      `json:"views"`
	Weights  bool        `json:"weights"`
	Params   []paramInfo `json:"params"`
}

type paramInfo struct {
	Name         string   `json:"name"`
	Type         sdk.Type `json:"type"`
	Default      any      `json:"default"`
	Required     bool     `json:"required"`
	PerView      bool     `json:"per_view"`
	PerDimension bool     `json:"per_dimension"`
	Range        string   `json:"range,omitempty"`
	Choices      []string `json:"choices,omitempty"`
	Help         string   `json:"help"`

	seeded bool
}

func describeEstimator(e *catalog.Estimator) estimatorInfo {
	info := estimatorInfo{Name: e.Name, Family: e.Family.Name, Summary: e.Summary, Citation: e.Citation, Views: "two or more", Weights: e.Linear || e.MayBeLinear}
	if e.TwoViewsOnly != "" {
		info.Views = "two"
	}
	for _, p := range e.AllParams() {
		info.Params = append(info.Params, paramInfo{
			Name: p.Name, Type: p.Type, Default: p.Default, Required: p.Required, PerView: p.PerView, PerDimension: p.PerDimension,
			Range: p.Range.String(), Choices: p.Choices, Help: p.Help, seeded: p.DefaultsToSeed,
		})
	}
	return info
}

// cells are a parameter's name, default, values and meaning.
func (p paramInfo) cells() []string {
	fallback := results.FormatValue(p.Default)
	switch {
	case p.Required:
		fallback = "required"
	case p.seeded:
		fallback = "the workflow's seed"
	case p.Default == nil:
		fallback = "unset"
	}
	values := cmp.Or(strings.Join(p.Choices, ", "), strings.TrimSpace(string(p.Type)+" "+p.Range))
	if p.Type == sdk.Float && len(p.Choices) > 0 {
		values = strings.TrimSpace(string(p.Type)+" "+p.Range) + ", or " + values
	}
	if p.PerView {
		values += "; per view"
	}
	if p.PerDimension {
		values += " and dimension"
	}
	return []string{p.Name, fallback, values, p.Help}
}

func listEstimators(out io.Writer, estimators []*catalog.Estimator, asJSON bool) error {
	var infos []estimatorInfo
	rows := [][]string{{"NAME", "FAMILY", "SUMMARY"}}
	for _, e := range estimators {
		infos, rows = append(infos, describeEstimator(e)), append(rows, []string{e.Name, e.Family.Name, e.Summary})
	}
	if asJSON {
		return results.WriteJSON(out, infos)
	}
	return printTable(out, rows)
}

func showEstimator(out io.Writer, info estimatorInfo) error {
	if _, err := fmt.Fprintf(out, "%s (family %s, %s views)\n%s\n%s\n\n", info.Name, info.Family, info.Views, info.Summary, info.Citation); err != nil {
		return err
	}
	if !info.Weights {
		_, _ = fmt.Fprintf(out, "%s\n\n", results.NoWeights) // A broken output fails the table below.
	}
	rows := [][]string{{"PARAMETER", "DEFAULT", "VALUES", "MEANING"}}
	for _, p := range info.Params {
		rows = append(rows, p.cells())
	}
	return printTable(out, rows)
}

func printTable(out io.Writer, rows [][]string) error {
	var aligned, text strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // A builder cannot fail.
	}
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n") // An empty last cell leaves padding.
	}
	_, err := io.WriteString(out, text.String())
	return err
}
