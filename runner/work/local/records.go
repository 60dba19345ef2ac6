package local

import (
	"crypto/sha256"
	"iter"
	"strings"
	"sync"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/work"
)

// The first loneUnits of a series have a record each in the cache. Later ones are stored bundleUnits
// to a record, or the index of a test with millions of permutations would outgrow all else in memory.
var loneUnits = 1 << 19

const bundleUnits = 1024

// record is the units, from first up to end, that are stored under one key.
type record struct{ first, end int }

func recordOf(unit, units int) record {
	if unit < loneUnits {
		return record{unit, unit + 1}
	}
	first := unit - (unit-loneUnits)%bundleUnits
	return record{first, min(first+bundleUnits, units)}
}

func recordsOf(units int) iter.Seq[record] {
	return func(yield func(record) bool) {
		for unit := 0; unit < units; {
			next := recordOf(unit, units)
			if !yield(next) {
				return
			}
			unit = next.end
		}
	}
}

func (rec record) size() int { return rec.end - rec.first }

// key is never explained, so it is spared the quoting of a description. A unit's id is a digest.
func (rec record) key(build string, id func(unit int) string) cache.Key {
	facts := []string{"unit", build, work.Architecture()}
	for unit := rec.first; unit < rec.end; unit++ {
		facts = append(facts, id(unit))
	}
	return sha256.Sum256([]byte(strings.Join(facts, "\n")))
}

// decode returns the units' values, or nil if the record is absent or unsound.
func (rec record) decode(stored []byte, blank func() any) (values []any) {
	units := [][]byte{stored}
	if stored == nil || rec.size() > 1 && (results.Decode(stored, &units) != nil || len(units) != rec.size()) {
		return nil
	}
	for _, encoded := range units {
		value := blank()
		if results.Decode(encoded, value) != nil {
			return nil
		}
		values = append(values, value)
	}
	return values
}

// bundler holds units until their record is whole.
type bundler struct {
	mutex   sync.Mutex
	waiting map[record]*bundle
}

type bundle struct {
	units   [][]byte
	arrived int
}

// add returns what to store, or nil while the record lacks a unit.
func (b *bundler) add(rec record, unit int, encoded []byte) ([]byte, error) {
	if rec.size() == 1 {
		return encoded, nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	own := b.waiting[rec]
	if own == nil {
		own = &bundle{units: make([][]byte, rec.size())}
		b.waiting[rec] = own
	}
	own.units[unit-rec.first] = encoded
	own.arrived++
	if own.arrived < rec.size() {
		return nil, nil
	}
	delete(b.waiting, rec)
	return results.Encode(own.units)
}
