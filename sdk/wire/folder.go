package wire

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The environment variables that name a run's private folders, which may be
// one and the same.
const (
	ScratchVariable = "CCAFLOW_SCRATCH"
	SocketsVariable = "CCAFLOW_SOCKETS"
)

// ProfileVariable names the file for a plugin's CPU profile, if one is wanted.
const ProfileVariable = "CCAFLOW_CPUPROFILE"

const (
	lockFile = "owner.lock"
	// claimFile appears once the lock is held, so that a folder still being
	// set up does not look abandoned.
	claimFile = "claimed"
)

// Claim marks a new folder as in use until the lock is closed or this process dies.
func Claim(folder string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(folder, lockFile))
	if err := lock.Lock(); err != nil {
		return lock, err
	}
	return lock, os.WriteFile(filepath.Join(folder, claimFile), nil, 0o600)
}

// RemoveAbandoned removes a folder that was claimed by a process now dead, and
// leaves any other alone. It reports whether the owner still holds the folder.
func RemoveAbandoned(folder string) (held bool) {
	if _, err := os.Stat(filepath.Join(folder, claimFile)); err != nil {
		return false
	}
	lock := flock.New(filepath.Join(folder, lockFile), flock.SetFlag(os.O_RDWR))
	if free, err := lock.TryLock(); !free {
		return err == nil
	}
	// Windows cannot remove an open file. What stays is left for the next sweep.
	_ = lock.Close()
	_ = Remove(folder)
	return false
}

// Remove takes the claim last, so that if it is killed, what stays is abandoned or bare.
func Remove(folder string) error {
	entries, _ := os.ReadDir(folder) // RemoveAll reports what matters
	for _, entry := range entries {
		if name := entry.Name(); name != claimFile && name != lockFile {
			_ = os.RemoveAll(filepath.Join(folder, name))
		}
	}
	_ = os.Remove(filepath.Join(folder, claimFile))
	return os.RemoveAll(folder)
}

// RemoveBare removes a folder that has held nothing but its lock for an hour:
// its owner was killed just before claiming it, or while removing it.
func RemoveBare(folder string) {
	if info, err := os.Stat(folder); err != nil || time.Since(info.ModTime()) < time.Hour {
		return
	}
	if entries, _ := os.ReadDir(folder); len(entries) == 1 {
		_ = os.Remove(filepath.Join(folder, lockFile))
	}
	_ = os.Remove(folder) // only if it is empty
}
