package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

type transformOptions struct {
	views                        []string
	samples, join, matchIDs, out string
	workflow                     *string
	overwrite                    *bool
}

func (a *app) transformCommand() *cobra.Command {
	var opts transformOptions
	cmd := &cobra.Command{
		Use:   "transform MODEL --view NAME=FILE... --out DIR",
		Short: "Score new rows with a saved model",
		Example: `  ccaflow transform results/study/model/model.ccaflow --view gene=new.csv --out scored
  ccaflow transform model.ccaflow --view 'gene={path: new.csv, transpose: true}' --out scored`,
		Args: exactly(1, "one model.ccaflow file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.views == nil || opts.out == "" {
				return usageError(cmd, "transform needs --out and at least one --view")
			}
			if opts.join != "strict" && opts.join != "inner" {
				return usageError(cmd, "--join must be strict or inner")
			}
			if opts.matchIDs != "" && opts.matchIDs != "loose" && opts.matchIDs != "exact" {
				return usageError(cmd, "--match-ids must be loose or exact")
			}
			return a.transform(cmd.Context(), cmd.OutOrStdout(), args[0], opts)
		},
	}
	opts.workflow = workflowFlag(cmd)
	opts.overwrite = overwriteFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.views, "view", nil, "a view's name and its file; give any of the model's views")
	flags.StringVar(&opts.samples, "samples", "", "the new rows' confounds, if the model removes any")
	flags.StringVar(&opts.join, "join", "strict", "strict, or inner to score only the samples that all files have")
	flags.StringVar(&opts.matchIDs, "match-ids", "", "loose or exact, for ids that differ only in case, punctuation or a leading X")
	flags.StringVar(&opts.out, "out", "", "the folder for scores_<view>.csv")
	return cmd
}

func (a *app) transform(ctx context.Context, stdout io.Writer, path string, opts transformOptions) error {
	scoring := runner.Scoring{Join: opts.join, MatchIDs: opts.matchIDs, Jobs: runtime.GOMAXPROCS(0), Log: a.console.Log}
	scoring.Guard = output.Guard{Inputs: []string{path, *opts.workflow}, Overwrite: *opts.overwrite}
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if scoring.Model, err = model.Decode(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	estimators, declared, err := a.withPluginsOf(ctx, *opts.workflow)
	if err != nil {
		return err
	}
	name := scoring.Model.Family + "/" + scoring.Model.Estimator
	if scoring.Estimator, err = estimators.Find(name, declared); err != nil {
		return fmt.Errorf("%s needs the estimator %q, which is not here; name a workflow that declares its plugin with --workflow", path, name)
	}
	for _, flag := range opts.views {
		name, file, ok := strings.Cut(flag, "=")
		if !ok {
			return fmt.Errorf("--view takes NAME=FILE, such as %s=%s", scoring.Model.Views[0].Name, flag)
		}
		source, err := workflow.ParseSource("--view", file)
		if err != nil {
			return err
		}
		scoring.Views = append(scoring.Views, dataset.ViewSpec{Name: name, Source: source})
	}
	if opts.samples != "" {
		source, err := workflow.ParseSource("--samples", opts.samples)
		if err != nil {
			return err
		}
		scoring.Samples = &source
	}
	written, err := scoring.Transform(ctx, opts.out)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, strings.Join(written, "\n"))
	return err
}
