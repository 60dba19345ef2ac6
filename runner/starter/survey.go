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
func survey(ctx context.Context, request Request) (*study, error) {
	s := &study{wanted: request.Outcome}
	for _, c := range request.Where {
		s.require(c, "as you asked")
	}
	if err := s.open(ctx, request); err != nil {
		return nil, err
	}
	all := proposalsOf(s.inputs())
	if err := sniff.Orient(ctx, all); err != nil {
		return nil, err
	}
	for _, in := range s.views {
		in.LeaveOutStrayRows(all)
		if err := in.MarkGapWords(ctx); err != nil {
			return nil, err
		}
		if err := in.FindLabels(); err != nil {
			return nil, err
		}
	}
	fewest := 2
	if request.Outcome != nil {
		fewest = 1
	}
	if s.samples == nil && lists.Count(s.views, (*input).startsView) > fewest {
		if err := s.chooseSamples(); err != nil {
			return nil, err
		}
	}
	if lists.Count(s.views, (*input).startsView) < fewest && s.samples != nil {
		return nil, fmt.Errorf("a study needs two or more files besides %s, or one and --outcome", s.samples.Path)
	}
	return s, nameViews(s.views)
}

// open takes a first look at each file.
func (s *study) open(ctx context.Context, request Request) error {
	aside := lists.Map(s.where, func(c condition) string { return c.Column })
	look := func(file File) (*input, error) {
		in, err := sniff.Propose(ctx, file.Source, file.Upright, aside...)
		return &input{Proposal: in, name: file.Name, stated: file.Source, place: file.Place}, err
	}
	for i, file := range request.Files {
		if request.Samples != nil && file.Place == 0 && file.isSame(*request.Samples) {
			continue // A shell's *.csv names it too.
		}
		if slices.ContainsFunc(request.Files[:i], file.isSame) {
			return fmt.Errorf("%s is given twice; each view needs a file of its own, or its own `sheet` or `columns`", file.Path)
		}
		in, err := look(file)
		if err != nil {
			return err
		}
		s.views = append(s.views, in)
	}
	if request.Samples == nil {
		return sniff.ChooseSheets(proposalsOf(s.views), nil)
	}
	var err error
	if s.samples, err = look(*request.Samples); err != nil {
		return err
	}
	return sniff.ChooseSheets(proposalsOf(s.views), s.samples.Proposal)
}

func proposalsOf(inputs []*input) []*sniff.Proposal {
	return lists.Map(inputs, func(in *input) *sniff.Proposal { return in.Proposal })
}

// isSame reports whether both are one part of one file.
func (f File) isSame(other File) bool {
	first, errFirst := os.Stat(f.Path)
	second, errSecond := os.Stat(other.Path)
	samePart := f.Sheet == other.Sheet && f.Variable == other.Variable && f.SamplePattern == other.SamplePattern && slices.Equal(f.Columns, other.Columns)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second) && samePart
}

func (s *study) chooseSamples() error {
	for _, sure := range []bool{true, false} {
		found := slices.DeleteFunc(slices.Clone(s.views), func(in *input) bool { return in.Labels == "" || in.name != "" || in.place > 0 || in.Sure != sure })
		if len(found) > 1 {
			return fmt.Errorf("both %s and %s seem to describe the samples; name one with --samples", found[0].Path, found[1].Path)
		}
		if len(found) == 1 {
			s.samples = found[0]
			// Words are in their place in a table of labels.
			s.samples.Exclude, s.samples.Missing = s.samples.stated.Exclude, s.samples.stated.Missing
			delete(s.samples.Why, "exclude")
			delete(s.samples.Why, "missing")
			s.views = slices.DeleteFunc(s.views, func(in *input) bool { return in == s.samples })
			break
		}
	}
	return nil
}
