package fit

import (
	"strconv"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/work"
)

// Design is a numbered list of trials. Each is known by what it is, and not by
// its place, so that a longer design reuses the work of a shorter one.
type Design struct {
	size  int
	trial func(index int) Trial
	id    func(index int) string
	// views, if not nil, stand in for the ones that recipes give.
	views   Derive
	recipes []prep.Recipe
	// perSplit, if not 0, is the length of each run of trials that share a split.
	perSplit int
}

// numbered names the draws of a random design.
func numbered(first int, what ...any) func(int) string {
	digest := sync.OnceValue(func() string { return work.Digest(what...) })
	return func(index int) string { return digest() + strconv.Itoa(first+index) }
}

// Permutations fits a pipeline to the preprocessed views under the permutations from first up to end.
func Permutations(p Pipeline, permuter *resample.Permuter, first, end int) Design {
	return Design{
		size:  end - first,
		trial: func(index int) Trial { return Trial{Pipeline: p, Shuffles: permuter.Draw(first + index)} },
		id:    numbered(first, "permutation", p, permuter.Identity()),
	}
}

// Bootstraps fits a pipeline to rows that are drawn with replacement.
func Bootstraps(p Pipeline, sampler resample.Sampler, count int) Design {
	return resamples(p, sampler.Bootstrap, count, numbered(0, "bootstrap", p, sampler.Identity()))
}

// HalfSamples fits a pipeline to random halves of the rows.
func HalfSamples(p Pipeline, sampler resample.Sampler, count int) Design {
	return resamples(p, sampler.Half, count, numbered(0, "half-sample", p, sampler.Identity()))
}

// SplitHalves fits a pipeline to both halves of random splits. Split i has the trials 2i and 2i+1.
func SplitHalves(p Pipeline, sampler resample.Sampler, splits int) Design {
	half := func(index int) []int { return sampler.Halves(index / 2)[index%2] }
	return resamples(p, half, 2*splits, numbered(0, "split half", p, sampler.Identity()))
}

func resamples(p Pipeline, draw func(int) []int, count int, id func(int) string) Design {
	return Design{size: count, id: id, trial: func(index int) Trial {
		return Trial{Pipeline: p, Split: &Split{Fold: resample.Fold{Train: draw(index)}}}
	}}
}

// Grid fits every pipeline to the first split, then to the second, and so on. A nil split is all training rows.
func Grid(pipelines []Pipeline, splits []*Split) Design {
	digests := sync.OnceValue(func() (all []string) {
		for _, p := range pipelines {
			all = append(all, work.Digest(p))
		}
		return all
	})
	count := len(pipelines)
	return Design{
		size:     count * len(splits),
		perSplit: count,
		trial:    func(index int) Trial { return Trial{Pipeline: pipelines[index%count], Split: splits[index/count]} },
		id: func(index int) string {
			if split := splits[index/count]; split != nil {
				return digests()[index%count] + split.id()
			}
			return digests()[index%count]
		},
	}
}

// Derive makes other views from the preprocessed ones, with the same columns.
type Derive func(preprocessed []*View) ([]*mat.Dense, error)

// On returns the design for other views than those that some recipes give, such as their residuals.
// They are computed only if a trial has to be fitted, and origin says what from.
func (d Design) On(recipes []prep.Recipe, views Derive, origin ...any) Design {
	digest := work.Digest(origin...)
	derived := d
	derived.views = views
	derived.recipes = recipes
	derived.id = func(index int) string { return digest + d.id(index) }
	derived.trial = func(index int) Trial {
		trial := d.trial(index)
		trial.Pipeline.Recipes = make([]prep.Recipe, len(trial.Pipeline.Recipes))
		trial.Pipeline.Forks = nil
		return trial
	}
	return derived
}
