package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

type scoringOptions struct {
	views                        []string
	samples, join, matchIDs, out string
	workflow                     *string
	overwrite                    *bool
}

func (a *app) transformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "transform MODEL --view NAME=FILE... --out DIR",
		Short: "Score new rows with a saved model",
		Example: `  ccaflow transform results/study/model/model.ccaflow --view gene=new.csv --out scored
  ccaflow transform model.ccaflow --view 'gene={path: new.csv, transpose: true}' --out scored`,
	}
	loadings := cmd.Flags().Bool("loadings", false, "also write each preprocessed feature's correlation with these rows' scores")
	return a.scoringCommand(cmd, func(s runner.Scoring, ctx context.Context, out string) (*runner.Written, error) {
		s.Loadings = *loadings
		return s.Transform(ctx, out)
	})
}

func (a *app) predictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict MODEL --view NAME=FILE... --out DIR",
		Short: "Predict the outcome of new rows, or a view that they lack",
		Example: `  ccaflow predict results/study/model/model.ccaflow --view gene=new.csv --out predicted
  ccaflow predict model.ccaflow --view gene=new.csv --target lipid --out predicted`,
	}
	target := cmd.Flags().String("target", "", "the view to predict, in place of the model's outcome")
	units := cmd.Flags().String("units", "preprocessed", "those of the predicted view: preprocessed, or original for those of its file")
	return a.scoringCommand(cmd, func(s runner.Scoring, ctx context.Context, out string) (*runner.Written, error) {
		s.OriginalUnits = *units == "original"
		if *units != "preprocessed" && (!s.OriginalUnits || *target == "") {
			return nil, usageError(cmd, "--units must be preprocessed or, with --target, original")
		}
		return s.Predict(ctx, *target, out)
	})
}

// scoringCommand completes a command that applies a saved model to new rows.
func (a *app) scoringCommand(cmd *cobra.Command, write func(runner.Scoring, context.Context, string) (*runner.Written, error)) *cobra.Command {
	var opts scoringOptions
	cmd.Args = exactly(1, "one model.ccaflow file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case opts.views == nil || opts.out == "":
			return usageError(cmd, cmd.Name()+" needs --out and at least one --view")
		case !slices.Contains([]string{"strict", dataset.Inner, dataset.Outer}, opts.join):
			return usageError(cmd, "--join must be strict, inner or outer")
		case opts.matchIDs != "" && opts.matchIDs != "loose" && opts.matchIDs != "exact":
			return usageError(cmd, "--match-ids must be loose or exact")
		}
		scoring, err := a.newScoring(cmd.Context(), args[0], opts)
		if err != nil {
			return err
		}
		written, err := write(*scoring, cmd.Context(), opts.out)
		if err != nil {
			return err
		}
		if a.asJSON {
			return a.printJSON(written)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(written.Paths, "\n"))
		return err
	}
	opts.workflow = workflowFlag(cmd)
	opts.overwrite = overwriteFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.views, "view", nil, "a view's name and its file; give any of the model's views")
	flags.StringVar(&opts.samples, "samples", "", "the new rows' confounds, if the model removes any, and any known outcome")
	flags.StringVar(&opts.join, "join", "strict", "strict; inner to score only the samples that all files have; or outer to score each from the views that it has")
	flags.StringVar(&opts.matchIDs, "match-ids", "", "loose or exact, for ids that differ only in case, punctuation or a leading X")
	flags.StringVar(&opts.out, "out", "", "the folder for the results")
	return a.jsonFlag(cmd)
}

// openModel reads a model, and finds its estimator. flow may name a workflow that declares its plugin.
func (a *app) openModel(ctx context.Context, path, flow string) (*runner.Scoring, error) {
	scoring := &runner.Scoring{Jobs: runtime.GOMAXPROCS(0), Log: a.console.Log}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if scoring.Model, err = model.Decode(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	estimators, declared, err := a.withPluginsOf(ctx, flow)
	if err != nil {
		return nil, err
	}
	name := scoring.Model.Family + "/" + scoring.Model.Estimator
	if scoring.Estimator, err = estimators.Find(name, declared); err != nil {
		return nil, fmt.Errorf("%s needs the estimator %q, which is not here; name a workflow that declares its plugin with --workflow", path, name)
	}
	for _, view := range scoring.Model.Views {
		for _, stage := range view.Recipe.Externals() {
			op, err := estimators.FindOperation(stage.Name(), declared)
			if err != nil {
				return nil, fmt.Errorf("%s needs the operation %q, which is not here; name a workflow that declares its plugin with --workflow", path, stage.Name())
			}
			stage.Connect(estimators.Serve(op))
			scoring.NotePlugin(op.Family, stage.Code)
		}
	}
	scoring.NotePlugin(scoring.Estimator.Family, scoring.Model.Plugin)
	return scoring, nil
}

func (a *app) newScoring(ctx context.Context, path string, opts scoringOptions) (*runner.Scoring, error) {
	scoring, err := a.openModel(ctx, path, *opts.workflow)
	if err != nil {
		return nil, err
	}
	scoring.Join, scoring.MatchIDs = opts.join, opts.matchIDs
	scoring.Guard = output.Guard{Inputs: []string{path, *opts.workflow}, Overwrite: *opts.overwrite}
	for _, flag := range opts.views {
		name, file, ok := strings.Cut(flag, "=")
		if !ok {
			return nil, fmt.Errorf("--view takes NAME=FILE, such as %s=%s", scoring.Model.Views[0].Name, flag)
		}
		view, err := workflow.ParseView("--view", name, file)
		if err != nil {
			return nil, err
		}
		scoring.Views = append(scoring.Views, view)
	}
	if opts.samples != "" {
		source, err := workflow.ParseSource("--samples", opts.samples)
		if err != nil {
			return nil, err
		}
		scoring.Samples = &source
	}
	return scoring, nil
}
