package fit

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
)

// fitter carries out the trials of one design. It holds each split's views from its first trial to its last.
type fitter struct {
	session Session
	design  Design
	// data and branches are worked out only if a trial has to be fitted.
	data     func() (*Data, error)
	branches func() branches

	mutex sync.Mutex
	// leases are by split and by partition.
	leases map[any]*lease

	// finished counts the trials of each split and partition. It needs no mutex, since results are taken one at a time.
	finished map[any]int
}

func newFitter(s Session, design Design) *fitter {
	return &fitter{
		session: s, design: design, leases: map[any]*lease{}, finished: map[any]int{},
		data:     sync.OnceValues(func() (*Data, error) { return design.dataOf(s.Data) }),
		branches: sync.OnceValue(func() branches { return branchesOf(design.pipelines) }),
	}
}

func (f *fitter) leaseOf(rows any) *lease {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.leases[rows] == nil {
		f.leases[rows] = f.session.Data.store.lease()
	}
	return f.leases[rows]
}

// finish notes that a trial is done, and frees what no other needs.
func (f *fitter) finish(trial int) {
	each := len(f.design.pipelines)
	if each == 0 {
		return
	}
	split := f.design.trial(trial).Split
	f.finishOne(split, each)
	if split != nil && split.Partition != nil {
		f.finishOne(split.Partition, each*len(split.Partition.Parts))
	}
}

func (f *fitter) finishOne(rows any, trials int) {
	f.finished[rows]++
	if f.finished[rows] == trials {
		f.leaseOf(rows).end()
	}
}

// close frees all views. No trial may be under way.
func (f *fitter) close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, held := range f.leases {
		held.end()
	}
}

// sample prepares a trial's views. Those of a resample serve no other trial, and are held by the lease resamples.
func (f *fitter) sample(data *Data, trial Trial, resamples *lease) (_ *sample, err error) {
	p := preparation{data: data, split: trial.Split, held: resamples, branches: f.branches()}
	p.form = formFor(trial.Pipeline.Estimator, data.Train.Incomplete())
	if !trial.Split.isResample() {
		p.held = f.leaseOf(trial.Split)
		p.later = f.session.later
		p.fed = f.session.fed
		p.scoresOnly = f.session.permuted && trial.Pipeline.Params.Bool(sdk.Center)
	}
	if trial.Split != nil && trial.Split.Partition != nil {
		p.partition = f.leaseOf(trial.Split.Partition)
	}
	engine := f.session.Engines(trial.Pipeline.Estimator)
	views := make([]*loadedView, len(trial.Pipeline.Recipes))
	for i, recipe := range trial.Pipeline.Recipes {
		if views[i], err = p.loaded(i, recipe, engine); err != nil {
			return nil, err
		}
	}
	if trial.repeatsRows() {
		if views, err = loadShuffled(engine, views, trial.Shuffles, resamples); err != nil {
			return nil, err
		}
	}
	return newSample(views, cmp.Or(trial.target, data.Target))
}

// fitAll calls each once for every trial. It preprocesses only as many splits at a time as fit in a batch.
func (f *fitter) fitAll(ctx context.Context, trials []Trial, want Want, each func(trial int, fitted *Result) error) error {
	data, err := f.data()
	if err != nil {
		return err
	}
	for first := 0; first < len(trials); {
		count, err := f.fitSome(ctx, data, trials[first:], want, func(i int, fitted *Result) error { return each(first+i, fitted) })
		if err != nil {
			return err
		}
		first += count
	}
	return nil
}

// fitSome fits the first few trials as one batch, and returns their number.
func (f *fitter) fitSome(ctx context.Context, data *Data, trials []Trial, want Want, each func(int, *Result) error) (count int, err error) {
	batch := Batch{Estimator: trials[0].Pipeline.Estimator, ViewNames: data.ViewNames(), Want: want.ofEngine(data.Train.Incomplete())}
	var (
		indices []int
		samples []*sample
		// shuffles are each task's of all its sample's rows.
		shuffles [][]resample.Shuffle
		current  *sample
	)
	resamples := data.store.lease()
	defer resamples.end()
	room := max(1, valuesAtOnce/data.Values())
	for ; count < len(trials) && trials[count].Pipeline.Estimator == batch.Estimator; count++ {
		trial := trials[count]
		if current == nil || !trial.sharesViews(trials[count-1]) {
			if room == 0 {
				break
			}
			room--
			current, err = f.sample(data, trial, resamples)
		}
		if IsUnsuited(err) || err != nil && trial.Split.isResample() && !prep.IsFault(err) {
			current = nil
			if err = each(count, &Result{Failure: err.Error()}); err == nil {
				continue
			}
		}
		if err != nil {
			return 0, err
		}
		if batch.Estimator.TakesOutcome && !current.target.Informative() {
			if err := each(count, &Result{Failure: "these training rows all have the same outcome"}); err != nil {
				return 0, err
			}
			continue
		}
		if trial.repeatsRows() {
			trial.Shuffles = nil // The sample's views are shuffled already.
		}
		task, err := current.task(trial, batch.Want)
		if err != nil {
			return 0, err
		}
		batch.Tasks = append(batch.Tasks, task)
		indices = append(indices, count)
		samples = append(samples, current)
		shuffles = append(shuffles, trial.Shuffles)
	}
	if batch.Tasks == nil {
		return count, nil
	}
	return count, f.fitBatch(ctx, batch, want, samples, shuffles, func(i int, fitted *Result) error { return each(indices[i], fitted) })
}

// fitBatch takes each task's sample and shuffles. Fits that lack their loadings wait for some more of the same sample, and then share one reading of its features.
func (f *fitter) fitBatch(ctx context.Context, batch Batch, want Want, samples []*sample, shuffles [][]resample.Shuffle, each func(task int, fitted *Result) error) error {
	const together = 16
	var (
		tasks   []int
		waiting []*Result
	)
	flush := func() (err error) {
		if tasks == nil {
			return nil
		}
		if err := samples[tasks[0]].addLoadings(waiting, lists.Pick(shuffles, tasks), want); err != nil {
			return err
		}
		for at := 0; at < len(tasks) && err == nil; at++ {
			err = each(tasks[at], waiting[at])
		}
		tasks, waiting = nil, nil
		return err
	}
	err := f.session.Engines(batch.Estimator).Fit(ctx, batch, func(i int, fitted *Result) error {
		samples[i].complete(fitted, shuffles[i], want)
		for view := 0; view < len(fitted.Train) && f.design.inFolds; view++ {
			fitted.Train[view] = shuffleOf(shuffles[i], view).Undo(fitted.Train[view])
		}
		if !fitted.lacksLoadings(want) {
			return each(i, fitted)
		}
		if len(tasks) == together || tasks != nil && samples[tasks[0]] != samples[i] {
			if err := flush(); err != nil {
				return err
			}
		}
		tasks, waiting = append(tasks, i), append(waiting, fitted)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (t Trial) sharesViews(other Trial) bool {
	return t.Split == other.Split && t.target == other.target && sameRecipes(t.Pipeline, other.Pipeline) &&
		t.Pipeline.Params.Bool(sdk.Center) == other.Pipeline.Params.Bool(sdk.Center) && !t.repeatsRows() && !other.repeatsRows()
}

func (t Trial) repeatsRows() bool { return slices.ContainsFunc(t.Shuffles, resample.Shuffle.Repeats) }
