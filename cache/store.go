package cache

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

// store is the cache on disk: records in the index, large values in blobs, and the log of uses.
type store struct {
	folder   *folder
	index    *index
	warnings *warnings
	grew     atomic.Bool
}

func newStore(folder *folder, warnings *warnings) *store {
	return &store{folder: folder, index: &index{folder: folder, warnings: warnings}, warnings: warnings}
}

// load returns the verified value of each key, or nil.
func (s *store) load(keys []Key) [][]byte {
	values := make([][]byte, len(keys))
	for i, r := range s.index.lookup(keys) {
		switch r.kind {
		case kindInline:
			values[i] = r.payload
		case kindBlob:
			if values[i] = s.folder.readBlob(Digest(r.payload)); values[i] == nil {
				s.warnings.once("blob", fmt.Sprintf("the cache file %s is missing, unreadable or damaged; its result will be computed again",
					s.folder.blobPath(Digest(r.payload))))
			}
		}
	}
	return values
}

// save stores a batch and logs the keys in used. It returns the keys that are now
// on disk, which may be some even with an error. A value that is there already
// counts as a use, and needs no write lease.
func (s *store) save(batch map[Key]*entry, used map[Key]struct{}) ([]Key, error) {
	var saved []Key
	changed := map[Key]record{}
	keys := slices.Collect(maps.Keys(batch))
	for i, old := range s.index.lookup(keys) {
		key, r := keys[i], newRecord(batch[keys[i]].value)
		if r.equal(old) && (r.kind == kindInline || s.folder.readBlob(Digest(r.payload)) != nil) {
			saved = append(saved, key)
			used[key] = struct{}{}
		} else {
			changed[key] = r
		}
	}
	// The log only orders eviction, and a read-only cache must serve hits without complaint.
	_ = s.folder.logUses(used, time.Now())
	if len(changed) == 0 {
		return saved, nil
	}
	written, err := s.write(changed, batch)
	return append(saved, written...), err
}

// write stores blobs and then the records that name them. A blob that does not
// fit does not hold back the rest.
func (s *store) write(records map[Key]record, batch map[Key]*entry) ([]Key, error) {
	if err := s.folder.create(); err != nil {
		return nil, err
	}
	lock, err := s.folder.lockBlobs()
	if err != nil {
		return nil, err
	}
	defer unlock(lock)

	var blobErr error
	encoded := make(map[Key][]byte, len(records))
	now := time.Now()
	for key, r := range records {
		if r.kind == kindBlob && s.folder.readBlob(Digest(r.payload)) == nil {
			if err := s.folder.writeBlob(Digest(r.payload), batch[key].value); err != nil {
				blobErr = cmp.Or(blobErr, err)
				continue
			}
		}
		encoded[key] = r.encode(key, now)
	}
	if len(encoded) == 0 {
		return nil, blobErr
	}
	if err := s.index.write(encoded); err != nil {
		return nil, err
	}
	s.grew.Store(true)
	return slices.Collect(maps.Keys(encoded)), blobErr
}
