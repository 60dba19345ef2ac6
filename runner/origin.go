package runner

import (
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
	return Origin{filepath.ToSlash(pathFrom(dir, flow.Path)), fmt.Sprintf("%x", sha256.Sum256(flow.Text))}
}

// pathFrom returns the path that leads from a folder to a file.
func pathFrom(dir, file string) string {
	file = filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file))
	// No relative path leads to another drive.
	if relative, err := filepath.Rel(realPath(dir), file); err == nil {
		return relative
	}
	return file
}

// file is where the workflow was, as seen from its results folder.
func (o Origin) file(dir string) string {
	if filepath.IsAbs(o.Path) {
		return o.Path
	}
	return filepath.Join(realPath(dir), o.Path)
}

// owner is the study whose steps a results folder holds. The ledger keeps it, so that it outlasts run.json.
type owner struct {
	Workflow Origin                       `json:"workflow"`
	Inputs   map[string]map[string]string `json:"inputs"`
}

func (r Record) owner() owner { return owner{r.Workflow, r.Inputs} }

// continues reports whether this is the workflow that wrote to dir earlier. If that one is no longer
// where it was, it is known by its text, or by its data along with either its name or its folder.
func (o owner) continues(earlier owner, dir string) bool {
	now, then := o.Workflow, earlier.Workflow
	if _, err := os.Stat(then.file(dir)); err == nil {
		return output.SameFile(then.file(dir), now.file(dir))
	}
	moved := path.Base(then.Path) == path.Base(now.Path)
	renamed := path.Dir(then.Path) == path.Dir(now.Path)
	return then.SHA256 == now.SHA256 || (moved || renamed) && o.sharesData(earlier)
}

// sharesData reports whether any view is the same in both runs.
func (o owner) sharesData(other owner) bool {
	var hashes []string
	for _, views := range o.Inputs {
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
	// A folder that is still to be made may lie in a linked one.
	if parent := filepath.Dir(dir); parent != dir {
		return filepath.Join(realPath(parent), filepath.Base(dir))
	}
	return dir
}
