package fit

import (
	"context"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/work"
)

// Permutation is one draw of a test.
type Permutation struct {
	// Shuffles has each view's. The first moves nothing.
	Shuffles []resample.Shuffle
	// still is the view that stays put in [Permutation.ShuffleViews].
	still int
}

// ShuffleViews moves the rows of all views but one, before any preprocessing. move returns a view's rows after a shuffle that moves them.
func (p Permutation) ShuffleViews(s Session, move func(view int, shuffle resample.Shuffle) matrix.Matrix) Session {
	shuffles := slices.Clone(p.Shuffles)
	shuffles[0], shuffles[p.still] = shuffles[p.still], shuffles[0]
	data := *s.Data
	data.values = slices.Clone(data.values)
	data.moved = make([]bool, len(shuffles))
	for view, shuffle := range shuffles {
		data.moved[view] = view != p.still
		if shuffle.Moves() {
			data.values[view] = changed(data.values[view], func() matrix.Matrix { return move(view, shuffle) })
		}
	}
	s.Data = &data
	return s.Inline()
}

// Among returns each view's shuffle of a fold's training or test rows, for a permutation that keeps every row in its folds.
func (p Permutation) Among(rows []int) []resample.Shuffle {
	return lists.Map(p.Shuffles, func(s resample.Shuffle) resample.Shuffle { return s.Among(rows) })
}

// Variant is a permutation that leaves all that a fold learns of one view: of rows that keep their folds, or of the outcome alone.
type Variant struct {
	// InFolds, if not nil, reorders each split's training rows after preprocessing.
	InFolds *Permutation
	// Target, if not nil, stands in for the outcome.
	Target *readout.Target
}

// TabulateVariants is [Tabulate] under each variant, on the caller's core. It finishes one split before the next, so even
// one that cannot be kept is prepared only once for them all. Scores come back in the rows' own order.
func TabulateVariants[T any](ctx context.Context, s Session, variants []Variant, pipelines []Pipeline, splits []*Split, statistic Statistic[T]) ([][][]T, error) {
	design := Grid(slices.Repeat(pipelines, len(variants)), splits)
	design.inFolds = true
	plain := design.trial
	// Candidates share their shuffles, by which an engine knows them for alike.
	var shuffles Memo
	design.trial = func(index int) Trial {
		trial := plain(index)
		variant := variants[index/len(pipelines)%len(variants)]
		trial.target = variant.Target
		if variant.InFolds != nil {
			trial.Shuffles = Memoize(&shuffles, index/len(pipelines), func() []resample.Shuffle { return variant.InFolds.Among(trial.Split.Train) })
		}
		return trial
	}
	values, err := tabulate(ctx, s.Inline(), design, statistic)
	return slices.Collect(slices.Chunk(values, len(pipelines))), err
}

// stillView is the widest, whose folds cost most to set up again. Any would do, except under the user's own permutations.
func stillView(data *Data, permuter *resample.Permuter) int {
	if permuter.Given() {
		return 0
	}
	widths := lists.Map(data.values, func(v Values) int {
		_, features := v.Dims()
		return features
	})
	return slices.Index(widths, slices.Max(widths))
}

// Analysis is a procedure, such as a search, that can be repeated on shuffled rows. Its parts are cached one by one.
type Analysis[T any] struct {
	Parts []Part
	// Together is the most permutations for one call of Run. 0 counts as 1.
	Together int
	// Run returns the values of some parts under each permutation. None may depend on which others come with it.
	Run func(ctx context.Context, permutations []Permutation, parts []int) ([][]T, error)
}

// Part is one value of an analysis.
type Part struct {
	// ID is a digest of all that decides it, besides the session's rows and the permutation.
	ID   string
	Fits int
}

// run is one permutation's units.
type run struct {
	index int
	parts []int
}

// nextRuns takes from the front of some units as many permutations as want the same parts, up to Together.
func (a Analysis[T]) nextRuns(units []int) (runs []run) {
	count := len(a.Parts)
	for len(units) > 0 && len(runs) < max(1, a.Together) {
		index := units[0] / count
		own, _ := slices.BinarySearch(units, (index+1)*count)
		parts := lists.Map(units[:own], func(unit int) int { return unit % count })
		if runs != nil && !slices.Equal(parts, runs[0].parts) {
			break
		}
		runs = append(runs, run{index, parts})
		units = units[own:]
	}
	return runs
}

// Repeat is the experiment that runs an analysis under the permutations from first up to end. take gets all parts of each, with its
// place among those permutations. If the analysis fits in a session that is [Session.Keeping], they share the views that stay put.
func Repeat[T any](analysis Analysis[T], permuter *resample.Permuter, first, end int, take func(run int, parts []T)) Experiment {
	return func(s Session) work.Series {
		still := stillView(s.Data, permuter)
		count := len(analysis.Parts)
		draw := numbered(first, "analysis", s.TrainID, permuter)
		waiting, arrived := map[int][]T{}, map[int]int{}
		return work.Series{
			Units: (end - first) * count, Batch: count * max(1, analysis.Together), Together: count,
			Fits: lists.Map(analysis.Parts, func(p Part) int { return p.Fits }),
			ID:   func(unit int) string { return analysis.Parts[unit%count].ID + draw(unit/count) },
			New:  func() any { return new(T) },
			Compute: func(ctx context.Context, units []int, emit func(int, any) error) error {
				for len(units) > 0 {
					runs := analysis.nextRuns(units)
					parts := runs[0].parts
					values, err := analysis.Run(ctx, lists.Map(runs, func(r run) Permutation { return Permutation{permuter.Draw(first + r.index), still} }), parts)
					done := len(runs) * len(parts)
					for i := 0; i < done && err == nil; i++ {
						err = emit(units[i], &values[i/len(parts)][i%len(parts)])
					}
					if err != nil {
						return err
					}
					units = units[done:]
				}
				return nil
			},
			Take: func(unit int, value any) {
				run := unit / count
				if waiting[run] == nil {
					waiting[run] = make([]T, count)
				}
				waiting[run][unit%count] = *value.(*T)
				arrived[run]++
				if arrived[run] == count {
					take(run, waiting[run])
					delete(waiting, run)
					delete(arrived, run)
				}
			},
		}
	}
}
