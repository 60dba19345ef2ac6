// Package slurm sends units of work to a Slurm cluster as job arrays. Slurm
// schedules them; this package only cuts shards and judges their result files.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Options say how jobs are submitted. None of them changes a result.
type Options struct {
	// Those that are empty are left to Slurm.
	Partition, Account, Time, Memory string
	CPUs                             int
	// Args go to sbatch as they are.
	Args []string
	// MaxJobs is the most shards at once, or 0 for no limit.
	MaxJobs   int
	ShardTime time.Duration
	// WorkDir must be on a file system that the nodes share.
	WorkDir string
	// Uncached is set if the run has no cache in which finished units could be found.
	Uncached bool
}

const (
	// WorkerCommand is the command of this program that computes a shard.
	WorkerCommand = "work-shard"
	// script takes the command as arguments, so that no path is ever read as shell code.
	script      = "#!/bin/sh\nexec \"$@\"\n"
	commandTime = 2 * time.Minute
)

// call runs a Slurm command. Its error is Slurm's own message.
func call(ctx context.Context, stdin string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	// A user's standing filters would hide our jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") })
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return string(output), err
}

// submit starts an array that bears the submission's name.
func (o Options) submit(ctx context.Context, s *submission) (id string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	array := fmt.Sprintf("--array=0-%d", len(s.Shards)-1)
	if o.MaxJobs > 0 {
		array += fmt.Sprint("%", o.MaxJobs)
	}
	command := []string{"sbatch", fmt.Sprint("--cpus-per-task=", o.CPUs)}
	for _, flag := range [][2]string{{"partition", o.Partition}, {"account", o.Account}, {"time", o.Time}, {"mem", o.Memory}} {
		if flag[1] != "" {
			command = append(command, "--"+flag[0]+"="+flag[1])
		}
	}
	// Ours come last, and so win.
	command = append(append(command, o.Args...), "--parsable", array, "--job-name="+s.name(), "--chdir="+s.dir,
		"--output="+strings.ReplaceAll(s.dir, "%", "%%")+"/%a.log", "--open-mode=append", "/dev/stdin", self, WorkerCommand, s.dir)
	// An interrupt must not leave it unclear whether the job exists.
	id, err = call(context.WithoutCancel(ctx), script, command...)
	return strings.TrimSpace(id), err
}

// queued returns the shards that are waiting or running, as "NAME INDEX", with any reason for waiting.
func queued(ctx context.Context, names []string) (map[string]string, error) {
	shards := map[string]string{}
	if names == nil {
		return shards, nil
	}
	output, err := call(ctx, "", "squeue", "--all", "--noheader", "--array", "--format=%j %K|%r", "--name="+strings.Join(names, ","))
	for line := range strings.Lines(output) {
		shard, reason, _ := strings.Cut(strings.TrimSpace(line), "|")
		shards[shard] = reason
	}
	return shards, err
}

// cancel goes by names, which are random, and so spares every other job.
func cancel(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		_, failed := call(context.WithoutCancel(ctx), "", "scancel", "--name="+name)
		err = errors.Join(err, failed)
	}
	return err
}

var arraySize = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`)

func largestArray(ctx context.Context) (int, error) {
	config, err := call(ctx, "", "scontrol", "show", "config")
	if found := arraySize.FindStringSubmatch(config); found != nil && found[1] != "0" {
		return strconv.Atoi(found[1])
	}
	return 0, errors.Join(errors.New("the cluster offers no job arrays"), err)
}
