package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/results"
)

const (
	recordFile = "run.json"
	lockFile   = ".lock"
	// journalFile has a line for each step whose files run.json may not name yet.
	journalFile = ".journal"
)

// folder is the results folder, locked for one run. The journal names a file
// before that file is written, so even a killed run leaves nothing untracked.
type folder struct {
	output
	lock *flock.Flock

	mutex  sync.Mutex
	record Record
	// saved is when run.json was last written.
	saved time.Time
}

func openFolder(ctx context.Context, dir string, study *Study, log zerolog.Logger) (*folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f := &folder{lock: flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666)), record: newRecord(study)}
	locked, err := f.lock.TryLock()
	if err == nil && !locked {
		log.Info().Msgf("waiting for another run that is writing to %s", dir)
		_, err = f.lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	if f.root, err = os.OpenRoot(dir); err == nil {
		f.output = newOutput(f.root, study.Flow.Files())
		err = f.takeOver()
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// takeOver learns what earlier runs wrote, and removes the steps that are gone from the workflow.
func (f *folder) takeOver() error {
	var earlier Record
	if content, err := f.root.ReadFile(recordFile); err == nil && json.Valid(content) {
		if json.Unmarshal(content, &earlier) != nil || earlier.Versions["ccaflow"] == "" {
			return fmt.Errorf("%s was not written by ccaflow", filepath.Join(f.root.Name(), recordFile))
		}
		maps.Copy(f.record.Folders, earlier.Folders)
	}
	journal, _ := f.root.ReadFile(journalFile) // Only a killed run leaves one.
	for line := range bytes.Lines(journal) {
		_ = json.Unmarshal(line, &f.record.Folders) // A line that was cut short names no file that was written.
	}
	for step := range f.record.Folders {
		if _, ok := f.record.Steps[step]; !ok {
			f.keepOnly(step, nil)
		}
	}
	return f.save()
}

func (f *folder) close() error {
	if f.root != nil {
		_ = f.root.Close()
	}
	return f.lock.Unlock()
}

// publish replaces a step's files. If they are not those of the last run, its
// dependants' files go first, so that old and new results never stand together.
func (f *folder) publish(step, key string, result cache.Digest, files []results.File, dependants []string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if earlier := f.record.Folders[step]; earlier.Key == key && earlier.Stamp == f.stamp(step, result, files) {
		return nil
	} else if earlier.Key != key || earlier.Result != result.String() {
		for _, stale := range append(dependants, step) {
			f.keepOnly(stale, nil)
		}
	}
	var names []string
	for _, file := range files {
		if name := path.Join(step, file.Name); f.isInput(name) {
			return fmt.Errorf("%s is an input of the workflow and would be overwritten; rename the step or choose another --out", filepath.Join(f.root.Name(), name))
		}
		names = append(names, file.Name)
	}
	f.keepOnly(step, names)
	f.record.Folders[step] = FolderRecord{Key: key, Result: result.String(), Files: names}
	if err := f.announce(step); err != nil {
		return err
	}
	for _, file := range files {
		if err := f.write(path.Join(step, file.Name), file.Write); err != nil {
			return err
		}
	}
	f.record.Folders[step] = FolderRecord{Key: key, Result: result.String(), Files: names, Stamp: f.stamp(step, result, files)}
	return nil
}

// stamp lets a run leave alone the files that nobody has touched since they were written.
func (f *folder) stamp(step string, result cache.Digest, files []results.File) string {
	d := cache.Description{}.With("result", result)
	for _, file := range files {
		if info, err := f.root.Stat(path.Join(step, file.Name)); err == nil {
			d = append(d, cache.Line{Label: file.Name, Value: fmt.Sprint(info.Size(), info.ModTime().UnixNano())})
		} else {
			d = append(d, cache.Line{Label: file.Name})
		}
	}
	return d.Key().String()
}

// finish records how a step ended. With discard it removes the step's files.
func (f *folder) finish(step string, record StepRecord, discard bool) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if discard {
		f.keepOnly(step, nil)
	}
	f.record.Steps[step] = record
	// Saving after every one of many quick steps would take time that grows with the square of their number.
	if time.Since(f.saved) < time.Second {
		return nil
	}
	return f.save()
}

// keepOnly removes the other files that runs wrote for a step, and the folders that this empties.
func (f *folder) keepOnly(step string, keep []string) {
	for _, file := range f.record.Folders[step].Files {
		name := path.Join(step, file)
		if slices.Contains(keep, file) || !filepath.IsLocal(name) || f.isInput(name) {
			continue
		}
		for ; name != "."; name = path.Dir(name) {
			if err := f.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
	}
	delete(f.record.Folders, step)
}

func (f *folder) announce(step string) error {
	journal, err := f.root.OpenFile(journalFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(journal).Encode(map[string]FolderRecord{step: f.record.Folders[step]}), journal.Close())
}

// save writes run.json, which makes the journal needless.
func (f *folder) save() error {
	if err := f.write(recordFile, func(w io.Writer) error { return results.WriteJSON(w, f.record) }); err != nil {
		return err
	}
	_ = f.root.Remove(journalFile)
	f.saved = time.Now()
	return nil
}
