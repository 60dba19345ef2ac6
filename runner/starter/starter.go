// Package starter writes a first workflow that suits the user's files.
package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// input is one of the user's files, and its name as a view.
type input struct {
	*sniff.Proposal
	name string
	// stated has the keys that the user gave.
	stated table.Source
	// place is that of [File]. Once the tables are gathered, the first of a list has the others beside it.
	place  int
	beside []*input
}

// study is the user's files, and what it takes to read them as one data set.
type study struct {
	views   []*input
	samples *input
	// joining and loose are the data set's join and match_ids.
	joining string
	loose   bool
	data    *dataset.Dataset
	relations
	where []condition
	// wanted is the outcome as the user gave it. It is nil without one, as is outcome.
	wanted  *workflow.Outcome
	outcome *supervision
}

// Workflow reads the files, up to jobs at a time, and returns a commented workflow for them.
func Workflow(ctx context.Context, request Request, jobs int) (string, error) {
	flow, err := draft(ctx, request, jobs)
	if err != nil {
		return "", request.advise(err)
	}
	return flow, nil
}

func draft(ctx context.Context, request Request, jobs int) (string, error) {
	s, err := survey(ctx, request)
	if err != nil {
		return "", err
	}
	if err := s.join(ctx, jobs); err != nil {
		return "", err
	}
	if err := s.gather(ctx, jobs); err != nil {
		return "", err
	}
	p := planFor(s.data.Train.Len(), denseWidths(s.data.Train.X))
	p.planForDepth(s.data)
	if err := s.checkUnread(p); err != nil {
		return "", err
	}
	s.relations = s.findRelations(p)
	s.planForBlocks(p)
	if p.holdout > 0 {
		// The folds are cut from the rows that the holdout leaves.
		spec := s.spec()
		spec.Holdout = &dataset.Holdout{Fraction: p.holdout}
		if s.wanted != nil {
			whole, err := s.supervise(p)
			if err != nil {
				return "", err
			}
			if column, _ := whole.target.Strata(); column != "" {
				spec.Outcomes = []dataset.Outcome{{Column: column, Categorical: true}}
			}
		}
		s.data = nil
		if s.data, err = dataset.Load(ctx, spec, 0, jobs); err != nil {
			return "", err
		}
	}
	if err := p.fitRanks(s.data); err != nil {
		return "", err
	}
	if s.wanted != nil {
		if s.outcome, err = s.supervise(p); err != nil {
			return "", err
		}
		p.permutations = min(p.permutations, supervisedPermutations)
	}
	return render(s, p), nil
}

func (s *study) inputs() []*input {
	inputs := slices.Concat(lists.Map(s.views, (*input).tables)...)
	if s.samples == nil {
		return inputs
	}
	return append(inputs, s.samples)
}

func (s *study) spec() dataset.Spec {
	spec := dataset.Spec{Blocks: s.blocks, Join: s.joining}
	for _, view := range s.views {
		own := dataset.ViewSpec{Name: view.name, Source: view.Source}
		for _, further := range view.beside {
			own.Beside = append(own.Beside, further.Source)
		}
		spec.Views = append(spec.Views, own)
	}
	if s.samples != nil {
		spec.Samples = &s.samples.Source
	}
	for _, c := range s.where {
		spec.Where = append(spec.Where, c.Condition)
	}
	if s.loose {
		spec.MatchIDs = "loose"
	}
	return spec
}

func (s *study) widths() (widths []int) {
	for _, view := range s.data.Views {
		widths = append(widths, len(view.Features))
	}
	return widths
}

// load reads the data set. It keeps the incomplete samples if an inner join would lose over a tenth of all, and the views share enough for folds.
func (s *study) load(ctx context.Context, jobs int) (*dataset.Dataset, error) {
	const fewestShared = 15
	if s.joining == "" {
		return dataset.Load(ctx, s.spec(), 0, jobs)
	}
	s.joining = dataset.Outer
	if data, err := dataset.Load(ctx, s.spec(), 0, jobs); err == nil {
		all := data.Train.Present()
		isolated := func(view int) bool {
			return !slices.ContainsFunc(all, func(other int) bool { return other != view && data.Train.Count(nil, view, other) >= fewestShared })
		}
		if 10*data.Train.Count(nil, all...) < 9*data.Train.Len() && !slices.ContainsFunc(all, isolated) {
			return data, nil
		}
	}
	s.joining = dataset.Inner
	return dataset.Load(ctx, s.spec(), 0, jobs)
}

// ownRows has, for each view, the training rows that have it.
func ownRows(data *dataset.Dataset) []matrix.Matrix {
	return lists.Map(data.Train.Present(), func(view int) matrix.Matrix { return data.Train.Own(view).X[view] })
}

// join loads the data set, settling the doubts that have a likely answer, until it holds only real features.
func (s *study) join(ctx context.Context, jobs int) (err error) {
	for {
		s.data, err = s.load(ctx, jobs)
		if err == nil && !s.excludeNonFeatures() && !s.markSampleCodes() && !s.excludeUnread() && !s.excludeOutcome() && !s.keepLearnable() {
			return nil
		}
		if err != nil && !slices.ContainsFunc(causes(err), s.follow) {
			return err
		}
	}
}

// follow settles a doubt about a file, or takes the advice on files that do not join, never twice, and reports whether it did.
func (s *study) follow(err error) (changed bool) {
	doubt, isDoubt := errors.AsType[*sniff.Doubt](err)
	advice, _ := errors.AsType[dataset.Advice](err)
	for _, in := range s.inputs() {
		switch {
		case isDoubt:
			changed = in.Settle(doubt) || changed
		case advice.Transpose == in.Path && !in.Transpose && in.Exclude == nil:
			in.Turn("its columns are named like another file's samples")
			changed = changed || in.Transpose
		case advice.Shared != nil && in != s.samples:
			own := slices.DeleteFunc(slices.Clone(advice.Shared), func(name string) bool { return !slices.Contains(in.Features(), name) })
			changed = in.LeaveOut(own, "the same in another view") || changed
		}
	}
	switch {
	case advice.Loose && !s.loose:
		s.loose = true
	case advice.Join && s.joining == "":
		s.joining = dataset.Inner
	default:
		return changed
	}
	return true
}

// markSampleCodes finds the codes for gaps in the samples table, which loading lets pass, and reports whether there were any.
func (s *study) markSampleCodes() bool {
	return s.samples != nil && s.samples.SettleColumns(s.data.Train.Samples)
}

// excludeUnread leaves out the samples without a single read, which have no depth to adjust for, and reports whether there were any.
func (s *study) excludeUnread() (changed bool) {
	for v, in := range s.views {
		own := s.data.Train.Own(v)
		x := own.X[v]
		listed := lists.Positions(in.Samples())
		var unread []string
		for i, total := range totals(x) {
			if _, found := listed[own.IDs[i]]; (found || in.SamplePattern != "") && total == 0 {
				unread = append(unread, own.IDs[i])
			}
		}
		if unread != nil && hasDepth(x) {
			changed = in.LeaveOutSamples(unread, "no reads at all") || changed
		}
	}
	return changed
}

// checkUnread refuses a sample without a single read whose total the recipe needs, and that had no id to be left out by.
func (s *study) checkUnread(p *plan) error {
	for v, x := range ownRows(s.data) {
		if row := slices.Index(totals(x), 0); row >= 0 && (p.totals[v] || areSparseCounts(x)) {
			return fmt.Errorf("%s: sample %d has no reads, and no id by which to leave it out; remove it from the files, or add ids (to an array with `row_names`)", s.data.Views[v].File, row+1)
		}
	}
	return nil
}

// mostListed is the number of constant features from which an operation drops them, in place of a list.
const mostListed = 20

// excludeNonFeatures leaves out constant columns and those that describe the samples, and reports whether there were any.
func (s *study) excludeNonFeatures() (changed bool) {
	for v, view := range s.data.Views {
		changed = s.views[v].LeaveOutNonFeatures(view.Features, view.Constant, s.data.Train.Own(v).X[v], mostListed) || changed
	}
	return changed
}

// causes takes a joined error apart.
func causes(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		all = append(all, causes(part)...)
	}
	return all
}
