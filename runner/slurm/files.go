package slurm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/internal/atomicfile"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// The files of a submission's folder, besides N.result and N.log for shard N.
// Only the build that wrote them reads them, since it is part of every key.
const (
	orderFile = "order"
	knownFile = "known"
)

// submission is one job array, and all that its workers are told.
type submission struct {
	Build string
	// Folder is the submitter's, to which the workflow's paths are relative.
	Folder string
	Flow   workflow.Snapshot
	Step   string
	// Description is the step's, which a worker must arrive at too.
	Description cache.Description
	Shards      [][]cache.Key
	CPUs        int

	dir string
}

// known is what a worker needs in order to reach its shard without repeating earlier work.
type known struct {
	Steps map[string][]byte
	Units units
}

// units are values by key.
type units map[cache.Key][]byte

func (s *submission) name() string { return filepath.Base(s.dir) }

func (s *submission) file(shard int, extension string) string {
	return filepath.Join(s.dir, fmt.Sprint(shard, ".", extension))
}

func (s *submission) logTail(shard int) string {
	const lines = 10
	text, err := os.ReadFile(s.file(shard, "log"))
	if err != nil {
		return "it left no log, so it may never have started; the nodes must share " + s.dir
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return s.file(shard, "log") + " ends:\n  " + strings.Join(all[max(0, len(all)-lines):], "\n  ")
}

// save writes CBOR and its SHA-256, whole or not at all.
func save(path string, value any) error {
	body, err := results.Encode(value)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(body)
	return atomicfile.WriteBytes(path, atomicfile.Options{}, append(body, sum[:]...))
}

func load(path string, value any) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	end := max(0, len(file)-sha256.Size)
	if sum := sha256.Sum256(file[:end]); !bytes.Equal(sum[:], file[end:]) {
		return fmt.Errorf("%s is damaged", path)
	}
	return results.Decode(file[:end], value)
}

// placeInputs puts files, or the earlier copies of them, where edits cannot reach
// jobs that are still waiting. Base names stay, since they tell the format.
func placeInputs(files []string, earlier map[string]string, dir string, place func(from, to string) error) (map[string]string, error) {
	copies := map[string]string{}
	for i, file := range files {
		if copies[file] != "" {
			continue
		}
		copies[file] = filepath.Join(dir, fmt.Sprint(i), filepath.Base(file))
		if err := os.MkdirAll(filepath.Dir(copies[file]), 0o700); err != nil {
			return nil, err
		}
		if err := place(cmp.Or(earlier[file], file), copies[file]); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
