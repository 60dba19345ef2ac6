package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/results"
)

type runOptions struct {
	out, cache string
	jobs       int
	noCache    bool
}

func (a *app) runCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run the steps of a workflow that are out of date",
		Args:  exactly(1, "one workflow file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.run(cmd.Context(), cmd.OutOrStdout(), args[0], opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.out, "out", "", "results folder (default results/<workflow name> beside the workflow)")
	flags.StringVar(&opts.cache, "cache", "", "cache folder (default .ccaflow beside the workflow)")
	flags.IntVarP(&opts.jobs, "jobs", "j", 0, "cores for all steps and plugins together (default all)")
	flags.BoolVar(&opts.noCache, "no-cache", false, "neither read nor write the cache")
	return cmd
}

func (a *app) run(ctx context.Context, stdout io.Writer, path string, opts runOptions) error {
	if opts.jobs < 0 {
		return fmt.Errorf("--jobs must be at least 1, not %d; leave it out to use all cores", opts.jobs)
	}
	jobs := cmp.Or(opts.jobs, runtime.GOMAXPROCS(0))
	study, err := a.load(ctx, path, jobs)
	if err != nil {
		return err
	}
	var store *cache.Cache
	if !opts.noCache {
		if store, err = a.openCache(cmp.Or(opts.cache, filepath.Join(filepath.Dir(path), ".ccaflow"))); err != nil {
			return err
		}
	}
	out := cmp.Or(opts.out, filepath.Join(filepath.Dir(path), "results", study.Flow.Name))
	record, err := runner.Run(ctx, study, runner.Options{Out: out, Cache: store, Jobs: jobs, Console: a.console})
	if closeErr := store.Close(); closeErr != nil {
		a.console.Log.Warn().Msg(closeErr.Error())
	}
	if err != nil {
		return err
	}
	return printOutcome(stdout, study, record, out)
}

func (a *app) openCache(dir string) (*cache.Cache, error) {
	return cache.Open(dir, cache.Options{Warn: func(message string) { a.console.Log.Warn().Msg(message) }})
}

// printOutcome shows each step's findings, and returns a failure if a step failed.
func printOutcome(stdout io.Writer, study *runner.Study, record runner.Record, out string) error {
	var (
		text   strings.Builder
		failed []string
	)
	for _, node := range study.Nodes {
		step := record.Steps[node.Name]
		lines := []string{step.Reason}
		if step.Status == runner.Failed {
			failed = append(failed, node.Name)
		} else if _, isReport := node.Result.(*results.Report); isReport {
			lines = []string{filepath.Join(out, node.Name, "report.html")}
		} else if step.Status != runner.Skipped {
			lines = node.Result.Summary()
		}
		fmt.Fprintf(&text, "%s (%s, %s)\n  %s\n", node.Name, node.Type, step.Status, strings.Join(lines, "\n  "))
	}
	if _, err := fmt.Fprintf(stdout, "%sResults are in %s\n", &text, out); err != nil {
		return err
	}
	if failed != nil {
		return failure{errors.New("failed: " + strings.Join(failed, ", "))}
	}
	return nil
}
