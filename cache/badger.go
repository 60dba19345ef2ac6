package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// Badger merges only tables whose key ranges overlap, so every write lease
// also sets these two keys, which lie either side of all records.
const lowestKey, highestKey = "a", "z"

func recordKey(key Key) []byte { return append([]byte{'r'}, key[:]...) }

// badgerOptions describes a quiet, two-level store that does no work in the background.
func badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithLogger(nil).
		WithMetricsEnabled(false).
		WithBypassLockGuard(true). // our own lock waits where Badger's fails
		WithDetectConflicts(false).
		WithMemTableSize(4 << 20).
		WithNumMemtables(2).
		WithValueThreshold(2 * inlineLimit). // no record reaches the value log
		WithValueLogFileSize(1 << 20).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithMaxLevels(2).
		WithBaseTableSize(4 << 20). // a merge builds many tables at once, each in a buffer of twice this
		WithNumCompactors(0).
		WithNumLevelZeroTablesStall(math.MaxInt32) // with no compactor, a stall would never end
}

// guard turns a panic, Badger's answer to some damage, into an error.
func guard(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("unreadable data")
		}
	}()
	return call()
}

func openBadger(opts badger.Options) (db *badger.DB, err error) {
	err = guard(func() (err error) {
		db, err = badger.Open(opts)
		return err
	})
	if err != nil {
		return nil, err
	}
	return db, nil
}

func openForReading(dir string) (*badger.DB, error) {
	if scratch, err := scratchFiles(dir); err != nil {
		return nil, err
	} else if len(scratch) > 0 {
		return nil, errors.New("a write was interrupted")
	}
	tables, err := listTables(dir)
	if err != nil {
		return nil, err
	}
	if err := verifyTables(tables, false); err != nil {
		return nil, err
	}
	return openBadger(badgerOptions(dir).WithReadOnly(true))
}

// writeRecords opens the store, adds records and closes it, which syncs them to a table.
func writeRecords(dir string, records map[Key][]byte, merge bool) error {
	// Badger exits the process if it cannot create some of its files, so try one first.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, writingMarker), nil, 0o600); err != nil {
		return err
	}
	if err := removeScratch(dir); err != nil {
		return err
	}
	opts := badgerOptions(dir).WithCompactL0OnClose(merge)
	if !merge {
		// Only a merge cuts tables to this size, but every write clears a buffer of twice as much.
		opts = opts.WithBaseTableSize(256 << 10)
	}
	db, err := openBadger(opts)
	if err != nil {
		// Without encryption the key registry holds nothing, but damage to it stops an open.
		_ = os.Remove(filepath.Join(dir, badger.KeyRegistryFileName))
		if db, err = openBadger(opts); err != nil {
			return err
		}
	}
	if err := errors.Join(setRecords(db, records), db.Close()); err != nil {
		return err
	}
	return removeScratch(dir)
}

func setRecords(db *badger.DB, records map[Key][]byte) error {
	if len(records) == 0 {
		return nil
	}
	batch := db.NewWriteBatch()
	defer batch.Cancel()
	if err := errors.Join(batch.Set([]byte(lowestKey), nil), batch.Set([]byte(highestKey), nil)); err != nil {
		return err
	}
	for key, data := range records {
		if err := batch.Set(recordKey(key), data); err != nil {
			return err
		}
	}
	return batch.Flush()
}

const writingMarker = "WRITING"

// scratchFiles lists the files that matter only while a writer is open. A killed writer's
// hold at most its unfinished batch, and replaying them is where Badger's recovery fails.
func scratchFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if name == writingMarker || name == "DISCARD" || strings.HasSuffix(name, ".mem") || strings.HasSuffix(name, ".vlog") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

func removeScratch(dir string) error {
	paths, err := scratchFiles(dir)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("clearing the index's scratch files: %w", err)
		}
	}
	return nil
}
