package runner

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Portable returns the files that make a workflow run from dir: the workflow, and then copies of the tables that
// a client handed over. Other files stay where they are, and the workflow's paths lead there.
func Portable(flow *workflow.Workflow, dir string) ([]results.File, error) {
	var copies []results.File
	names := map[string]string{}
	text, err := flow.Moved(func(path string) string {
		if !table.IsHanded(path) || output.SameFile(path, filepath.Join(dir, filepath.Base(path))) {
			return pathFrom(dir, path)
		}
		if names[path] == "" {
			names[path] = freeName(filepath.Base(path), output.Names(copies))
			copies = append(copies, copyOf(path, names[path]))
		}
		return names[path]
	})
	return append([]results.File{results.BytesFile(flow.Name+".yaml", text)}, copies...), err
}

func freeName(name string, taken []string) string {
	free := name
	for k := 2; slices.Contains(taken, free); k++ {
		free = fmt.Sprintf("%d-%s", k, name)
	}
	return free
}

func copyOf(path, name string) results.File {
	return results.File{Name: name, Write: func(w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}}
}
