package starter

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/related"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
)

// relations is what a draft says of related samples.
type relations struct {
	// blocks is a column of samples, or "". why is the reason for it or, without it, a doubt that only the user can settle.
	blocks, why string
}

// findRelations makes the check that a run will. Failing that, it takes a repeating column that is named like a subject.
func (s *study) findRelations(p *plan) relations {
	ops := lists.Map(s.operations(p), func(op draftedOp) prep.Op { return op.Op })
	recipes := lists.Map(s.views, func(view *input) prep.Recipe { return prep.RecipeFor(view.name, ops) })
	evidence := related.Find(s.data, recipes, s.outcomeColumns()...)
	var found relations
	if evidence != nil {
		found = relations{evidence.Column, evidence.String()}
	}
	if samples := s.data.Train.Samples; found.blocks == "" && samples != nil {
		at := slices.IndexFunc(samples.Columns, func(c *table.Column) bool {
			return !s.isOutcome(c) && sniff.RepeatsSubjects(c)
		})
		if at >= 0 {
			found = relations{samples.Columns[at].Name, "its name suggests subjects, and some have several samples"}
		}
	}
	if found.blocks == "" {
		return found
	}
	if _, err := s.data.Train.Codes(found.blocks); err != nil {
		return relations{why: fmt.Sprintf("%q seems to group them, but %v", found.blocks, err)}
	}
	return found
}

// relations never writes blocks: none, which only the user can vouch for.
func (w *page) relations(s *study) {
	switch {
	case s.blocks != "":
		w.line("    blocks: %s  # keeps related samples together, as %s", quote(s.blocks), printable(s.why))
	case s.why != "":
		w.line("    # The samples look related: %s. A test needs you to say how:", printable(s.why))
		w.line("    # name their column of subjects or families as blocks, or that of time as time (rows is the order of the file).")
	case s.samples != nil:
		w.line("    # blocks: COLUMN  # if samples are related, name their column of families or subjects")
	case slices.ContainsFunc(s.views, func(in *input) bool { return in.MoreID != nil }):
		w.line("    # Ids of several columns often mean visits, which are related. If so, add samples, and name their column of subjects as blocks.")
	}
}

// blocksOf has a code for each training row, or is nil.
func (s *study) blocksOf() []int {
	if s.blocks == "" {
		return nil
	}
	codes, _ := s.data.Train.Codes(s.blocks) // Finding them checked it.
	return codes
}

// planForBlocks does without a holdout that would have too few of them for a test, and without more folds than they can fill.
func (s *study) planForBlocks(p *plan) {
	const fewestHeldOut = 20
	if s.blocks == "" {
		return
	}
	if p.holdout > 0 && p.holdout*float64(slices.Max(s.blocksOf())+1) < fewestHeldOut {
		p.holdout = 0
		p.permutations = slices.Min(permutationCounts)
	}
	for p.folds > 0 && !s.canSplit(p.folds, nil) {
		p.folds--
	}
}

// canSplit reports whether any blocks can fill so many folds as a run will draw. With an outcome, they must do so again inside each, and leave something to learn.
func (s *study) canSplit(folds int, outcome *readout.Target) bool {
	if s.blocks == "" || folds < 2 {
		return folds >= 2
	}
	splitter := resample.Splitter{Folds: folds, Shuffle: true, Groups: s.blocksOf()}
	_, splitter.Labels = outcome.Strata()
	outer, err := splitter.Split(s.data.Train.Len())
	if err != nil || outcome == nil {
		return err == nil
	}
	for _, fold := range outer {
		inner, err := splitter.SplitRows(fold.Train)
		if err != nil || slices.ContainsFunc(inner, func(f resample.Fold) bool { return !outcome.Take(f.Train).Informative() }) {
			return false
		}
	}
	return true
}
