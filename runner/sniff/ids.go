package sniff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// numbered reports ids that only count the rows, as R and pandas write by default.
func (t *Table) numbered() bool {
	if t.IDs == nil || t.IDName != "" || t.shifted {
		return false
	}
	start, _ := strconv.Atoi(t.IDs[0])
	for i, id := range t.IDs {
		if id != strconv.Itoa(start+i) {
			return false
		}
	}
	return start == 0 || start == 1
}

// HasIDs is false of a file without ids, and of ids that only count the rows.
func (t *Table) HasIDs() bool { return t.IDs != nil && !t.numbered() }

// possibleIDs returns the ids or else the values of a column that may hold them.
func (t *Table) possibleIDs() []string {
	if !t.HasIDs() && t.Candidate != nil {
		return t.Candidate.Values
	}
	return t.IDs
}

// nearlyAll allows for a few faulty ids, which must be reported as such and
// must not turn their column into a feature.
func nearlyAll(part, whole int) bool { return 10*part >= 9*whole }

// SettleIDs decides, by comparing the files, which first columns hold ids. It returns the files' problems, some of which may be nil.
func SettleIDs(files []*Table) []error {
	for again := true; again; {
		var adopting []*Table
		for _, f := range files {
			if f.Candidate != nil && candidateHoldsIDs(f, files) {
				adopting = append(adopting, f)
			}
		}
		for _, f := range adopting {
			f.adoptCandidate()
		}
		again = len(adopting) > 0
	}
	markShifted(files)
	var problems []error
	for i, f := range files {
		problems = append(problems, checkCandidate(f, files[i+1:]))
		if f.Frame == nil && len(f.Names) == 0 {
			problems = append(problems, fmt.Errorf("%s has no columns besides its ids, %q; if that is a feature, set `id: none`", f.File, f.IDName))
		}
	}
	return problems
}

// markShifted keeps frames that count their rows from 0 and from 1 from being paired by position.
// Files may differ so because R wrote one and pandas the other. Frames of one session do because one has lost its first row.
func markShifted(files []*Table) {
	countsFrom := func(start string) func(*Table) bool {
		return func(f *Table) bool { return table.IsHanded(f.Source.Path) && f.numbered() && f.IDs[0] == start }
	}
	if slices.ContainsFunc(files, countsFrom("0")) {
		for _, f := range files {
			f.shifted = f.shifted || countsFrom("1")(f)
		}
	}
}

// candidateHoldsIDs reports whether the name or the values of a file's candidate, beside those of the other files, show it to hold ids.
func candidateHoldsIDs(f *Table, files []*Table) bool {
	c := f.Candidate
	distinct := nearlyAll(c.Distinct, f.Len())
	if c.Text && f.Frame == nil {
		return 2*c.Distinct > f.Len() // Else a column of groups that the view leaves out.
	}
	for _, other := range files {
		if other.Source.Path == f.Source.Path {
			continue
		}
		if o := other.Candidate; o != nil && !c.Text && c.Named && table.Fold(o.Name) == table.Fold(c.Name) &&
			(c.Distinct == f.Len() || o.Distinct == other.Len() || distinct && nearlyAll(o.Distinct, other.Len())) {
			return true
		}
		// A transposed file's corner names its features, so only the values can agree.
		if o := other.Candidate; o != nil && f.Source.Transpose && distinct && nearlyAll(lists.Shared(c.Values, o.Values), min(f.Len(), other.Len())) {
			return true
		}
		if other.HasIDs() && (c.Named && table.Fold(other.IDName) == table.Fold(c.Name) ||
			(c.Text || distinct) && 2*sharedLoosely(c.Values, other.IDs) > min(f.Len(), other.Len())) {
			return true
		}
	}
	return false
}

// checkCandidate refuses first columns that have the same distinct numbers
// under different names: ids, or perhaps ranks.
func checkCandidate(f *Table, others []*Table) error {
	c := f.Candidate
	if c == nil || c.Text || !nearlyAll(c.Distinct, f.Len()) {
		return nil
	}
	for _, other := range others {
		if o := other.Candidate; o != nil && other.Source.Path != f.Source.Path && nearlyAll(lists.Shared(c.Values, o.Values), min(f.Len(), other.Len())) {
			return doubtf(f.Source, "id", "column %q of %s and column %q of %s hold the same whole numbers, which may be ids; set `id` on each file to that column, or to none",
				c.Name, f.File, o.Name, other.File)
		}
	}
	return nil
}

// summaryLine is the reason for leaving out a closing line of totals.
const summaryLine = "a summary of the other lines"

// CheckSummary doubts a view's last row if it is named like a row of totals. The view must have ids.
func (t *Table) CheckSummary() error {
	last := t.Len() - 1
	if t.Frame != nil || !isSummary(t.IDs[last]) {
		return nil
	}
	return doubtf(t.Source, "exclude_samples", "%s: %s, %q, looks like a summary; leave it out with `exclude_samples` or, if it is a sample, rename it", t.File, t.Place(last), t.IDs[last]).propose(t.IDs[last:], summaryLine)
}

// IsHeadedBy reports whether the columns are named like most of another file's samples, as if this file lay sideways.
func (t *Table) IsHeadedBy(upright *Table) bool {
	ids, count := upright.possibleIDs(), sharedLoosely
	if slices.Contains(ids, "1") {
		count = lists.Shared // X1, X2, ... are more often features than the samples 1, 2, ...
	}
	return 2*count(t.Names, ids) > upright.Len()
}

// LooseID is the same for an id and for what R's make.names turns it into, in any letter case.
func LooseID(id string) string {
	id = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) {
			return r
		}
		return '.'
	}, table.Fold(id))
	// R adds an X only where a name does not start with a letter.
	if len(id) > 1 && id[0] == 'x' && strings.IndexByte(".0123456789", id[1]) >= 0 {
		return id[1:]
	}
	return id
}

// sharedLoosely is [lists.Shared] for ids that may have been respelt.
func sharedLoosely(a, b []string) int {
	return lists.Shared(lists.Map(a, LooseID), lists.Map(b, LooseID))
}
