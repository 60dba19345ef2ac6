package cache

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"
)

// Each write lease adds a table. Merging rewrites the whole index, so it waits until
// the new tables, which every open verifies, are this many or this large.
const (
	mergeTables = 16
	mergeBytes  = 16 << 20
)

// index maps keys to records in a Badger store, which it holds only for short leases.
type index struct {
	folder   *folder
	warnings *warnings

	mu      sync.Mutex
	lease   *readLease
	suspect bool // a read met damage, so the next writer verifies everything
	closed  bool
}

func (x *index) dir() string { return x.folder.path("index") }

// lookup returns the verified record of each key, or the zero record.
func (x *index) lookup(keys []Key) []record {
	records := make([]record, len(keys))
	if len(keys) == 0 {
		return records
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	db := x.reader()
	if db == nil {
		return records
	}
	txn := db.NewTransaction(false)
	defer txn.Discard()
	for i, key := range keys {
		err := guard(func() error {
			item, err := txn.Get(recordKey(key))
			if err != nil {
				return err
			}
			data, err := item.ValueCopy(nil)
			records[i] = decodeRecord(key, data)
			return err
		})
		if records[i].kind == 0 && !errors.Is(err, badger.ErrKeyNotFound) {
			x.suspect = true
		}
	}
	return records
}

// write stores encoded records durably.
func (x *index) write(records map[Key][]byte) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.endLease()
	return x.update(records)
}

// update stores records under a write lease. It needs x.mu and no read lease.
func (x *index) update(records map[Key][]byte) error {
	lock, err := x.lock((*flock.Flock).Lock)
	if err != nil {
		return err
	}
	defer unlock(lock)

	var size int64 // each record goes to Badger's log and then to a table
	for _, data := range records {
		size += 2 * int64(len(data)+entryOverhead)
	}
	if err := x.folder.needSpace(size); err != nil {
		return err
	}
	merge, err := x.prepare(size)
	if err != nil {
		return err
	}
	return writeRecords(x.dir(), records, merge)
}

// prepare makes the index safe to open for writing size more bytes, and says whether
// to merge it. Only proven damage starts it afresh, never a failure to read it.
func (x *index) prepare(size int64) (merge bool, err error) {
	tables, err := listTables(x.dir())
	if err == nil {
		var fresh int
		var freshBytes, allBytes int64
		for _, t := range tables {
			allBytes += t.size
			if t.fresh {
				fresh++
				freshBytes += t.size
			}
		}
		due := fresh >= mergeTables || freshBytes+size/2 >= mergeBytes
		merge = due && x.folder.needSpace(allBytes+2*size) == nil
		err = verifyTables(tables, merge || x.suspect)
	}
	if errors.Is(err, errDamaged) {
		if err := os.RemoveAll(x.dir()); err != nil {
			return false, fmt.Errorf("replacing its damaged index: %w", err)
		}
		x.warnings.once("rebuild", fmt.Sprintf("rebuilt the cache in %s, so results will be computed again: %v", x.folder.dir, err))
		merge, err = false, nil
	}
	if err == nil {
		x.suspect = false
	}
	return merge, err
}

func (x *index) close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	x.endLease()
}
