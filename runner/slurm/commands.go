package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// commandTime ends a command that hangs.
const commandTime = 2 * time.Minute

// The wording is that of Slurm's slurm_errno.c and of its reasons for refusing a job.
var (
	unanswered = regexp.MustCompile(`Socket timed out|Connection (timed out|refused|reset)|Zero Bytes|Unable to contact slurm controller|` +
		`Communication \w+ failure|Message (send|receive) failure|standby mode|Rate limit exceeded|temporarily|MaxJobCount|no answer in`)
	// "Job violates accounting/QOS policy" is no sign, since it also covers limits that waiting cannot meet.
	overQuota = regexp.MustCompile(`(Max|Grp)SubmitJob`)
)

// transient reports whether a command may succeed later. It may even have taken effect.
func transient(err error) bool { return err != nil && unanswered.MatchString(err.Error()) }

// queueFull reports whether sbatch refused an array since too many jobs would be queued.
func queueFull(err error) bool { return err != nil && overQuota.MatchString(err.Error()) }

// caller runs one of Slurm's commands. Its error is Slurm's own message.
type caller func(ctx context.Context, stdin string, command ...string) (string, error)

func call(ctx context.Context, stdin string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTime, fmt.Errorf("%s gave no answer in %s", command[0], commandTime))
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = environment()
	output, err := cmd.Output()
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return string(output), err
}

// environment leaves out the user's standing options that would hide our jobs or make sbatch wait for them.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_CLUSTERS="}, func(prefix string) bool {
			return strings.HasPrefix(variable, prefix)
		})
	})
	if name := chosenCluster(); name != "" {
		env = append(env, "SLURM_CLUSTERS="+name)
	}
	return env
}

// chosenCluster is where sbatch would send jobs. Only SLURM_CLUSTERS makes the other commands look there.
func chosenCluster() string {
	return cmp.Or(os.Getenv("SLURM_CLUSTERS"), os.Getenv("SBATCH_CLUSTERS"))
}
