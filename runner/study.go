// Package runner loads a study, runs the steps that are out of date, and
// writes the results folder.
package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Study is a workflow bound to its data, and checked as far as it can be
// without fitting.
type Study struct {
	Flow  *workflow.Workflow
	Data  map[string]*step.Data
	Nodes []*step.Node
	Build step.Build
}

// Identity is a hash of the running program. SHA-256 would take a third of a
// cached run, and builds are not chosen to collide.
var Identity = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
})

// Load reads the workflow's data and checks the steps against it. memory is as for [MemoryLimit].
func Load(ctx context.Context, flow *workflow.Workflow, version string, jobs int, memory int64, log zerolog.Logger) (*Study, error) {
	go Identity() //nolint:errcheck // Started early to overlap with reading; checked below.

	// No step runs yet, so the checks may use all cores.
	numeric.Lend(jobs - 1)
	defer numeric.Lend(1 - jobs)

	study := &Study{Flow: flow, Data: map[string]*step.Data{}}
	var problems workflow.Problems
	for _, data := range flow.Data {
		set, err := dataset.Load(ctx, data.Spec, flow.Seed, jobs)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			for _, cause := range causes(err) {
				problems = append(problems, data.Problem("", cause))
			}
			continue
		}
		logReading(log.With().Str("step", data.Name).Logger(), set)
		study.Data[data.Name] = step.NewData(set, jobs)
		study.Data[data.Name].MemoryLimit = MemoryLimit(memory)
	}
	if problems != nil {
		return nil, problems
	}
	identity, err := Identity()
	if err != nil {
		return nil, fmt.Errorf("reading ccaflow's own program file: %w", err)
	}
	study.Build = step.Build{Version: version, Identity: identity}
	study.Nodes, err = step.Graph(flow, study.Data, study.Build)
	return study, err
}

// Inputs lists the files that the study reads: the workflow, its data and its plugins' code.
func (s *Study) Inputs() []string {
	files := s.Flow.Files()
	for _, plugin := range s.Flow.Plugins {
		for _, name := range slices.Concat(plugin.Command, plugin.Sources) {
			if !filepath.IsAbs(name) {
				name = filepath.Join(plugin.Dir, name)
			}
			matches, _ := filepath.Glob(name) // An argument need not be a pattern, nor a file.
			files = append(files, matches...)
		}
	}
	return files
}

// causes takes a joined error apart.
func causes(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, cause := range joined.Unwrap() {
		all = append(all, causes(cause)...)
	}
	return all
}

func logReading(log zerolog.Logger, set *dataset.Dataset) {
	for _, note := range set.Notes {
		log.Info().Msg(note)
	}
	for _, warning := range set.Warnings {
		log.Warn().Msg(warning)
	}
}
