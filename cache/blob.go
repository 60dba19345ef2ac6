package cache

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func (f *folder) blobPath(digest Digest) string { return f.path("blobs", digest.String()) }

// readBlob returns nil unless the file is there and matches its name.
func (f *folder) readBlob(digest Digest) []byte {
	value, err := os.ReadFile(f.blobPath(digest))
	if err != nil || sha256.Sum256(value) != digest {
		return nil
	}
	return value
}

// writeBlob publishes value whole or not at all. The caller holds lockBlobs.
func (f *folder) writeBlob(digest Digest, value []byte) error {
	if err := f.needSpace(int64(len(value))); err != nil {
		return err
	}
	path := f.blobPath(digest)
	if err := errors.Join(os.MkdirAll(f.path("tmp"), 0o700), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	file, err := os.CreateTemp(f.path("tmp"), "blob-")
	if err != nil {
		return err
	}
	_, err = file.Write(value)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // else the next writer sweeps it
	}
	return err
}

// lockBlobs marks this process as one whose blobs may not have records yet. If no
// other is, any temporary files were left by a killed writer, and they are removed.
func (f *folder) lockBlobs() (*flock.Flock, error) {
	lock := flock.New(f.path("blobs.lock"))
	if alone, _ := lock.TryLock(); alone { // RLock meets the same error, if any
		_ = os.RemoveAll(f.path("tmp")) // leftovers only waste space
		if err := lock.Unlock(); err != nil {
			return nil, err
		}
	}
	return lock, lock.RLock()
}
