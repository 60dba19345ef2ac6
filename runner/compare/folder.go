package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner"
)

const resultFile = "result.json"

// folder lists what counts in a results folder.
type folder struct {
	info fs.FileInfo
	// steps holds the set of each step's files.
	steps map[string]map[string]bool
	// unfinished describes the steps that the last run left without a result.
	unfinished []string
}

func readFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{steps: map[string]map[string]bool{}}
	if f.info, err = os.Stat(dir); err != nil {
		return nil, err
	}
	anyResult := false
	for _, entry := range entries {
		step := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(step); hidden(entry) || err == nil && !info.IsDir() {
			continue
		}
		files, err := comparedFiles(step)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 {
			f.steps[entry.Name()] = files
		}
		anyResult = anyResult || files[resultFile]
	}
	if err := f.readRecord(dir); err != nil {
		return nil, err
	}
	if !anyResult && f.unfinished == nil {
		return nil, fmt.Errorf("%s holds no STEP/%s; give the folder that a run wrote, such as results/study", dir, resultFile)
	}
	return f, nil
}

func hidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

func comparedFiles(step string) (map[string]bool, error) {
	entries, err := os.ReadDir(step)
	files := map[string]bool{}
	for _, entry := range entries {
		if formats[filepath.Ext(entry.Name())] != nil && !hidden(entry) {
			files[entry.Name()] = true
		}
	}
	return files, err
}

// readRecord keeps a step that failed in both runs from passing as equal. Committed results may lack run.json.
func (f *folder) readRecord(dir string) error {
	name := filepath.Join(dir, "run.json")
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var record runner.Record
	if err := json.Unmarshal(content, &record); err != nil {
		return damaged(name, err)
	}
	for _, step := range slices.Sorted(maps.Keys(record.Steps)) {
		if s := record.Steps[step]; s.Status != runner.Ran && s.Status != runner.Cached {
			f.unfinished = append(f.unfinished, fmt.Sprintf("step %s: %s in %s: %s", step, s.Status, dir, s.Reason))
		}
	}
	return nil
}

func damaged(name string, cause error) error {
	return fmt.Errorf("%s is not as ccaflow writes it: %w", name, cause)
}
