// Package cache stores the results of computations under the hash of their description.
package cache

import "sync"

// Options configures Open.
type Options struct {
	// Warn receives problems that the cache works around. It may be nil.
	Warn func(message string)
}

// Cache maps keys to values. A nil *Cache stores nothing.
type Cache struct{ values sync.Map }

// Open returns the cache in dir.
func Open(dir string, opts Options) (*Cache, error) { return &Cache{}, nil }

// Get returns the value stored under key.
func (c *Cache) Get(key Key) ([]byte, bool) {
	value := c.GetMany([]Key{key})[0]
	return value, value != nil
}

// GetMany returns the value of each key, or nil for a miss.
func (c *Cache) GetMany(keys []Key) [][]byte {
	values := make([][]byte, len(keys))
	if c == nil {
		return values
	}
	for i, key := range keys {
		if value, ok := c.values.Load(key); ok {
			values[i] = value.([]byte)
		}
	}
	return values
}

// Put stores value under key and takes ownership of it.
func (c *Cache) Put(key Key, value []byte) error {
	if c != nil {
		c.values.Store(key, value)
	}
	return nil
}

// Flush writes out buffered values.
func (c *Cache) Flush() error { return nil }

// Close flushes the cache and releases it.
func (c *Cache) Close() error { return nil }
