package fit

import "sync"

// store holds all that trials share of one data set: prepared views, the common starts of recipes, and engines' sums.
// An entry is computed once, and lives for as long as a [lease] has it.
type store struct {
	// budget bounds the bytes that are kept in case they are needed again, and spare counts them.
	budget, spare int64

	mutex   sync.Mutex
	entries map[key]*entry
	// loose has the views that [Data.Preprocess] gave. It ends whenever any step on these data does.
	loose *lease
}

// key says what an entry was made of. Fields that do not matter to its kind are zero.
type key struct {
	kind kind
	// from is a view's [Values], or a table of samples. Shuffled rows are other values, so only views that stay put are found again.
	from any
	// rows is a *Split, nil for all rows, or a *Partition.
	rows any
	// recipe is the text of some operations, or the names of some columns.
	recipe     string
	engine     Loader
	scoresOnly bool
	form       form
}

type kind int

const (
	allRowsView kind = iota
	engineView
	recipeStart
	partitionSums
	splitSamples
)

type entry struct {
	key    key
	leases int

	once sync.Once
	kept
	err error
}

// kept is an entry's value, with its size and the way to free it, which may be nil.
type kept struct {
	value   any
	bytes   int64
	release func()
}

// Budget is the most bytes of prepared views that are kept for later permutations, given the bytes of the data.
func Budget(dataBytes int64) int64 {
	const least, copies = 256 << 20, 8
	return max(least, copies*dataBytes)
}

func newStore(budget int64) *store {
	s := &store{budget: budget, entries: map[key]*entry{}}
	s.loose = s.lease()
	return s
}

// lease keeps entries in the store until it ends. It is safe for concurrent use.
type lease struct {
	store   *store
	entries map[*entry]bool
	// spare is what it has taken of the budget.
	spare int64
}

func (s *store) lease() *lease { return &lease{store: s, entries: map[*entry]bool{}} }

// reserve takes an entry, which may have no value yet.
func (l *lease) reserve(k key) *entry {
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	e := l.store.entries[k]
	if e == nil {
		e = &entry{key: k}
		l.store.entries[k] = e
	}
	l.add(e)
	return e
}

func (l *lease) add(e *entry) {
	if !l.entries[e] {
		l.entries[e] = true
		e.leases++
	}
}

// get takes an entry, and computes it unless another caller has. Callers who come meanwhile wait.
func (l *lease) get(k key, compute func() (kept, error)) *entry {
	e := l.reserve(k)
	e.once.Do(func() {
		value, err := compute()
		// Another step may end the loose lease meanwhile, and so read the entry.
		l.store.mutex.Lock()
		defer l.store.mutex.Unlock()
		e.kept, e.err = value, err
	})
	return e
}

// offer takes a computed entry if the budget allows. What came first stays: permutations visit their
// folds in a cycle, so evicting the least recently used would always drop the one that is needed next.
// A nil lease takes nothing.
func (l *lease) offer(e *entry) {
	if l == nil {
		return
	}
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	if !l.entries[e] && l.store.spare+e.bytes <= l.store.budget {
		l.add(e)
		l.spare += e.bytes
		l.store.spare += e.bytes
	}
}

// end frees the entries that no other lease has. The lease can be used again.
func (l *lease) end() {
	var releases []func()
	l.store.mutex.Lock()
	for e := range l.entries {
		e.leases--
		if e.leases > 0 {
			continue
		}
		delete(l.store.entries, e.key)
		if e.release != nil {
			releases = append(releases, e.release)
		}
	}
	clear(l.entries)
	l.store.spare -= l.spare
	l.spare = 0
	l.store.mutex.Unlock()
	for _, release := range releases {
		release()
	}
}
