package starter

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
)

// survey works out how each file lies, and gives it its role.
func survey(ctx context.Context, paths []string, samples string, hasOutcome bool) (*study, error) {
	s := &study{}
	for i, path := range paths {
		if sameFile(path, samples) {
			continue // A shell's *.csv names it too.
		}
		if slices.ContainsFunc(paths[:i], func(other string) bool { return sameFile(path, other) }) {
			return nil, fmt.Errorf("%s is given twice; each view needs a file of its own", path)
		}
		in, err := sniff.Propose(ctx, path)
		if err != nil {
			return nil, err
		}
		s.views = append(s.views, &input{Proposal: in})
	}
	if samples != "" {
		in, err := sniff.Propose(ctx, samples)
		if err != nil {
			return nil, err
		}
		s.samples = &input{Proposal: in}
	}
	if err := sniff.Orient(lists.Map(s.inputs(), func(in *input) *sniff.Proposal { return in.Proposal })); err != nil {
		return nil, err
	}
	for _, in := range s.views {
		if err := in.FindLabels(); err != nil {
			return nil, err
		}
	}
	fewest := 2
	if hasOutcome {
		fewest = 1
	}
	if s.samples == nil && len(s.views) > fewest {
		if err := s.chooseSamples(); err != nil {
			return nil, err
		}
	}
	if len(s.views) < fewest {
		return nil, fmt.Errorf("a study needs two or more files besides %s, or one and --outcome", samples)
	}
	taken := map[string]bool{}
	for _, view := range s.views {
		view.name = viewName(view.Path, taken)
	}
	return s, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (s *study) chooseSamples() error {
	for _, sure := range []bool{true, false} {
		found := slices.DeleteFunc(slices.Clone(s.views), func(in *input) bool { return in.Labels == "" || in.Sure != sure })
		if len(found) > 1 {
			return fmt.Errorf("both %s and %s seem to describe the samples; name one with --samples", found[0].Path, found[1].Path)
		}
		if len(found) == 1 {
			s.samples = found[0]
			s.samples.Exclude = nil
			delete(s.samples.Why, "exclude")
			s.views = slices.DeleteFunc(s.views, func(in *input) bool { return in == s.samples })
			break
		}
	}
	return nil
}
