package output

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/results"
)

// ledgerFile maps the names that [Save] wrote to the hashes that they may have.
const ledgerFile = ".ccaflow-files.json"

// Save writes files into a folder, or none if one is refused, and returns their paths. It replaces
// what an earlier Save wrote and nobody has changed, and what has the very bytes that it would write.
// Outdated names files that must not stand beside the new ones, unless they are among them.
func Save(ctx context.Context, dir string, guard Guard, log zerolog.Logger, files []results.File, outdated ...string) (written []string, err error) {
	f, err := Open(ctx, dir, guard, log)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if _, err := f.root.Stat("result.json"); err == nil && !guard.Overwrite {
		return nil, fmt.Errorf("%s holds a step's results, which these would be mixed with; choose another --out", dir)
	}
	ledger, err := f.claim(files, outdated)
	if err != nil {
		return nil, err
	}
	if err := f.Check(Names(files)...); err != nil {
		return nil, err
	}
	// The ledger goes first and has both old and new hashes, so a kill leaves no file that it lacks.
	if err := f.Write(results.File{Name: ledgerFile, Write: func(w io.Writer) error { return results.WriteJSON(w, ledger) }}); err != nil {
		return nil, err
	}
	for _, name := range outdated {
		if slices.Contains(Names(files), name) {
			continue
		}
		f.Remove(name)
		if _, err := f.root.Stat(name); err == nil {
			log.Warn().Msgf("%s is left as it was, and does not belong to these results", f.Path(name))
		}
	}
	for _, file := range files {
		if err := f.Write(file); err != nil {
			return nil, err
		}
		written = append(written, f.Path(file.Name))
	}
	return written, nil
}

// claim owns those of the files that are ccaflow's, and returns the ledger with the new hashes.
func (f *Folder) claim(files []results.File, outdated []string) (map[string][]string, error) {
	f.Own(ledgerFile)
	var ledger map[string][]string
	content, _ := f.root.ReadFile(ledgerFile) // A missing or damaged ledger shows nothing.
	if json.Unmarshal(content, &ledger) != nil || ledger == nil {
		ledger = f.unlisted()
	}
	for _, name := range slices.Concat(Names(files), outdated) {
		// A hash that is not the file's is of no more use.
		present := f.hash(name)
		if slices.Contains(ledger[name], present) {
			ledger[name] = []string{present}
			f.Own(name)
		} else {
			delete(ledger, name)
		}
	}
	for _, file := range files {
		sum, err := hash(file.Write)
		if err != nil {
			return nil, err
		}
		ledger[file.Name] = slices.Compact(append(ledger[file.Name], sum))
		if !f.own[file.Name] && f.hash(file.Name) == sum {
			f.Own(file.Name)
		}
	}
	return ledger, nil
}

// hash is "" for a file that cannot be read.
func (f *Folder) hash(name string) string {
	// Opening a pipe would block.
	if info, err := fs.Stat(f.FS(), name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := f.root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum, _ := hash(func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
	return sum
}

func hash(fill func(io.Writer) error) (string, error) {
	sum := sha256.New()
	if err := fill(sum); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
