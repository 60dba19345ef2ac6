package cache

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"
)

const (
	flushDelay    = 2 * time.Second // the most work that a killed run loses
	bufferLimit   = 64 << 20        // bytes; a Put that passes it waits for the disk
	entryOverhead = 128             // roughly what a stored entry costs beyond its value
	entryMemory   = 2 << 10         // and a buffered one, in the maps and tables of its flush
)

// ErrClosed is the result of a Put after Close.
var ErrClosed = errors.New("the cache is closed")

// Options configures Open.
type Options struct {
	// Warn receives each problem that the cache works around, once. It is called
	// from any goroutine, one call at a time, and must not use the cache. It may be nil.
	Warn func(message string)
	// MaxSize is in bytes; 0 is [DefaultMaxSize].
	MaxSize int64
}

// Cache maps keys to values. It is safe for concurrent use. A nil *Cache stores nothing.
type Cache struct {
	store    *store
	warnings *warnings
	maxSize  int64

	flushing sync.Mutex // keeps batches in order; taken before mu

	mu       sync.Mutex
	buffer   map[Key]*entry // an entry leaves only once the store can serve it
	buffered int
	used     map[Key]struct{} // hits since the last flush
	timer    *time.Timer      // the next background flush, if one is due
	closed   bool
}

// entry is the value of one Put. Its address tells it from a later Put of the same key.
type entry struct{ value []byte }

func (e *entry) cost() int { return len(e.value) + entryMemory }

// Open returns the cache in dir. Nothing is created until a value is saved.
func Open(dir string, opts Options) (*Cache, error) {
	folder, err := findFolder(dir)
	if err != nil {
		return nil, err
	}
	warnings := &warnings{report: opts.Warn, seen: map[string]bool{}}
	return &Cache{
		store:    newStore(folder, warnings),
		warnings: warnings,
		maxSize:  cmp.Or(opts.MaxSize, DefaultMaxSize),
		buffer:   map[Key]*entry{},
		used:     map[Key]struct{}{},
	}, nil
}

// Get returns the value stored under key. The caller owns it.
func (c *Cache) Get(key Key) ([]byte, bool) {
	value := c.GetMany([]Key{key})[0]
	return value, value != nil
}

// GetMany returns the value of each key, or nil for a miss. An empty value is not nil.
func (c *Cache) GetMany(keys []Key) [][]byte {
	values := make([][]byte, len(keys))
	if c == nil {
		return values
	}
	var unbuffered []Key
	var positions []int
	c.mu.Lock()
	for i, key := range keys {
		if e, ok := c.buffer[key]; ok {
			values[i] = e.value
		} else if !c.closed {
			unbuffered, positions = append(unbuffered, key), append(positions, i)
		}
	}
	c.mu.Unlock()
	for i := range values {
		values[i] = bytes.Clone(values[i])
	}

	stored := c.store.load(unbuffered)

	c.mu.Lock()
	defer c.mu.Unlock()
	for i, value := range stored {
		if value != nil {
			values[positions[i]] = value
			c.used[unbuffered[i]] = struct{}{}
			c.scheduleFlush()
		}
	}
	return values
}

// Put stores value under key, replacing any earlier one, and takes ownership of it.
// This process sees the value at once, and others after the next flush. Trouble with
// the disk does not fail a Put: it is a warning, and an error from Flush and Close.
func (c *Cache) Put(key Key, value []byte) error {
	if c == nil {
		return nil
	}
	if value == nil {
		value = []byte{}
	}
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return ErrClosed
	}
	c.unbuffer(key)
	e := &entry{value}
	c.buffer[key] = e
	c.buffered += e.cost()
	full := c.buffered > bufferLimit
	c.scheduleFlush()
	c.mu.Unlock()
	if full {
		c.flushOrWarn()
	}
	return nil
}

// Flush saves the buffered values. Those it cannot save stay for the next
// flush, as far as the buffer has room.
func (c *Cache) Flush() error {
	if c == nil {
		return nil
	}
	c.flushing.Lock()
	defer c.flushing.Unlock()

	c.mu.Lock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	batch, used := maps.Clone(c.buffer), c.used
	c.used = map[Key]struct{}{}
	c.mu.Unlock()

	saved, err := c.store.save(batch, used)

	c.mu.Lock()
	defer c.mu.Unlock()
	release := func(key Key) {
		if c.buffer[key] == batch[key] {
			c.unbuffer(key)
		}
	}
	for _, key := range saved {
		release(key)
	}
	if err == nil {
		return nil
	}
	if c.buffered > bufferLimit {
		for key := range batch {
			release(key)
		}
	}
	return fmt.Errorf("cannot save to the cache in %s (what it already holds is safe): %w", c.store.folder.dir, err)
}

// Close flushes the cache, shrinks it if it has outgrown its limit, and lets go of its files.
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	err := errors.Join(c.Flush(), c.keepBounded())
	c.store.index.close()
	return err
}

func (c *Cache) flushOrWarn() {
	if err := c.Flush(); err != nil {
		c.warnings.once("save", err.Error())
	}
}

// scheduleFlush needs c.mu.
func (c *Cache) scheduleFlush() {
	if c.timer == nil && !c.closed {
		c.timer = time.AfterFunc(flushDelay, c.flushOrWarn)
	}
}

// unbuffer needs c.mu.
func (c *Cache) unbuffer(key Key) {
	if e, ok := c.buffer[key]; ok {
		c.buffered -= e.cost()
		delete(c.buffer, key)
	}
}

// warnings reports the first problem of each topic, since most recur with every lease.
type warnings struct {
	report func(message string)
	mu     sync.Mutex
	seen   map[string]bool
}

func (w *warnings) once(topic, message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.report != nil && !w.seen[topic] {
		w.seen[topic] = true
		w.report(message)
	}
}
