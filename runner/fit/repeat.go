package fit

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/work"
)

// Study is rows that permutations move.
type Study struct {
	Session Session
	// Shuffled returns a view's rows after a shuffle. If it is nil, whole rows move.
	Shuffled func(view int, shuffle resample.Shuffle) *mat.Dense
	// MovesOutcome has the second view's shuffle move the outcome instead, and all views stay.
	MovesOutcome bool
}

func (s Study) shuffle(l *loader, shuffles []resample.Shuffle, still int) *loader {
	if s.MovesOutcome {
		order, _ := shuffles[1].Order()
		return l.relabelled(order)
	}
	move := s.Shuffled
	if move == nil {
		move = func(view int, shuffle resample.Shuffle) *mat.Dense { return shuffle.Apply(l.data.Train.X[view]) }
	}
	shuffles = slices.Clone(shuffles)
	shuffles[0], shuffles[still] = shuffles[still], shuffles[0]
	return l.shuffled(shuffles, still, move)
}

// stillView is the widest, whose folds cost most to set up again. Any would do, except under the user's own permutations.
func stillView(data *Data, permuter *resample.Permuter) int {
	if permuter.Given() {
		return 0
	}
	widths := lists.Map(data.Train.X, func(x *mat.Dense) int { return x.RawMatrix().Cols })
	return slices.Index(widths, slices.Max(widths))
}

// Analysis is a procedure, such as a search, that can be repeated on shuffled rows. Its parts are kept one by one.
type Analysis[T any] struct {
	// Studies are the forms of the rows that it works on.
	Studies []Study
	// Parts has a digest of all that decides each one's value, besides the session's rows and the permutation.
	Parts []string
	// Fits is the number that one part makes.
	Fits int
	// Run returns the values of some parts. shuffled gives the session for a study's rows.
	Run func(ctx context.Context, shuffled func(study int) Session, parts []int) ([]T, error)
}

// Repeat is the experiment that runs an analysis under the permutations from first up to end, and takes all parts of
// each. Rows are shuffled before any preprocessing, and all runs share the folds of the views that do not move.
func Repeat[T any](analysis Analysis[T], permuter *resample.Permuter, first, end int, take func(run int, parts []T)) Experiment {
	return func(s Session) work.Series {
		unshuffled := lists.Map(analysis.Studies, func(study Study) *loader { return newLoader(study.Session.Data, s.Engines) })
		still := stillView(s.Data, permuter)
		under := func(shuffles []resample.Shuffle) func(int) Session {
			sessions := lists.Map(lists.Range(len(unshuffled)), func(i int) func() Session {
				return sync.OnceValue(func() Session {
					shuffled := analysis.Studies[i].shuffle(unshuffled[i], shuffles, still)
					return Session{Data: shuffled.data, Engines: s.Engines, Runner: work.Inline{}, shared: shuffled}
				})
			})
			return func(study int) Session { return sessions[study]() }
		}
		count := len(analysis.Parts)
		draw := numbered(first, "analysis", s.TrainID, permuter.Identity())
		waiting, arrived := map[int][]T{}, map[int]int{}
		return work.Series{
			Units: (end - first) * count, Fits: analysis.Fits, Batch: count, Together: count,
			ID:  func(unit int) string { return analysis.Parts[unit%count] + draw(unit/count) },
			New: func() any { return new(T) },
			Compute: func(ctx context.Context, units []int, emit func(int, any) error) error {
				for len(units) > 0 {
					run := units[0] / count
					own, _ := slices.BinarySearch(units, (run+1)*count)
					values, err := analysis.Run(ctx, under(permuter.Draw(first+run)), lists.Map(units[:own], func(unit int) int { return unit % count }))
					for i := 0; i < own && err == nil; i++ {
						err = emit(units[i], &values[i])
					}
					if err != nil {
						return err
					}
					units = units[own:]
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
			Release: func() {
				for _, l := range unshuffled {
					l.close()
				}
			},
		}
	}
}
