package starter

import (
	"context"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Each table of a list has its own keys, so it is settled like a view of its own before the list is gathered.

func (in *input) startsView() bool { return in.place <= 1 }

func (in *input) tables() []*input { return append([]*input{in}, in.beside...) }

// gather makes one view of the tables of each list.
func (s *study) gather(ctx context.Context, jobs int) (err error) {
	if lists.Count(s.views, (*input).startsView) == len(s.views) {
		return nil
	}
	var views []*input
	for _, in := range s.views {
		if in.startsView() {
			views = append(views, in)
			continue
		}
		first := views[len(views)-1]
		first.beside = append(first.beside, in)
	}
	s.views, s.data = views, nil
	s.data, err = s.load(ctx, jobs)
	return err
}

// gapsAreSmall reports whether every table of the view that has words for gaps has only those for small amounts.
func (in *input) gapsAreSmall() bool {
	worded := slices.DeleteFunc(in.tables(), func(part *input) bool { return len(part.Missing) == 0 })
	return len(worded) > 0 && lists.Count(worded, func(part *input) bool { return part.GapsAreSmall() }) == len(worded)
}
