package runner

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Origin says which workflow a results folder belongs to.
type Origin struct {
	// Path leads from the folder to the workflow, so that the two can move together.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func originOf(flow *workflow.Workflow, dir string) Origin {
	file := filepath.Join(realPath(filepath.Dir(flow.Path)), filepath.Base(flow.Path))
	// No relative path leads to another drive.
	if relative, err := filepath.Rel(realPath(dir), file); err == nil {
		file = relative
	}
	return Origin{filepath.ToSlash(file), fmt.Sprintf("%x", sha256.Sum256(flow.Text))}
}

// file is where the workflow was, as seen from its results folder.
func (o Origin) file(dir string) string {
	if filepath.IsAbs(o.Path) {
		return o.Path
	}
	return filepath.Join(realPath(dir), o.Path)
}

// owner is whose results a folder holds, as far as can be told.
type owner int

const (
	unknown owner = iota
	thisWorkflow
	anotherWorkflow
)

// ownerOf judges the record that a run finds in dir.
func (r Record) ownerOf(earlier Record, dir string, past history) owner {
	if earlier.Workflow == (Origin{}) {
		return r.ownerOfUnnamed(earlier, dir, past)
	}
	if r.continues(earlier, dir) {
		return thisWorkflow
	}
	return anotherWorkflow
}

// continues reports whether this is the workflow that wrote to dir earlier. If that one is no longer
// where it was, it is known by its text, or by its data along with either its name or its folder.
func (r Record) continues(earlier Record, dir string) bool {
	now, then := r.Workflow, earlier.Workflow
	if _, err := os.Stat(then.file(dir)); err == nil {
		return output.SameFile(then.file(dir), now.file(dir))
	}
	moved := path.Base(then.Path) == path.Base(now.Path)
	renamed := path.Dir(then.Path) == path.Dir(now.Path)
	return then.SHA256 == now.SHA256 || (moved || renamed) && r.sharesData(earlier)
}

// ownerOfUnnamed judges a record of the first release, which names no workflow, by the best evidence left.
func (r Record) ownerOfUnnamed(earlier Record, dir string, past history) owner {
	if output.SameFile(dir, filepath.Join(filepath.Dir(r.Workflow.file(dir)), "results", past.workflow)) {
		return thisWorkflow
	}
	if witnessed := past.ownerOf(earlier.Folders); witnessed != unknown {
		return witnessed
	}
	for step := range earlier.Folders {
		if _, current := r.Steps[step]; !current && !r.sharesData(earlier) {
			return anotherWorkflow
		}
	}
	return unknown
}

// respellHashes brings up to date those of a record of the first release, which are SHA-256, where they are of the study's views.
func respellHashes(earlier Record, study *Study) {
	if earlier.Workflow != (Origin{}) {
		return
	}
	current := map[string]string{}
	for _, data := range study.Data {
		for view, hash := range data.TrainHashes {
			current[fmt.Sprintf("%x", data.HashBy(sha256.New(), data.Train, view))] = hash.String()
		}
	}
	for _, views := range earlier.Inputs {
		for name, hash := range views {
			views[name] = cmp.Or(current[hash], hash)
		}
	}
}

// sharesData reports whether any view is the same in both runs.
func (r Record) sharesData(other Record) bool {
	var hashes []string
	for _, views := range r.Inputs {
		hashes = slices.AppendSeq(hashes, maps.Values(views))
	}
	for _, views := range other.Inputs {
		for _, hash := range views {
			if slices.Contains(hashes, hash) {
				return true
			}
		}
	}
	return false
}

// realPath resolves links, through which ".." would lead elsewhere.
func realPath(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}
