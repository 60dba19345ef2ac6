// Package slurm sends units of work to a Slurm cluster as job arrays. Slurm
// schedules them; this package only cuts shards and checks their result files.
package slurm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// Defaults of [Options].
const (
	DefaultPoll = 30 * time.Second
	// DefaultGrace outlasts the 60 s for which NFS by default trusts what it knows of a folder.
	DefaultGrace = 90 * time.Second
)

// Options say how jobs are submitted. None of them changes a result.
type Options struct {
	// Those that are empty are left to Slurm.
	Partition, Account, Time, Memory string
	CPUs                             int
	// Args go to sbatch as they are.
	Args []string
	// MaxJobs is the most shards waiting or running at once, or 0 for no limit.
	MaxJobs   int
	ShardTime time.Duration
	// Poll is the time between questions to Slurm.
	Poll time.Duration
	// Grace is how long a result may take to show on the shared file system.
	Grace time.Duration
	// WorkDir must be on a file system that the nodes share.
	WorkDir string
	// Uncached is set if the run has no cache in which finished units could be found.
	Uncached bool
}

// Cluster implements [runner.Cluster].
type Cluster struct {
	Options
	call caller
	// turn keeps to one step at a time, when MaxJobs must hold for all.
	turn chan struct{}

	// inputs holds the data as they were when the first step began, for all steps to share.
	inputs  string
	copying sync.Once
	copied  map[string]string
	copyErr error
}

// New checks that Slurm's commands are there.
func New(opts Options) (c *Cluster, err error) {
	for _, command := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(command); err != nil {
			return nil, fmt.Errorf("--executor slurm needs Slurm's commands, as on a login node: %w", err)
		}
	}
	opts.WorkDir, err = filepath.Abs(opts.WorkDir)
	if strings.Contains(opts.WorkDir, `\`) {
		return nil, errors.New("the path of the work folder has a backslash, which Slurm would drop; choose another with --slurm-work-dir")
	}
	if slices.ContainsFunc(opts.Args, func(arg string) bool { return strings.HasPrefix(arg, "--cluster") || strings.HasPrefix(arg, "-M") }) {
		return nil, errors.New("to use another cluster, set SLURM_CLUSTERS, which all of Slurm's commands obey")
	}
	if name := chosenCluster(); name == "all" || strings.Contains(name, ",") {
		return nil, fmt.Errorf("SLURM_CLUSTERS or SBATCH_CLUSTERS must name one cluster, not %q", name)
	}
	return &Cluster{Options: opts, call: call, turn: make(chan struct{}, 1), inputs: filepath.Join(opts.WorkDir, "inputs-"+rand.Text())}, err
}

// Close implements [runner.Cluster].
func (c *Cluster) Close() {
	_ = os.RemoveAll(c.inputs)
	_ = os.Remove(c.WorkDir) // Only if it is empty.
}

// Open implements [runner.Cluster].
func (c *Cluster) Open(study *runner.Study, node *step.Node, key cache.Key) (local.Executor, func(bool) error, error) {
	s := &executor{Cluster: c, study: study, node: node, dir: filepath.Join(c.WorkDir, fmt.Sprintf("%s-%.16s", node.Name, key)), delivered: units{}}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("cannot use the work folder; choose another with --slurm-work-dir: %w", err)
	}
	// Some shared file systems have no locks, and must do without.
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if locked, err := lock.TryLock(); !locked && err == nil {
		return nil, nil, fmt.Errorf("another run is submitting this step from %s; wait for it to end", s.dir)
	}
	s.adopt()
	files := study.Flow.Files()[1:]
	c.copying.Do(func() { c.copied, c.copyErr = placeInputs(files, nil, c.inputs, copyFile) })
	s.copies = sync.OnceValues(func() (map[string]string, error) {
		if c.copyErr != nil {
			return nil, c.copyErr
		}
		dir := filepath.Join(s.dir, filepath.Base(c.inputs))
		copies, err := placeInputs(files, c.copied, dir, orCopy(os.Link))
		for _, path := range study.Flow.Collections() {
			if err == nil {
				copies[path], err = mirror(dir, path)
			}
		}
		return copies, err
	})
	return s, func(succeeded bool) error {
		defer func() { _ = lock.Unlock() }()
		err := s.cancel()
		if !succeeded {
			return err
		}
		// The result stands, whatever is left behind.
		_ = os.RemoveAll(s.dir)
		return nil
	}, nil
}
