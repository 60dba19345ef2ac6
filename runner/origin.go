package runner

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"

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

// continues reports whether this is the workflow that wrote to dir earlier. If that one is
// no longer where it was, it may have been moved or renamed, and is known by its name or its text.
func (o Origin) continues(earlier Origin, dir string) bool {
	if _, err := os.Stat(earlier.file(dir)); err == nil {
		return output.SameFile(earlier.file(dir), o.file(dir))
	}
	return path.Base(earlier.Path) == path.Base(o.Path) || earlier.SHA256 == o.SHA256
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
