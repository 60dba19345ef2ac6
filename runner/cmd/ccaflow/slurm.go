package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/slurm"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

type clusterFlags struct {
	executor, profile string
	slurm.Options
}

func (c *clusterFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.executor, "executor", "local", "where searches, tests and bootstraps run: local or slurm")
	flags.StringVar(&c.profile, "slurm-profile", "", "a YAML `FILE` with values for the other slurm flags, such as partition: short")
	flags.StringVar(&c.Partition, "slurm-partition", "", "the partition")
	flags.StringVar(&c.Account, "slurm-account", "", "the account")
	flags.StringVar(&c.Time, "slurm-time", "", "each job's time limit, as for sbatch")
	flags.StringVar(&c.Memory, "slurm-memory", "", "each job's memory, such as 4G")
	flags.IntVar(&c.CPUs, "slurm-cpus", 1, "each job's cores")
	flags.StringArrayVar(&c.Args, "slurm-arg", nil, "a further argument for sbatch, such as --qos=long")
	flags.IntVar(&c.MaxJobs, "slurm-max-jobs", 0, "the most jobs waiting or running at once (default no limit)")
	flags.DurationVar(&c.ShardTime, "slurm-shard-time", 5*time.Minute, "how long each job should run")
	flags.DurationVar(&c.Poll, "slurm-poll", slurm.DefaultPoll, "the time between questions to Slurm")
	flags.DurationVar(&c.Grace, "slurm-grace", slurm.DefaultGrace, "how long a result may take to show on the shared file system")
	flags.StringVar(&c.WorkDir, "slurm-work-dir", "", "a folder that the nodes share (default .ccaflow-work beside the workflow)")
}

// open returns nil for a local run.
func (c *clusterFlags) open(cmd *cobra.Command, flow string, uncached bool) (runner.Cluster, error) {
	switch c.executor {
	case "local":
		return nil, nil
	case "slurm":
	default:
		return nil, fmt.Errorf("--executor must be local or slurm, not %q", c.executor)
	}
	if c.profile != "" {
		if err := readProfile(c.profile, cmd.Flags()); err != nil {
			return nil, fmt.Errorf("%s: %w", c.profile, err)
		}
	}
	if c.CPUs < 1 || c.MaxJobs < 0 || c.ShardTime <= 0 || c.Poll <= 0 || c.Grace <= 0 {
		return nil, errors.New("--slurm-cpus, --slurm-max-jobs, --slurm-shard-time, --slurm-poll and --slurm-grace must be above 0")
	}
	c.WorkDir, c.Uncached = cmp.Or(c.WorkDir, filepath.Join(filepath.Dir(flow), ".ccaflow-work")), uncached
	return slurm.New(c.Options)
}

// readProfile sets the flags that the command line has not.
func readProfile(path string, flags *pflag.FlagSet) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var (
		profile map[string]yaml.Node
		keys    []string
	)
	if err := yaml.Unmarshal(text, &profile); err != nil {
		return err
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if key, ok := strings.CutPrefix(flag.Name, "slurm-"); ok && key != "profile" {
			keys = append(keys, key)
		}
	})
	for _, key := range slices.Sorted(maps.Keys(profile)) {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("unknown key %q; %s", key, suggest.Hint(key, keys))
		}
		if flags.Changed("slurm-" + key) {
			continue
		}
		values, err := profileValues(profile[key])
		for _, value := range values {
			err = errors.Join(err, flags.Set("slurm-"+key, value))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// profileValues returns the text of a value or of a list of them. Null and "" say nothing.
func profileValues(node yaml.Node) ([]string, error) {
	values := make([]string, 1)
	if node.Decode(&values[0]) != nil && node.Decode(&values) != nil {
		return nil, errors.New("must be a value or a list of values")
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" }), nil
}

func (a *app) shardCommand() *cobra.Command {
	return &cobra.Command{
		Use: slurm.WorkerCommand + " DIR", Short: "Compute one shard of a job array", Hidden: true, Args: exactly(1, "a submission's folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			estimators, err := a.registry(cmd.Context())
			if err != nil {
				return err
			}
			return slurm.Work(cmd.Context(), args[0], version, estimators, a.console)
		},
	}
}
