// Package starter writes a first workflow that suits the user's files.
package starter

import (
	"context"
	"errors"
	"slices"

	"github.com/ccaflow/ccaflow/runner/dataset"
)

// study is the user's files, and what it takes to read them as one data set.
type study struct {
	views   []*input
	samples *input
	inner   bool
	data    *dataset.Dataset
}

// Workflow reads the files, up to jobs at a time, and returns a commented
// workflow for them. Without a samples path, one of the files may take that role.
func Workflow(ctx context.Context, paths []string, samples string, jobs int) (string, error) {
	s, err := survey(ctx, paths, samples)
	if err != nil {
		return "", err
	}
	if err := s.join(ctx, jobs); err != nil {
		return "", err
	}
	p := planFor(s.data.Train.Len(), s.widths())
	if p.holdout > 0 {
		// The folds are cut from the rows that the holdout leaves.
		spec := s.spec()
		spec.Holdout, s.data = &dataset.Holdout{Fraction: p.holdout}, nil
		if s.data, err = dataset.Load(ctx, spec, 0, jobs); err != nil {
			return "", err
		}
	}
	if err := p.fitRanks(s.data); err != nil {
		return "", err
	}
	return render(s, p), nil
}

func (s *study) spec() dataset.Spec {
	var spec dataset.Spec
	for _, view := range s.views {
		spec.Views = append(spec.Views, dataset.ViewSpec{Name: view.name, Source: view.Source})
	}
	if s.samples != nil {
		spec.Samples = &s.samples.Source
	}
	if s.inner {
		spec.Join = "inner"
	}
	return spec
}

func (s *study) widths() (widths []int) {
	for _, view := range s.data.Views {
		widths = append(widths, len(view.Features))
	}
	return widths
}

// join loads the data set, following the reader's advice where it is clear.
func (s *study) join(ctx context.Context, jobs int) (err error) {
	for {
		if s.data, err = dataset.Load(ctx, s.spec(), 0, jobs); err == nil || !s.follow(adviceIn(err)) {
			return err
		}
	}
}

// follow takes one step of advice, never twice, and reports whether it did.
func (s *study) follow(advice []dataset.Advice) bool {
	for _, in := range slices.Concat(s.views, []*input{s.samples}) {
		if in != nil && !in.Transpose && len(in.Exclude) == 0 &&
			slices.ContainsFunc(advice, func(a dataset.Advice) bool { return a.Transpose == in.Path }) {
			in.Transpose = true
			return true
		}
	}
	if s.inner || slices.ContainsFunc(advice, func(a dataset.Advice) bool { return !a.Inner }) {
		return false
	}
	s.inner = true
	return true
}

// adviceIn returns the advice of each joined error, which is zero if it has none.
func adviceIn(err error) (all []dataset.Advice) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			all = append(all, adviceIn(part)...)
		}
		return all
	}
	advice, _ := errors.AsType[dataset.Advice](err)
	return []dataset.Advice{advice}
}
