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

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/internal/atomicfile"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// The files of a submission's folder. Only the build that wrote them reads them,
// since it is part of every key. A refusal may come from any build, and so is plain text.
const (
	orderFile     = "order"
	cancelledFile = "cancelled"
	// These follow a shard's index and a dot.
	resultFile  = "result"
	logFile     = "log"
	refusalFile = "refused"
)

// submission is one job array, and all that its workers are told.
type submission struct {
	Build, Architecture string
	// Folder is the submitter's, to which the workflow's paths are relative.
	Folder string
	Flow   workflow.Snapshot
	Step   string
	// Description is the step's, which a worker must arrive at too.
	Description cache.Description
	// Known is the path of a [known].
	Known string
	// Asked is how many units the step had asked for, these included.
	Asked  int
	Shards [][]cache.Key
	CPUs   int

	dir string
	// adopted is set if an earlier run submitted it, unconfirmed while Slurm
	// may not have taken it, and warned once the user has heard of a failure.
	adopted, unconfirmed, warned bool
}

// known is what a worker needs in order to reach its shard without repeating earlier work.
type known struct {
	Steps map[string][]byte
	Units units
}

// units are values by key.
type units map[cache.Key][]byte

func (s *submission) name() string { return filepath.Base(s.dir) }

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

// placeInputs puts files, or the earlier copies of them, where edits cannot reach jobs that are still waiting.
// Their whole paths stay, since those tell the format, a sample's id, and which files share a folder.
func placeInputs(files []string, earlier map[string]string, dir string, place func(from, to string) error) (map[string]string, error) {
	copies := map[string]string{}
	placed := map[string]bool{}
	for _, file := range files {
		target, err := mirror(dir, file)
		if err != nil {
			return nil, err
		}
		copies[file] = target
		if placed[target] {
			continue
		}
		placed[target] = true
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return nil, err
		}
		if err := place(cmp.Or(earlier[file], file), target); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

// mirror is the place of a path's copy in dir.
func mirror(dir, path string) (string, error) {
	whole, err := filepath.Abs(path)
	return filepath.Join(dir, whole[len(filepath.VolumeName(whole)):]), err
}

// orCopy copies a file that cannot be linked. BeeGFS and AFS link only within a folder.
func orCopy(link func(from, to string) error) func(from, to string) error {
	return func(from, to string) error {
		if link(from, to) == nil {
			return nil
		}
		return copyFile(from, to)
	}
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
