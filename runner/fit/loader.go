package fit

import (
	"maps"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// loader preprocesses and loads each view of each split once, for all the trials that use it.
type loader struct {
	data    *Data
	engines Engines
	// parent, if not nil, has the same rows before they were shuffled, and lends the views that never move.
	parent  *loader
	unmoved []int
	// kept are splits that outlast their release.
	kept []*Split

	mutex      sync.Mutex
	views      map[*Split]map[viewKey]*slot
	samples    map[*Split]*Memo
	stems      map[*Split]*Memo
	partitions map[partitionKey]*Memo
}

type viewKey struct {
	view   int
	recipe string
	engine Engine
}

type partitionKey struct {
	view      int
	partition *Partition
}

// slot holds a view from when it is first needed.
type slot struct {
	once sync.Once
	view *loadedView
	err  error
}

// loadedView is a view together with an engine's form of it.
type loadedView struct {
	*View
	loaded   Loaded
	features func() (*features, error)
}

func load(engine Engine, view *View, reused bool) (*loadedView, error) {
	loaded, err := engine.Load(view, reused)
	if reused && view.Split != nil {
		// The engine has what it needs, and many folds may be kept.
		light := *view
		light.Train = nil
		light.Test = nil
		view = &light
	}
	return &loadedView{view, loaded, sync.OnceValues(func() (*features, error) { return newFeatures(view) })}, err
}

func newLoader(data *Data, engines Engines) *loader {
	return &loader{
		data: data, engines: engines, views: map[*Split]map[viewKey]*slot{},
		samples: map[*Split]*Memo{}, stems: map[*Split]*Memo{}, partitions: map[partitionKey]*Memo{},
	}
}

// shuffled returns a loader of the same views with their rows moved, in all but the still one.
func (l *loader) shuffled(shuffles []resample.Shuffle, still int, move func(view int, shuffle resample.Shuffle) *mat.Dense) *loader {
	views := slices.Clone(l.data.Train.X)
	for i, shuffle := range shuffles {
		if shuffle.Moves() {
			views[i] = move(i, shuffle)
		}
	}
	child := newLoader(l.data.With(views), l.engines)
	child.parent = l
	child.unmoved = []int{still}
	return child
}

// relabelled returns a loader of the same views with the outcome's rows in another order.
func (l *loader) relabelled(order []int) *loader {
	data := *l.data
	data.Target = data.Target.Take(order)
	child := newLoader(&data, l.engines)
	child.parent = l
	child.unmoved = lists.Range(len(data.Views))
	return child
}

func (l *loader) sample(trial Trial) (_ *sample, err error) {
	engine := l.engines(trial.Pipeline.Estimator)
	views := make([]*loadedView, len(trial.Pipeline.Recipes))
	for i, recipe := range trial.Pipeline.Recipes {
		if views[i], err = l.view(i, recipe, trial.Pipeline.forks(i), trial.Split, engine); err != nil {
			return nil, err
		}
	}
	return newSample(views, l.data.Target)
}

func (l *loader) view(index int, recipe prep.Recipe, forks []int, split *Split, engine Engine) (*loadedView, error) {
	if slices.Contains(l.unmoved, index) && l.parent.lends(split, l.unmoved) {
		return l.parent.view(index, recipe, forks, split, engine)
	}
	s := l.slot(split, viewKey{index, recipe.String(), engine})
	s.once.Do(func() {
		var view *View
		if view, s.err = l.preprocess(index, recipe, forks, split); s.err == nil {
			s.view, s.err = load(engine, view, l.parent == nil && !split.isResample())
		}
	})
	return s.view, s.err
}

// lends reports whether a split is among those of which the loader keeps some views. The limit bounds
// the memory of many repeats, whose later folds each permutation sets up anew.
func (l *loader) lends(split *Split, views []int) bool {
	const usualFolds, values = 10, 32 << 20
	size := 0
	for _, x := range lists.Pick(l.data.Train.X, views) {
		size += len(x.RawMatrix().Data)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.views[split] != nil || len(l.views) < max(usualFolds, values/size)
}

func (l *loader) slot(split *Split, key viewKey) *slot {
	if split.isResample() {
		return &slot{}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.views[split] == nil {
		l.views[split] = map[viewKey]*slot{}
		l.stems[split] = &Memo{}
		l.samples[split] = &Memo{}
	}
	if l.views[split][key] == nil {
		l.views[split][key] = &slot{}
	}
	return l.views[split][key]
}

// recipeError says that a recipe does not suit a split's rows. That fails only its own trials, as an estimator's error does.
type recipeError struct{ error }

func (l *loader) preprocess(index int, recipe prep.Recipe, forks []int, split *Split) (*View, error) {
	if split == nil {
		return l.data.preprocessAll(index, recipe)
	}
	var shared stems
	l.mutex.Lock()
	if memo := l.stems[split]; memo != nil {
		shared = stems{memo, forks}
	}
	l.mutex.Unlock()
	view, err := l.data.learn(index, recipe, split, l.samplesOf(split), shared)
	if err != nil {
		return nil, recipeError{err}
	}
	if split.Partition == nil {
		return view, nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	key := partitionKey{index, split.Partition}
	if l.partitions[key] == nil {
		l.partitions[key] = view.Shared
	}
	view.Shared = l.partitions[key]
	return view, nil
}

// samplesOf lets all views and permutations of a split share its samples table, which no shuffle moves.
func (l *loader) samplesOf(split *Split) *Memo {
	for _, owner := range []*loader{l.parent, l} {
		if owner == nil {
			continue
		}
		owner.mutex.Lock()
		samples := owner.samples[split]
		owner.mutex.Unlock()
		if samples != nil {
			return samples
		}
	}
	return &Memo{}
}

// release frees the views of a split that no trial is using, and with the last of a partition what they shared.
func (l *loader) release(split *Split) {
	if slices.Contains(l.kept, split) {
		return
	}
	l.mutex.Lock()
	slots := l.views[split]
	delete(l.views, split)
	delete(l.samples, split)
	delete(l.stems, split)
	if split != nil && split.Partition != nil && split.Part == len(split.Partition.Parts)-1 {
		maps.DeleteFunc(l.partitions, func(key partitionKey, _ *Memo) bool { return key.partition == split.Partition })
	}
	l.mutex.Unlock()
	for _, s := range slots {
		if s.view != nil && s.err == nil {
			s.view.loaded.Release()
		}
	}
}

// close frees all views. No trial may be under way.
func (l *loader) close() {
	for split := range l.views {
		l.release(split)
	}
	clear(l.partitions)
}
