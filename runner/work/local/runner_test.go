package local

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/work"
)

type silent struct{}

func (silent) Announce(int) {}
func (silent) Expect(int)   {}
func (silent) Done(int)     {}
func (silent) Reused(int)   {}

func openCache(t *testing.T) *cache.Cache {
	t.Helper()
	store, err := cache.Open(t.TempDir(), cache.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func newRunner(store *cache.Cache, cores int) *Runner {
	all := NewCores(cores)
	return &Runner{Build: "one", Cores: all, Executor: all, Cache: store, Progress: silent{}}
}

// squares is a series that records what is asked of it.
type squares struct {
	work.Series
	mutex           sync.Mutex
	computed, taken []int
	spare, releases int
}

func newSquares(units int) *squares {
	s := &squares{}
	s.Series = work.Series{
		Units: units, Fits: []int{2}, Batch: 7,
		ID:  func(unit int) string { return digest.Of(unit) },
		New: func() any { return new(int) },
		Compute: func(ctx context.Context, units []int, emit func(int, any) error) (err error) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			if s.releases > 0 || len(units) > s.Batch {
				return errors.New("a batch came after the release, or was too large")
			}
			s.spare = work.SpareCores(ctx)
			s.computed = append(s.computed, units...)
			for _, unit := range units {
				err = errors.Join(err, emit(unit, new(unit*unit)))
			}
			return err
		},
		Take:    func(_ int, value any) { s.taken = append(s.taken, *value.(*int)) },
		Release: func() { s.releases++ },
	}
	return s
}

// run checks that every unit is taken once, and that only those from first on are computed.
func (s *squares) run(t *testing.T, r *Runner, first int) {
	t.Helper()
	if err := r.Run(t.Context(), s.Series); err != nil {
		t.Fatal(err)
	}
	slices.Sort(s.computed)
	slices.Sort(s.taken)
	units := lists.Range(s.Units)
	if !slices.Equal(s.computed, units[first:]) || !slices.Equal(s.taken, lists.Map(units, func(unit int) int { return unit * unit })) {
		t.Errorf("computed %v and took %v", s.computed, s.taken)
	}
	if r.FitsReused.Load() != int64(2*first) || r.FitsRun.Load() != int64(2*(s.Units-first)) {
		t.Errorf("%d fits reused and %d run", r.FitsReused.Load(), r.FitsRun.Load())
	}
	if want := min(1, s.Units-first); s.releases != want {
		t.Errorf("%d releases, want %d", s.releases, want)
	}
}

func TestOnlyMissingUnitsAreComputed(t *testing.T) {
	store := openCache(t)
	newSquares(300).run(t, newRunner(store, 3), 0)
	if err := store.Flush(); err != nil {
		t.Fatal(err)
	}
	newSquares(300).run(t, newRunner(store, 1), 300)
	newSquares(400).run(t, newRunner(store, 2), 300)

	rebuilt := newRunner(store, 2)
	rebuilt.Build = "two"
	newSquares(10).run(t, rebuilt, 0)
}

func TestAFreshRunnerReadsNothingButStores(t *testing.T) {
	store := openCache(t)
	newSquares(5).run(t, newRunner(store, 2), 0)
	fresh := newRunner(store, 2)
	fresh.Fresh = true
	newSquares(10).run(t, fresh, 0)
	newSquares(10).run(t, newRunner(store, 2), 10)
}

func TestAnUnreadableUnitIsComputedAgain(t *testing.T) {
	store := openCache(t)
	first := newRunner(store, 2)
	newSquares(5).run(t, first, 0)
	if err := store.Put(record{0, 1}.key(first.Build, func(int) string { return digest.Of(4) }), []byte("no number")); err != nil {
		t.Fatal(err)
	}
	newSquares(5).run(t, newRunner(store, 2), 4)
}

func TestAPanicBecomesAnErrorAndKeepsEarlierWork(t *testing.T) {
	store := openCache(t)
	r := newRunner(store, 1)
	sound := newSquares(21)
	faulty := sound.Series
	faulty.Compute = func(ctx context.Context, units []int, emit func(int, any) error) error {
		if units[0] > 0 {
			panic("oops")
		}
		return sound.Compute(ctx, units, emit)
	}
	// Do would wait for ever if the panic had kept the only core.
	for _, err := range []error{r.Run(t.Context(), faulty), r.Do(t.Context(), func() error { panic("oops") })} {
		if bug, ok := errors.AsType[*work.Bug](err); !ok || bug.Value != "oops" {
			t.Errorf("got %v", err)
		}
	}
	if sound.releases != 1 {
		t.Errorf("%d releases", sound.releases)
	}
	newSquares(21).run(t, newRunner(store, 1), 7)
}

func TestACancelledRunComputesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := newSquares(5)
	if err := newRunner(openCache(t), 2).Run(ctx, s.Series); !errors.Is(err, context.Canceled) || s.computed != nil {
		t.Errorf("computed %v, with the error %v", s.computed, err)
	}
}

func TestOnlyASeriesThatSpreadsGetsTheIdleCores(t *testing.T) {
	for spreads, want := range map[bool]int{false: 0, true: 2} {
		r := newRunner(openCache(t), 4)
		s := newSquares(1)
		s.Spreads = spreads
		_ = r.Do(t.Context(), func() error { // This keeps one core busy.
			s.run(t, r, 0)
			return nil
		})
		if s.spare != want || !r.Cores.free.TryAcquire(4) {
			t.Errorf("spreads %v: %d spare cores, want %d and all given back", spreads, s.spare, want)
		}
	}
}

func TestLateUnitsAreStoredInBundles(t *testing.T) {
	defer func(usual int) { loneUnits = usual }(loneUnits)
	loneUnits = 10
	store := openCache(t)
	const whole = 10 + 2*bundleUnits
	first := newRunner(store, 3)
	newSquares(whole+5).run(t, first, 0)
	keys := slices.Concat(slices.Collect(first.Keys(4))...)
	if len(keys) != 13 || slices.ContainsFunc(store.GetMany(keys), func(stored []byte) bool { return stored == nil }) {
		t.Errorf("%d keys, or some that the cache lacks", len(keys))
	}
	newSquares(whole+5).run(t, newRunner(store, 1), whole+5)
	newSquares(whole+6).run(t, newRunner(store, 2), whole)
	newSquares(7).run(t, newRunner(store, 2), 7)
}
