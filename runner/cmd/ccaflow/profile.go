package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/output"
)

// cpuProfile stays in memory until the run ends: it starts before the inputs, which it must not replace, are known.
type cpuProfile struct {
	// path is absolute, for the plugins, or "" if no profile is wanted.
	path    string
	samples bytes.Buffer
	// file is nil until check has passed.
	file *output.Single
}

func startProfile(path string) (p *cpuProfile, err error) {
	p = &cpuProfile{}
	if path == "" {
		return p, nil
	}
	if p.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if _, err = os.Stat(filepath.Dir(p.path)); err != nil {
		return nil, fmt.Errorf("--cpuprofile: %w", err)
	}
	return p, pprof.StartCPUProfile(&p.samples)
}

// check covers the files that the study's plugins will write too.
func (p *cpuProfile) check(study *runner.Study, guard output.Guard) error {
	if p.path == "" {
		return nil
	}
	paths := []string{p.path}
	for _, node := range study.Nodes {
		if node.Model == nil {
			continue
		}
		for _, estimator := range node.Model.Estimators() {
			paths = append(paths, p.path+"."+estimator.Family.Name)
		}
	}
	for _, path := range paths {
		if err := (output.Single{Guard: guard, Path: path, Recognise: isProfile}).Check(); err != nil {
			return fmt.Errorf("%w; give --cpuprofile another name", err)
		}
	}
	p.file = &output.Single{Guard: guard, Path: p.path, Recognise: isProfile}
	return nil
}

func (p *cpuProfile) stop() error {
	pprof.StopCPUProfile()
	if p.file == nil {
		return nil
	}
	return p.file.Write(func(w io.Writer) error {
		_, err := p.samples.WriteTo(w)
		return err
	})
}

// isProfile looks inside, since tables are gzipped too.
func isProfile(file io.Reader) bool {
	const (
		largest = 64 << 20
		// unit is an entry of every CPU profile's string table, with its protobuf tag and length.
		unit = "\x32\x0bnanoseconds"
	)
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return false
	}
	content, err := io.ReadAll(io.LimitReader(unzipped, largest))
	return errors.Join(err, unzipped.Close()) == nil && bytes.Contains(content, []byte(unit))
}
