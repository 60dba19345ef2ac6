// Package compare finds what moved between two results folders.
package compare

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Outcome is the comparison of two folders.
type Outcome struct {
	// Differences is empty if the folders agree. Each starts with its step or file.
	Differences []string
	// Steps, Files and Numbers count what both folders have.
	Steps, Files, Numbers int
	// Undefined names the files that have NaN at the same place in both folders.
	Undefined []string
}

// formats holds the comparison of each kind of file that counts.
var formats = map[string]func(*pair) error{".json": (*pair).json, ".csv": (*pair).table, ".npy": (*pair).array}

// Folders compares two results folders. An error means that they cannot be compared.
func Folders(ctx context.Context, first, second string, tolerance float64) (*Outcome, error) {
	dirs, outcome := [2]string{first, second}, &Outcome{}
	var folders [2]*folder
	for side, dir := range dirs {
		var err error
		if folders[side], err = readFolder(dir); err != nil {
			return nil, err
		}
		outcome.Differences = append(outcome.Differences, folders[side].unfinished...)
	}
	if os.SameFile(folders[0].info, folders[1].info) {
		return nil, fmt.Errorf("%s and %s are the same folder; run into another with --out", first, second)
	}
	missing := func(name string, inFirst bool) {
		dir := second
		if inFirst {
			dir = first
		}
		outcome.Differences = append(outcome.Differences, name+": only in "+dir)
	}
	for _, step := range keysOfEither(folders[0].steps, folders[1].steps) {
		a, b := folders[0].steps[step], folders[1].steps[step]
		if a == nil || b == nil {
			missing("step "+step, a != nil)
			continue
		}
		outcome.Steps++
		for _, file := range keysOfEither(a, b) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			p := &pair{dirs: dirs, name: path.Join(step, file), tolerance: tolerance}
			if a[file] != b[file] {
				missing(p.name, a[file])
				continue
			}
			if err := formats[filepath.Ext(file)](p); err != nil {
				return nil, err
			}
			outcome.add(p)
		}
	}
	return outcome, nil
}

func (o *Outcome) add(p *pair) {
	o.Files++
	o.Numbers += p.numbers
	if p.undefined {
		o.Undefined = append(o.Undefined, p.name)
	}
	if p.changes > 0 {
		o.Differences = append(o.Differences, p.String())
	}
}

func keysOfEither[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
