package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// Cluster implements [runner.Cluster].
type Cluster struct {
	Options
	// turn keeps to one array at a time, when Slurm's limit for an array must hold for all.
	turn sync.Mutex

	// inputs holds the data as they were when the first step began, for all steps to link to.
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
	return &Cluster{Options: opts, inputs: filepath.Join(opts.WorkDir, "inputs-"+rand.Text())}, err
}

// Close implements [runner.Cluster].
func (c *Cluster) Close() {
	_ = os.RemoveAll(c.inputs)
	_ = os.Remove(c.WorkDir) // Only if it is empty.
}

// executor is that of one step. Its folder outlasts a failure, so that the next run finds its shards.
type executor struct {
	*Cluster
	study *runner.Study
	node  *step.Node
	dir   string
	// submissions are this run's and those that earlier runs left.
	submissions []*submission
	copies      func() (map[string]string, error)

	// delivered stands in for the cache, if there is none.
	delivered units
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
	entries, _ := os.ReadDir(s.dir) // It was just made.
	for _, entry := range entries {
		earlier := &submission{dir: filepath.Join(s.dir, entry.Name())}
		if load(filepath.Join(earlier.dir, orderFile), earlier) == nil {
			s.submissions = append(s.submissions, earlier)
		}
	}
	files := study.Flow.Files()[1:]
	c.copying.Do(func() { c.copied, c.copyErr = placeInputs(files, nil, c.inputs, copyFile) })
	s.copies = sync.OnceValues(func() (map[string]string, error) {
		links, err := placeInputs(files, c.copied, filepath.Join(s.dir, filepath.Base(c.inputs)), os.Link)
		return links, cmp.Or(c.copyErr, err)
	})
	return s, func(succeeded bool) error {
		defer func() { _ = lock.Unlock() }()
		if !succeeded {
			return cancel(context.Background(), s.names())
		}
		// The result stands, whatever is left behind.
		_ = cancel(context.Background(), s.stragglers())
		_ = os.RemoveAll(s.dir)
		return nil
	}, nil
}

func (s *executor) names() (names []string) {
	for _, submitted := range s.submissions {
		names = append(names, submitted.name())
	}
	return names
}

// stragglers are arrays with a shard that has no result, though its units came another way.
func (s *executor) stragglers() (names []string) {
	for _, submitted := range s.submissions {
		if finished, _ := fs.Glob(os.DirFS(submitted.dir), "*.result"); len(finished) < len(submitted.Shards) {
			names = append(names, submitted.name())
		}
	}
	return names
}

// submitShards writes the order before it submits, so that a job is never unknown to a later run.
func (s *executor) submitShards(ctx context.Context, w *local.Runner, shards [][]cache.Key) (err error) {
	order := &submission{Flow: s.study.Flow.Snapshot, Step: s.node.Name, Build: s.study.Build.Identity, Shards: shards, CPUs: s.CPUs, dir: filepath.Join(s.dir, "ccaflow-"+rand.Text())}
	if order.Folder, err = os.Getwd(); err != nil {
		return err
	}
	if order.Flow.Copies, err = s.copies(); err != nil {
		return err
	}
	if order.Description, err = s.node.Describe(); err != nil {
		return err
	}
	earlier, err := s.known(w)
	if err != nil {
		return err
	}
	if err = os.Mkdir(order.dir, 0o700); err != nil {
		return err
	}
	if err = errors.Join(save(filepath.Join(order.dir, knownFile), earlier), save(filepath.Join(order.dir, orderFile), order)); err != nil {
		return err
	}
	s.submissions = append(s.submissions, order)
	id, err := s.submit(ctx, order)
	if err == nil {
		w.Log.Info().Msgf("submitted %d shards as Slurm job %s", len(shards), id)
	}
	return err
}

func (s *executor) known(w *local.Runner) (k known, err error) {
	k = known{Steps: map[string][]byte{}, Units: maps.Clone(s.delivered)}
	for _, ancestor := range s.node.Ancestors() {
		if k.Steps[ancestor.Name], err = results.Encode(ancestor.Result); err != nil {
			return k, err
		}
	}
	for keys := range slices.Chunk(w.Units(), 256) {
		for i, value := range w.Cache.GetMany(keys) {
			if value != nil {
				k.Units[keys[i]] = value
			}
		}
	}
	return k, err
}
