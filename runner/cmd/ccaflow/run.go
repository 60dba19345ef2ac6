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

	"github.com/ccaflow/ccaflow/cache/remote"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/output"
)

// runOptions are the flags that run and plan share.
type runOptions struct {
	out, cache       string
	jobs             int
	noCache          bool
	set, force, only []string
	remote           remoteFlags
	// memory is the limit in bytes, or 0.
	memory int64
}

func (o *runOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "results folder (default results/<workflow name> beside the workflow)")
	flags.StringVar(&o.cache, "cache", "", "cache folder (default .ccaflow beside the workflow)")
	flags.IntVarP(&o.jobs, "jobs", "j", 0, "cores for all steps and plugins together (default all)")
	flags.BoolVar(&o.noCache, "no-cache", false, "neither read nor write the cache")
	setFlag(cmd, &o.set)
	flags.StringSliceVar(&o.force, "force", nil, "compute this `STEP` afresh, whatever is cached")
	flags.StringSliceVar(&o.only, "only", nil, "take only this `STEP` and those that it needs")
	o.remote.addFlags(cmd)
}

// open loads the study and opens its cache, which done closes.
func (o runOptions) open(ctx context.Context, a *app, path string) (study *runner.Study, options runner.Options, done func(), err error) {
	if o.jobs < 0 {
		return nil, options, nil, fmt.Errorf("--jobs must be at least 1, not %d; leave it out to use all cores", o.jobs)
	}
	options = runner.Options{Jobs: cmp.Or(o.jobs, runtime.GOMAXPROCS(0)), Force: o.force, Only: o.only, Console: a.console, Memory: o.memory}
	var shared *remote.Remote
	if o.remote.Warn = a.warn; o.remote.URL != "" && !o.noCache {
		if shared, err = remote.Open(o.remote.Options); err != nil {
			return nil, options, nil, err
		}
		options.Remote = shared
	}
	if study, err = a.load(ctx, path, options.Jobs, o.memory, o.set...); err != nil {
		return nil, options, nil, err
	}
	options.Out = cmp.Or(o.out, filepath.Join(filepath.Dir(path), "results", study.Flow.Name))
	if !o.noCache {
		options.Cache, err = a.openCache(cmp.Or(o.cache, cacheBeside(path)))
	}
	return study, options, func() {
		if err := options.Cache.Close(); err != nil {
			a.warn(err.Error())
		}
		if shared != nil {
			shared.Close()
		}
	}, err
}

func (a *app) runCommand() *cobra.Command {
	var (
		opts      runOptions
		profile   string
		memory    string
		cluster   clusterFlags
		overwrite *bool
	)
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run the steps of a workflow that are out of date",
		Args:  exactly(1, "one workflow file"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if opts.memory, err = parseMemory(memory); err != nil {
				return err
			}
			profile, err := startProfile(profile)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, profile.stop()) }()
			executor, err := cluster.open(cmd, args[0], opts.noCache)
			if err != nil {
				return err
			}
			study, options, done, err := opts.open(cmd.Context(), a, args[0])
			if err != nil {
				return err
			}
			options.Profile, options.Cluster, options.ListTables = profile.path, executor, a.asJSON
			options.Guard = output.Guard{Inputs: append(study.Inputs(), cluster.profile), Overwrite: *overwrite}
			if err := profile.check(study, options.Guard); err != nil {
				done()
				return err
			}
			record, err := runner.Run(cmd.Context(), study, options)
			if done(); err != nil {
				return err
			}
			if !a.asJSON {
				return cmp.Or(printOutcome(cmd.OutOrStdout(), study, record, options.Out), failures(study, record))
			}
			described, err := describeStudy(study, &record, options.Out)
			if err != nil {
				return err
			}
			return cmp.Or(a.printJSON(described), failures(study, record))
		},
	}
	opts.addFlags(cmd)
	cluster.addFlags(cmd)
	overwrite = overwriteFlag(cmd)
	cmd.Flags().StringVar(&memory, "memory", "", "memory for all steps and plugins together, a `SIZE` such as 8GiB (default the machine's or the cgroup's)")
	cmd.Flags().StringVar(&profile, "cpuprofile", "", "write a CPU profile to `FILE`, and one for each Go plugin to FILE.FAMILY")
	return a.againIfCodeChanges(a.jsonFlag(cmd))
}

// parseMemory returns 0 if no limit is stated.
func parseMemory(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	limit, err := parseSize("--memory", text)
	if err == nil && limit == 0 {
		err = errors.New("--memory must be above 0; leave it out to use all there is")
	}
	return limit, err
}

func setFlag(cmd *cobra.Command, overrides *[]string) {
	cmd.Flags().StringArrayVar(overrides, "set", nil, "change a value of the workflow, as `PATH=VALUE`: steps.model.params.c=0.5")
}

func overwriteFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("overwrite", false, "replace files that ccaflow cannot show to be its own; never an input")
}

// printOutcome shows each step's findings.
func printOutcome(stdout io.Writer, study *runner.Study, record runner.Record, out string) error {
	var text strings.Builder
	for _, node := range study.Nodes {
		step := record.Steps[node.Name]
		lines := []string{step.Reason}
		switch {
		case step.Status == runner.Failed || step.Status == runner.Skipped:
		case node.Type == "report":
			lines = []string{filepath.Join(out, node.Name, "report.html")}
		default:
			lines = node.Summary
		}
		fmt.Fprintf(&text, "%s (%s, %s)\n  %s\n", node.Name, node.Type, step.Status, strings.Join(lines, "\n  "))
	}
	_, err := fmt.Fprintf(stdout, "%sResults are in %s\n", &text, out)
	return err
}

// failures is nil unless a step failed.
func failures(study *runner.Study, record runner.Record) error {
	var failed []string
	for _, node := range study.Nodes {
		if record.Steps[node.Name].Status == runner.Failed {
			failed = append(failed, node.Name)
		}
	}
	if failed != nil {
		return failure{errors.New("failed: " + strings.Join(failed, ", "))}
	}
	return nil
}
