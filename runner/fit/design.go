package fit

import (
	"strconv"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// Design is a numbered list of trials. Each is known by what it is, and not by
// its place, so that a longer design reuses the work of a shorter one.
type Design struct {
	size  int
	trial func(index int) Trial
	id    func(index int) string
	// pipelines is set if each split has a run of trials, one for each.
	pipelines []Pipeline
	// derived, if not nil, makes the views from those that recipes give.
	derived Derivation
	recipes []prep.Recipe
	// inFolds is set if training scores are to come back in the rows' own order.
	inFolds bool
}

// batch is the most trials for one core at a time. Cores then seldom wait for the same split.
func (d Design) batch() int {
	const usual, most = 50, 256
	if d.pipelines == nil {
		return usual
	}
	return min(len(d.pipelines), most)
}

// numbered names the draws of a random design.
func numbered(first int, what ...any) func(int) string {
	name := sync.OnceValue(func() string { return digest.Of(what...) })
	return func(index int) string { return name() + strconv.Itoa(first+index) }
}

// Permutations fits a pipeline to the preprocessed views under the permutations from first up to end.
func Permutations(p Pipeline, permuter *resample.Permuter, first, end int) Design {
	return Design{
		size:  end - first,
		trial: func(index int) Trial { return Trial{Pipeline: p, Shuffles: permuter.Draw(first + index)} },
		id:    numbered(first, "permutation", p, permuter),
	}
}

// Bootstraps fits a pipeline to rows that are drawn with replacement.
func Bootstraps(p Pipeline, sampler resample.Sampler, count int) Design {
	return resamples(p, sampler.Bootstrap, count, numbered(0, "bootstrap", p, sampler))
}

// HalfSamples fits a pipeline to random halves of the rows.
func HalfSamples(p Pipeline, sampler resample.Sampler, count int) Design {
	return resamples(p, sampler.Half, count, numbered(0, "half-sample", p, sampler))
}

// SplitHalves fits a pipeline to both halves of random splits. Split i has the trials 2i and 2i+1.
func SplitHalves(p Pipeline, sampler resample.Sampler, splits int) Design {
	half := func(index int) []int { return sampler.Halves(index / 2)[index%2] }
	return resamples(p, half, 2*splits, numbered(0, "split half", p, sampler))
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
			all = append(all, digest.Of(p))
		}
		return all
	})
	count := len(pipelines)
	return Design{
		size:      count * len(splits),
		pipelines: pipelines,
		trial:     func(index int) Trial { return Trial{Pipeline: pipelines[index%count], Split: splits[index/count]} },
		id: func(index int) string {
			if split := splits[index/count]; split != nil {
				return digests()[index%count] + split.id()
			}
			return digests()[index%count]
		},
	}
}

// Derivation makes other views from the preprocessed ones, with the same columns. Its type and its fields are part of each trial's cache key.
type Derivation interface {
	Derive(preprocessed []*PreparedView) ([]*mat.Dense, error)
}

// On returns the design for views that are derived from those that some recipes give, such as their residuals.
func (d Design) On(recipes []prep.Recipe, derivation Derivation) Design {
	origin := sync.OnceValue(func() string { return digest.Of(recipes, derivation) })
	other := d
	other.derived = derivation
	other.recipes = recipes
	other.id = func(index int) string { return origin() + d.id(index) }
	other.trial = func(index int) Trial {
		trial := d.trial(index)
		trial.Pipeline.Recipes = make([]prep.Recipe, len(recipes))
		return trial
	}
	return other
}

// dataOf returns the rows that the trials are fitted to.
func (d Design) dataOf(data *Data) (*Data, error) {
	if d.derived == nil {
		return data, nil
	}
	preprocessed, err := data.Preprocess(d.recipes)
	if err != nil {
		return nil, err
	}
	views, err := d.derived.Derive(preprocessed)
	if err != nil {
		return nil, err
	}
	return data.With(views).follow(preprocessed), nil
}
