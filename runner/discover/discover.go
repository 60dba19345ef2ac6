// Package discover finds third-party plugins, and works out the identity of their code.
package discover

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/host"
)

const (
	// PathVariable lists the folders that are searched for plugins.
	PathVariable = "CCAFLOW_PLUGIN_PATH"
	prefix       = "ccaflow-plugin-"
	describeTime = 90 * time.Second
)

// OnPath lists the programs in the folders of [PathVariable]. Of two with one name, the first counts.
func OnPath() (found []catalog.Plugin) {
	for _, folder := range filepath.SplitList(os.Getenv(PathVariable)) {
		entries, _ := os.ReadDir(folder) // As with PATH, a folder need not exist.
		for _, entry := range entries {
			name, ours := strings.CutPrefix(strings.TrimSuffix(entry.Name(), ".exe"), prefix)
			path, _ := filepath.Abs(filepath.Join(folder, entry.Name()))
			if _, err := exec.LookPath(path); ours && err == nil && !slices.ContainsFunc(found, func(p catalog.Plugin) bool { return p.Name == name }) {
				found = append(found, catalog.Plugin{Name: name, Command: []string{path}})
			}
		}
	}
	return found
}

// Open checks a plugin's pin, and then starts it to learn its estimators.
func Open(ctx context.Context, plugin catalog.Plugin, log zerolog.Logger) (family *catalog.Family, err error) {
	if plugin.Dir, err = filepath.Abs(plugin.Dir); err != nil {
		return nil, err
	}
	program := plugin.Command[0]
	if filepath.Base(program) != program {
		program = resolve(plugin.Dir, program)
	}
	if program, err = exec.LookPath(program); err != nil {
		return nil, fmt.Errorf("cannot start plugin %q: %w; build it, or write ./NAME for a program beside the workflow", plugin.Name, err)
	}
	plugin.Command = append([]string{program}, plugin.Command[1:]...)
	facts, err := describeCode(plugin)
	if err != nil {
		return nil, fmt.Errorf("plugin %q: %w", plugin.Name, err)
	}

	ctx, cancel := context.WithTimeout(ctx, describeTime)
	defer cancel()
	plugins := host.New(host.Options{Log: log})
	family = &catalog.Family{Plugin: plugin}
	own, err := plugins.Describe(ctx, family)
	if err = errors.Join(err, plugins.Close()); err != nil {
		return nil, err
	}
	if len(own.Specs)+len(own.Operations) == 0 {
		return nil, fmt.Errorf("plugin %q declares no estimators or operations", plugin.Name)
	}
	identity := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", facts, own.Identity)))
	family.Specs, family.Serial, family.Identity = own.Specs, own.Serial, func() (string, error) { return identity, nil }
	family.Operations = own.Operations
	family.Reported, family.CheckFiles = own.Identity, func() error {
		now, err := describeCode(plugin)
		if err == nil && !slices.Equal(now, facts) {
			err = catalog.ErrChanged
		}
		return err
	}
	return family, nil
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// describeCode lists what the results depend on. Files count by content, never by path.
func describeCode(plugin catalog.Plugin) (facts []string, err error) {
	// The pin is of the script, if the command names one, and otherwise of the program.
	var pinned, sum string
	for i, word := range plugin.Command {
		if info, err := os.Stat(resolve(plugin.Dir, word)); err == nil && info.Mode().IsRegular() {
			file := word
			if word, err = hashFile(resolve(plugin.Dir, file)); err != nil {
				return nil, err
			}
			if i == 0 || pinned == plugin.Command[0] {
				pinned, sum = file, word
			}
		}
		facts = append(facts, word)
	}
	if plugin.SHA256 != "" && !strings.EqualFold(plugin.SHA256, sum) {
		return nil, fmt.Errorf("%s has the sha256 %s, not the pinned one, so it was not started; if the change is meant, update the pin", pinned, sum)
	}
	for _, name := range slices.Sorted(slices.Values(plugin.Env)) {
		facts = append(facts, name+"="+os.Getenv(name))
	}
	for _, pattern := range plugin.Sources {
		sums, err := hashSources(plugin.Dir, pattern)
		if err != nil {
			return nil, fmt.Errorf("sources: %w", err)
		}
		facts = append(facts, sums...)
	}
	return facts, nil
}

// hashSources takes a file, a glob or a folder, in which it skips hidden files and Python's compiled ones.
func hashSources(dir, pattern string) (facts []string, err error) {
	// Characters of the folder's own name must not act as a pattern.
	matches, err := filepath.Glob(resolve(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(dir), pattern))
	if err == nil && matches == nil {
		err = fmt.Errorf("%q matches no file", pattern)
	}
	for _, match := range matches {
		err = errors.Join(err, filepath.WalkDir(match, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			skipped := path != match && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__" || entry.Name() == "results")
			if entry.IsDir() && skipped {
				return fs.SkipDir
			}
			if entry.IsDir() || skipped {
				return nil
			}
			sum, err := hashFile(path)
			facts = append(facts, strings.TrimPrefix(path, match), sum)
			return err
		}))
	}
	return facts, err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
