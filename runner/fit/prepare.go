package fit

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// PreparedView is one view after a recipe that was learnt on a trial's training rows alone.
type PreparedView struct {
	// Index is the view's among those of the data set.
	Index  int
	Recipe prep.Fitted
	// Test is nil if there are no test rows. Gaps, and rows that lack the view, are filled in both; see [absent.Stretch] and [form].
	Train, Test *mat.Dense
	// Grid is nil or holds, in column j, the points at which to evaluate feature j's shape function.
	Grid *mat.Dense
	// Annotations is nil, or describes the columns of Train.
	Annotations *sdk.Annotations
	// Raw has the rows that Split was cut from, before the recipe.
	Raw   Values
	Split *Split
	// Shared is where an engine may leave work for other views of the same rows: those of the
	// split's partition or, without a split, those with the same recipe.
	Shared *Memo

	operations prep.Recipe
	absence    absence
	// samples are those of the training rows that have the view, and testSamples of the test rows that do. Both are nil without confounds.
	samples, testSamples *table.Frame
	// heldOut has those test rows as they were read, if they are a holdout's.
	heldOut matrix.Matrix
	// features, if not nil, are what Features returns, and bases holds what Bases gives.
	features matrix.Matrix
	bases    *Memo
}

// Bases returns the way to decompose the training rows, once for all who ask. It keeps nothing else of the view.
func (v *PreparedView) Bases() func(center bool) (*numeric.Basis, error) {
	train, bases := v.Train, cmp.Or(v.bases, &Memo{})
	return func(center bool) (*numeric.Basis, error) {
		return MemoizeErr(bases, center, func() (*numeric.Basis, error) { return numeric.NewBasis(train, center) })
	}
}

// light lets go of a fold's rows, since many folds may be kept. For scores alone, it needs only the part of its recipe that adjusts them.
func (v PreparedView) light(use Use) *PreparedView {
	if use.ScoresOnly {
		v.Recipe, v.samples = v.Recipe.OnlyConfounds(), nil
	}
	v.Train, v.Test, v.features, v.bases = nil, nil, nil, nil
	v.absence.ownTrain, v.absence.ownTest = nil, nil
	v.absence.gappyTrain, v.absence.gappyTest = nil, nil
	return &v
}

// Features returns the user's own features of the training rows, on the scale of their loadings.
// They are Train itself unless the recipe has a filter or pca, and are filled like it.
func (v *PreparedView) Features() (matrix.Matrix, error) {
	if v.features != nil {
		return v.features, nil
	}
	if v.Train != nil && !v.Recipe.Reduces() && !v.absence.onlyComplete {
		return v.Train, nil
	}
	var start *prep.Progress
	if begun := v.Raw.Begun(v.operations); begun != nil {
		train, _ := v.ownRows()
		start = begun.Take(train, nil, prep.ForModel)
	} else {
		start = prep.Start(v.OwnRaw(), nil, prep.ForModel)
	}
	own, err := v.operations.OwnFeaturesFrom(start, v.Recipe, v.samples)
	if err != nil {
		return nil, err
	}
	return v.filled(own), nil
}

// OwnRaw has the training rows that have the view, as they were read.
func (v *PreparedView) OwnRaw() matrix.Matrix {
	train, _ := v.ownRows()
	return v.Raw.Take(train)
}

func (v *PreparedView) filled(own matrix.Matrix) matrix.Matrix {
	if _, wide := own.(*matrix.Wide); own == nil || wide && !v.Filled() {
		return own
	}
	return matrix.Map(own, v.absence.rows, func(x *mat.Dense) *mat.Dense {
		return absent.Filled(absent.Spread(absent.FillGaps(x, nil), v.absence.train, v.absence.rows))
	})
}

// loadedView is a view together with an engine's form of it.
type loadedView struct {
	*PreparedView
	loaded   Loaded
	features func() (*features, error)
}

func load(engine Loader, view *PreparedView, use Use) (*loadedView, error) {
	loaded, err := engine.Load(view, use)
	if use.Reused && view.Split != nil {
		view = view.light(use)
	}
	return &loadedView{view, loaded, sync.OnceValues(func() (*features, error) { return newFeatures(view) })}, err
}

// loadShuffled loads views anew with their rows moved. Engines share work between shuffles only where those keep each view's covariance.
func loadShuffled(engine Loader, views []*loadedView, shuffles []resample.Shuffle, held *lease) ([]*loadedView, error) {
	shuffled := slices.Clone(views)
	for i, shuffle := range shuffles {
		if !shuffle.Moves() {
			continue
		}
		own := *views[i].PreparedView
		own.Train = shuffle.Apply(own.Train)
		own.Shared, own.bases = &Memo{}, &Memo{}
		e := held.get(key{kind: engineView, from: &own}, func() (kept, error) {
			v, err := load(engine, &own, Use{})
			if err != nil {
				return kept{}, err
			}
			return kept{value: v, release: v.loaded.Release}, nil
		})
		if e.err != nil {
			return nil, e.err
		}
		shuffled[i] = e.value.(*loadedView)
		shuffled[i].features = sync.OnceValues(func() (*features, error) {
			f, err := views[i].features()
			if err != nil {
				return nil, err
			}
			return featuresOf(matrix.Map(f.x, matrix.Height(f.x), shuffle.Apply)), nil
		})
	}
	return shuffled, nil
}

// recipeError says that a recipe does not suit a split's rows. That fails only its own trials, as an estimator's error does.
type recipeError struct{ error }

// preparation gets the views of one split from the store, which computes those that it lacks.
type preparation struct {
	data  *Data
	split *Split
	// held lasts for the split's trials, and partition for those of all splits that divide the same rows.
	held, partition *lease
	// later, which may be nil, keeps what later permutations or experiments will ask for again.
	later *lease
	// branches are the starts of recipes that several candidates go on from.
	branches branches
	// scoresOnly is as in a [Use], and fed as in a [Session].
	scoresOnly bool
	fed        Loader
	form       form
}

// loaded returns a view in an engine's form.
func (p preparation) loaded(view int, recipe prep.Recipe, engine Loader) (*loadedView, error) {
	if p.fed == nil {
		return p.keep(view, recipe, engine, func() (*PreparedView, error) { return p.prepared(view, recipe) })
	}
	forLater := p
	forLater.scoresOnly = true
	forLater.form = filledRows
	p.later = nil
	prepare := sync.OnceValues(func() (*PreparedView, error) { return p.prepared(view, recipe) })
	if _, err := forLater.keep(view, recipe, p.fed, prepare); err != nil {
		return nil, err
	}
	return p.keep(view, recipe, engine, prepare)
}

// keep prepares a view only if the store lacks it in the loader's form.
func (p preparation) keep(view int, recipe prep.Recipe, loader Loader, prepare func() (*PreparedView, error)) (*loadedView, error) {
	stays := !p.data.moved[view]
	use := Use{Reused: stays && !p.split.isResample(), ScoresOnly: p.scoresOnly}
	k := key{kind: engineView, from: p.data.values[view], rows: p.split, recipe: recipe.String(), engine: loader, scoresOnly: p.scoresOnly, form: p.form}
	e := p.held.get(k, func() (kept, error) {
		prepared, err := prepare()
		if err == nil {
			prepared, err = prepared.in(p.form)
		}
		if err != nil {
			return kept{}, err
		}
		v, err := load(loader, prepared, use)
		if err != nil {
			return kept{}, err
		}
		return kept{v, v.loaded.Bytes(), v.loaded.Release}, nil
	})
	if e.err != nil {
		return nil, e.err
	}
	if stays {
		p.later.offer(e)
	}
	return e.value.(*loadedView), nil
}

func (p preparation) prepared(view int, recipe prep.Recipe) (*PreparedView, error) {
	if p.split == nil {
		return p.data.preprocess(p.held, view, recipe)
	}
	v, err := p.learn(view, recipe)
	if prep.IsFault(err) {
		return nil, err
	} else if err != nil {
		return nil, recipeError{err}
	}
	if p.split.Partition != nil {
		k := key{kind: partitionSums, from: v.Raw, rows: p.split.Partition}
		v.Shared = p.partition.get(k, func() (kept, error) { return kept{value: v.Shared}, nil }).value.(*Memo)
	}
	return v, nil
}

// learn fits a view's recipe to the training rows, and applies it to any test rows.
func (p preparation) learn(view int, recipe prep.Recipe) (v *PreparedView, err error) {
	v = &PreparedView{Index: view, Raw: p.data.values[view], Split: p.split, Shared: &Memo{}, operations: recipe, bases: &Memo{}}
	if v.absence, err = p.data.findAbsence(view, p.split); err != nil {
		return nil, err
	}
	if covariates := recipe.Covariates(); covariates != nil {
		train, test := p.samples(covariates)
		v.samples, v.testSamples = samplesAt(train, v.absence.train), samplesAt(test, v.absence.test)
	}
	done, err := p.progress(view, v, recipe)
	if err != nil {
		return nil, err
	}
	v.Recipe = done.train.Fitted
	v.setTrain(matrix.Dense(done.train.Rows))
	if _, test := p.split.rows(); done.test != nil {
		v.setTest(matrix.Dense(done.test), len(test))
	} else if test != nil {
		v.setTest(nil, len(test))
	}
	v.features = v.Train
	if done.train.Features != done.train.Rows {
		v.features = v.filled(done.train.Features)
	}
	v.Annotations = p.data.annotationsAfter(view, v.Recipe)
	return v, nil
}

// samplesAt takes places as in an [absence].
func samplesAt(samples *table.Frame, places []int) *table.Frame {
	switch {
	case places == nil || samples == nil:
		return samples
	case len(places) == 0:
		return nil
	}
	return samples.Take(places)
}

// progress is those of a split's rows that have a view, after the start of a recipe. rawTest and test are nil without test rows.
type progress struct {
	train         *prep.Progress
	rawTest, test matrix.Matrix
}

// progress goes on from the longest start of the recipe that other candidates share, or else from the raw rows.
func (p preparation) progress(view int, v *PreparedView, recipe prep.Recipe) (done progress, err error) {
	train, test := v.ownRows()
	length, shared := p.branches.longestStart(view, recipe)
	// A split's dense rows are a copy, which may be overwritten unless other candidates or later operations read it.
	spare := !shared && train != nil && len(recipe) == len(v.operations) && !recipe.ReadsRaw()
	if shared {
		k := key{kind: recipeStart, from: v.Raw, rows: p.split, recipe: recipe[:length].String()}
		e := p.held.get(k, func() (kept, error) {
			start, err := p.progress(view, v, recipe[:length])
			return kept{value: start}, err
		})
		if e.err != nil {
			return done, e.err
		}
		done = e.value.(progress)
	} else if begun := v.Raw.Begun(recipe); begun != nil {
		length, spare = len(begun.Fitted), false
		done.train = begun.Take(train, p.data.Views[view].Features, p.split.purpose())
		if test != nil {
			done.rawTest, done.test = v.Raw.Take(test), matrix.Rows(begun.Rows, test)
		}
	} else {
		raw := v.Raw.Take(train)
		spare = spare && !matrix.IsSparse(raw)
		done.train = prep.Start(raw, p.data.Views[view].Features, p.split.purpose())
		if test != nil {
			done.rawTest = v.Raw.Take(test)
			done.test = done.rawTest
		}
	}
	if done.train, err = done.train.Learn(recipe[length:], v.samples, spare); err != nil {
		return done, locate(err, p.data.Views[view], p.data.Train.IDs, train)
	}
	if test == nil {
		return done, nil
	}
	if done.test, err = done.train.Fitted.Resume(length, done.test, done.rawTest, v.testSamples, spare); err != nil {
		return done, locate(err, p.data.Views[view], p.data.Train.IDs, test)
	}
	return done, nil
}

// samples returns the covariates of the training and the test rows. No shuffle moves them, so all views and permutations
// share them, and what an operation derives from them. The table may be far wider than the views, so other columns are not copied.
func (p preparation) samples(covariates []*prep.Covariates) (train, test *table.Frame) {
	const cellBytes = 48 // A cell, its place in the design and in that design's basis.
	all := p.data.Train.Samples
	trainRows, testRows := p.split.rows()
	if all == nil || p.split == nil {
		return all, nil
	}
	var names []string
	for _, declared := range covariates {
		names = lists.AppendNew(names, declared.Names(all)...)
	}
	e := p.held.get(key{kind: splitSamples, from: all, rows: p.split, recipe: fmt.Sprintf("%q", names)}, func() (kept, error) {
		own := all.Only(names)
		cut := [2]*table.Frame{own.Take(trainRows)}
		if testRows != nil {
			cut[1] = own.Take(testRows)
		}
		return kept{value: cut, bytes: int64(cellBytes * len(names) * p.data.Train.Len())}, nil
	})
	p.later.offer(e)
	cut := e.value.([2]*table.Frame)
	return cut[0], cut[1]
}

// branches has, for each view, a prefix tree of some pipelines' recipes. It compares operations
// by pointer, which is enough because a search gives its candidates the same one for equal options.
type branches []*branch

type branch struct{ next map[prep.Operation]*branch }

func branchesOf(pipelines []Pipeline) (trees branches) {
	differs := func(p Pipeline) bool { return !sameRecipes(p, pipelines[0]) }
	if !slices.ContainsFunc(pipelines, differs) {
		return nil
	}
	for view := range pipelines[0].Recipes {
		trees = append(trees, &branch{map[prep.Operation]*branch{}})
		for _, p := range pipelines {
			at := trees[view]
			for _, op := range p.Recipes[view] {
				if at.next[op] == nil {
					at.next[op] = &branch{map[prep.Operation]*branch{}}
				}
				at = at.next[op]
			}
		}
	}
	return trees
}

// longestStart counts the operations before the last place at which another recipe parts from this one, if there is any.
func (trees branches) longestStart(view int, recipe prep.Recipe) (length int, found bool) {
	if trees == nil {
		return 0, false
	}
	at := trees[view]
	for i, op := range recipe {
		if len(at.next) > 1 {
			length, found = i, true
		}
		at = at.next[op]
	}
	return length, found
}

func sameRecipes(a, b Pipeline) bool {
	return slices.EqualFunc(a.Recipes, b.Recipes, slices.Equal[prep.Recipe])
}
