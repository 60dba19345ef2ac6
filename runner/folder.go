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
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
)

const (
	recordFile = "run.json"
	// journalFile has a line for each step whose files run.json may not name yet.
	journalFile = ".journal"
)

// folder is the results folder, locked for one run. The journal names a file
// before that file is written, so even a killed run leaves nothing untracked.
type folder struct {
	out *output.Folder

	mutex  sync.Mutex
	record Record
	// saved is when run.json was last written.
	saved time.Time
}

// openFolder changes nothing unless the steps can write all their files.
func openFolder(ctx context.Context, study *Study, opts Options, steps map[*step.Node]bool) (*folder, error) {
	out, err := output.Open(ctx, opts.Out, opts.Guard, opts.Console.Log)
	if err != nil {
		return nil, err
	}
	f := &folder{out: out, record: newRecord(study, opts.Out)}
	names := []string{recordFile, journalFile}
	for _, node := range study.Nodes {
		if steps[node] {
			names = append(names, within(node.Name, node.Names())...)
		}
	}
	if err := f.takeOver(study, names, opts); err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return f, nil
}

func within(step string, names []string) []string {
	return lists.Map(names, func(name string) string { return path.Join(step, name) })
}

// takeOver checks the names to be written, and removes the steps that are gone from the workflow.
func (f *folder) takeOver(study *Study, names []string, opts Options) error {
	whose := unknown
	earlier, found := f.recall()
	if found {
		respellHashes(earlier, study)
		whose = f.record.ownerOf(earlier, opts.Out, history{opts.Cache, study.Flow.Name})
	} else {
		f.recognise(study)
	}
	if whose == anotherWorkflow && !opts.Guard.Overwrite {
		other := "another workflow"
		if earlier.Workflow.Path != "" {
			other += ", " + earlier.Workflow.file(opts.Out)
		}
		return fmt.Errorf("%s holds the results of %s; choose another --out, or replace them with --overwrite", opts.Out, other)
	}
	if err := f.out.Check(names...); err != nil {
		return err
	}
	for step := range f.record.Folders {
		if _, current := f.record.Steps[step]; current {
			continue
		}
		if whose == thisWorkflow {
			f.keepOnly(step, nil)
		}
		delete(f.record.Folders, step)
	}
	f.warnOfStrays(opts.Console.Log)
	return f.save()
}

// recall learns what earlier runs wrote, and returns the last one's record.
func (f *folder) recall() (earlier Record, found bool) {
	content, _ := fs.ReadFile(f.out.FS(), recordFile) // A file that cannot be read shows nothing.
	if json.Unmarshal(content, &earlier) != nil || earlier.Versions["ccaflow"] == "" {
		return Record{}, false
	}
	maps.Copy(f.record.Folders, earlier.Folders)
	journal, _ := fs.ReadFile(f.out.FS(), journalFile) // Only a killed run leaves one.
	for line := range bytes.Lines(journal) {
		_ = json.Unmarshal(line, &f.record.Folders) // A line that was cut short names no file that was written.
	}
	f.out.Own(recordFile)
	f.out.Own(journalFile)
	for step, folder := range f.record.Folders {
		for _, name := range within(step, folder.Files) {
			f.out.Own(name)
		}
	}
	return earlier, true
}

// recognise knows the steps' folders by their result.json, since results are often committed without run.json.
func (f *folder) recognise(study *Study) {
	for _, node := range study.Nodes {
		if !f.holdsResult(node.Name) {
			continue
		}
		var files []string
		for _, name := range node.Names() {
			matches, _ := fs.Glob(f.out.FS(), path.Join(node.Name, name)) // What a bad pattern misses, writing refuses.
			for _, match := range matches {
				f.out.Own(match)
			}
			// What only a pattern matches may be replaced, but is never removed.
			if matches != nil && !strings.Contains(name, "*") {
				files = append(files, name)
			}
		}
		f.record.Folders[node.Name] = FolderRecord{Files: files}
	}
}

// holdsResult reports whether a folder has a result.json laid out exactly as a step's.
func (f *folder) holdsResult(step string) bool {
	content, _ := fs.ReadFile(f.out.FS(), path.Join(step, "result.json")) // A file that cannot be read shows nothing.
	var fields map[string]json.RawMessage
	if json.Unmarshal(content, &fields) != nil || !bytes.HasPrefix(fields["warnings"], []byte("[")) {
		return false
	}
	var again bytes.Buffer
	err := results.WriteJSON(&again, fields)
	// Git may have changed the line ends.
	return err == nil && again.String() == strings.ReplaceAll(string(content), "\r", "")
}

// warnOfStrays speaks on every run, since such folders look like part of the results.
func (f *folder) warnOfStrays(log zerolog.Logger) {
	entries, _ := fs.ReadDir(f.out.FS(), ".") // Writing reports a folder that is of no use.
	for _, entry := range entries {
		if _, current := f.record.Steps[entry.Name()]; !current && f.holdsResult(entry.Name()) {
			log.Warn().Msgf("%s is left as it was, and belongs to no step of this workflow; move or delete it", f.out.Path(entry.Name()))
		}
	}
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
	names := output.Names(files)
	if err := f.out.Check(within(step, names)...); err != nil {
		return err
	}
	f.keepOnly(step, names)
	f.record.Folders[step] = FolderRecord{Key: key, Result: result.String(), Files: names}
	if err := f.announce(step); err != nil {
		return err
	}
	for _, file := range files {
		if err := f.out.Write(results.File{Name: path.Join(step, file.Name), Write: file.Write}); err != nil {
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
		if info, err := fs.Stat(f.out.FS(), path.Join(step, file.Name)); err == nil {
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
		if !slices.Contains(keep, file) {
			f.out.Remove(path.Join(step, file))
		}
	}
	delete(f.record.Folders, step)
}

func (f *folder) announce(step string) error {
	line := map[string]FolderRecord{step: f.record.Folders[step]}
	return f.out.Append(results.File{Name: journalFile, Write: func(w io.Writer) error { return json.NewEncoder(w).Encode(line) }})
}

// save writes run.json, which makes the journal needless.
func (f *folder) save() error {
	if err := f.out.Write(results.File{Name: recordFile, Write: func(w io.Writer) error { return results.WriteJSON(w, f.record) }}); err != nil {
		return err
	}
	// Under --overwrite it may be a stranger, which must not be added to.
	f.out.Own(journalFile)
	f.out.Remove(journalFile)
	f.saved = time.Now()
	return nil
}
