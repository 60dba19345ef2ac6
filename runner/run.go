package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// Options say where and how a study runs. None of them changes a result.
type Options struct {
	// Out is the results folder.
	Out string
	// Guard says what may be replaced there.
	Guard output.Guard
	// Cache is nil for a run without one.
	Cache *cache.Cache
	// Cluster, if not nil, takes the work of searches, permutation tests and bootstraps.
	Cluster Cluster
	// Remote may be nil.
	Remote Remote
	// Force names steps to compute afresh. Only, if not nil, names the steps to take, with their ancestors.
	Force, Only []string
	Jobs        int
	// Memory is the limit in bytes, as for [NewBudget].
	Memory  int64
	Console *console.Console
	// Profile is as in [host.Options].
	Profile string
	// ListTables fills in [StepRecord.Tables].
	ListTables bool
}

// Cluster is a place other than this machine where units of work can run.
type Cluster interface {
	// Open returns the executor for one step, and what to call when the step has ended.
	Open(study *Study, node *step.Node, key cache.Key) (executor local.Executor, done func(succeeded bool) error, err error)
	Close()
}

// run is one pass over the graph.
type run struct {
	Options
	study    *Study
	cores    *local.Cores
	budget   *Budget
	host     *host.Host
	folder   *folder
	history  history
	selected map[*step.Node]bool
	ends     map[*step.Node]*end
	// abandon stops every step.
	abandon context.CancelCauseFunc
}

// end is how a step ended.
type end struct {
	// failed is the step at the root of a failure: this one, an ancestor or nil.
	failed *step.Node
	// err is a failure to keep the run's own record.
	err error
}

// Run brings the results folder up to date. Each step starts when its inputs
// are done, and a failure skips only its dependants. The record says how each
// step ended; the error is about the run as a whole.
func Run(ctx context.Context, study *Study, opts Options) (Record, error) {
	// With little data the heap is tiny, and would be collected every few fits. These untouched bytes space that out.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	selected, err := opts.selection(study)
	if err != nil {
		return Record{}, err
	}
	budget := NewBudget(study, opts.Memory)
	err = opts.refuseTooLarge(ctx, study, selected, budget)
	if err != nil {
		return Record{}, err
	}
	folder, err := openFolder(ctx, study, opts, selected)
	if err != nil {
		return Record{}, err
	}
	r := &run{
		Options: opts, study: study, folder: folder, selected: selected, budget: budget,
		cores:   local.NewCores(opts.Jobs),
		host:    host.New(host.Options{Jobs: opts.Jobs, Profile: opts.Profile, Log: opts.Console.Log}),
		history: history{opts.Cache, study.Flow.Name},
		ends:    map[*step.Node]*end{},
	}
	ctx, r.abandon = context.WithCancelCause(ctx) // Not cancelled on return, as uploads go on.
	for _, node := range study.Nodes {
		r.ends[node] = &end{}
	}
	r.forEachStep(func(node *step.Node) {
		end := r.ends[node]
		end.failed, end.err = r.take(ctx, node)
	})
	if opts.Cluster != nil {
		opts.Cluster.Close()
	}

	for _, end := range r.ends {
		if end.err != nil {
			err = end.err
		}
	}
	if cause := context.Cause(ctx); errors.Is(cause, catalog.ErrChanged) {
		err = cause
	}
	// Saving and stopping the plugins both mostly wait. Closing the cache retries a failed save, and reports it.
	var running sync.WaitGroup
	running.Go(func() { _ = r.Cache.Flush() })
	defer running.Wait()
	return folder.record, errors.Join(ctx.Err(), err, r.host.Close(), folder.save(), folder.out.Close())
}

// take runs or skips a step whose inputs have ended.
func (r *run) take(ctx context.Context, node *step.Node) (failed *step.Node, err error) {
	log := r.Console.Log.With().Str("step", node.Name).Logger()
	if !r.selected[node] {
		return nil, r.folder.finish(node.Name, StepRecord{Status: Skipped, Reason: notSelected}, false)
	}
	for _, parent := range node.Parents {
		if cause := r.ends[parent].failed; cause != nil {
			reason := fmt.Sprintf("step %q failed", cause.Name)
			log.Warn().Msg("skipped: " + reason)
			return cause, r.folder.finish(node.Name, StepRecord{Status: Skipped, Reason: reason}, true)
		}
	}
	if ctx.Err() != nil {
		return nil, nil //nolint:nilerr // The record already says that the run stopped.
	}

	start := time.Now()
	bar := r.Console.Start(node.Name)
	units := &local.Runner{Build: r.study.Build.Identity, Cores: r.cores, Cache: r.Cache, Executor: r.cores, Fresh: isNamed(node, r.Force), Progress: bar, Log: log}
	var record StepRecord
	err = work.Guarded(func() error { return r.update(ctx, node, units, &record) })
	bar.Finish()
	record.Seconds = time.Since(start).Round(100 * time.Microsecond).Seconds()
	record.FitsRun, record.FitsReused = units.FitsRun.Load(), units.FitsReused.Load()

	if errors.Is(err, catalog.ErrChanged) {
		r.abandon(err) // The keys of the plugin's steps no longer hold.
	}
	switch {
	case err == nil:
		logSuccess(units, node, record)
	case ctx.Err() != nil:
		record.Status, record.Reason = Skipped, interrupted
	default:
		failed, record.Status, record.Reason = node, Failed, err.Error()
		log.Error().Msg(record.Reason)
		if bug, ok := errors.AsType[*work.Bug](err); ok {
			log.Debug().Msg(string(bug.Stack))
		}
	}
	return failed, r.folder.finish(node.Name, record, failed != nil)
}

// update takes a step's result from the cache or computes it, and writes its files.
func (r *run) update(ctx context.Context, node *step.Node, units *local.Runner, record *StepRecord) error {
	l, err := r.lookUp(ctx, r.study, node)
	if err != nil {
		return err
	}
	record.Status, record.Reason, record.Key = Cached, l.reason, l.key.String()
	units.Log.Debug().Msgf("key %s is the hash of:\n%s", l.key, l.description)

	if l.encoded == nil {
		record.Status = Ran
		need := r.need(node)
		units.Memory, err = r.budget.Reserve(ctx, need)
		if err != nil {
			return err
		}
		defer units.Memory.Release()
		units.Log.Info().Msg("running: " + l.reason)
		units.Log.Debug().Msg(r.budget.describe(need))
		if l.encoded, err = r.compute(ctx, node, l.key, units); err != nil {
			return err
		}
		if err = errors.Join(node.Restore(l.encoded), r.history.rememberUnits(l.key, units)); err != nil {
			return err
		}
	}
	if record.Status == Ran || l.remote {
		err = r.Cache.Put(l.key, l.encoded)
	}
	if r.Remote != nil && record.Status == Ran {
		r.Remote.Replace(ctx, l.key, l.encoded) // Whatever is there was damaged, or is overruled by --force.
	} else if r.Remote != nil && !l.remote {
		r.Remote.Put(ctx, l.key, l.encoded)
	}
	if err = errors.Join(err, r.history.remember(node, l.description)); err != nil {
		return err
	}
	files := node.Files()
	if r.ListTables {
		if record.Tables, err = results.Tables(files); err != nil {
			return err
		}
	}
	return r.folder.publish(node.Name, record.Key, node.Digest, files, r.dependants(node))
}

func (o Options) onCluster(node *step.Node) bool { return o.Cluster != nil && node.Kind.Distributed }

func (r *run) compute(ctx context.Context, node *step.Node, key cache.Key, units *local.Runner) (encoded []byte, err error) {
	if r.onCluster(node) {
		var done func(bool) error
		if units.Executor, done, err = r.Cluster.Open(r.study, node, key); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, done(encoded != nil)) }()
	}
	return node.Run(ctx, step.Env{Runner: units, Engines: engine.On(r.host)})
}

func logSuccess(units *local.Runner, node *step.Node, record StepRecord) {
	for _, warning := range node.Result.Warned() {
		units.Log.Warn().Msg(warning)
	}
	switch {
	case record.Status == Cached:
		units.Log.Info().Msg("cached: " + record.Reason)
	case record.FitsRun+record.FitsReused == 0:
		units.Log.Info().Msgf("done in %.2f s", record.Seconds)
	default:
		units.Log.Info().Msgf("done in %.2f s; fits: %d run, %d reused", record.Seconds, record.FitsRun, record.FitsReused)
	}
}

// dependants names the steps that descend from a step.
func (r *run) dependants(node *step.Node) []string {
	var names []string
	below := map[*step.Node]bool{node: true}
	for _, other := range r.study.Nodes {
		if slices.ContainsFunc(other.Parents, func(parent *step.Node) bool { return below[parent] }) {
			below[other], names = true, append(names, other.Name)
		}
	}
	return names
}
