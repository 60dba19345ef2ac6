package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// joined is a set of files whose rows have been matched, but not yet moved.
type joined struct {
	// files holds the views, then the samples table if there is one.
	files []file
	views int
	// wholeSamples is the samples table before `where`, in which held-out files may be looked up.
	wholeSamples file
	ids          []string
	// rows[f][i] is the row of file f that holds sample i, or noRow.
	rows            [][]int
	byPosition      bool
	dropped         []string
	notes, warnings []string
}

// join takes the tables of the views, and then the samples table. wants has an entry for every view.
func join(files []file, specs []ViewSpec, wants []sniff.Want, spec Spec) (*joined, error) {
	views := lists.Count(files, func(f file) bool { return f.Frame == nil })
	if err := joinDistinct(sniff.SettleIDs(tablesOf(files))); err != nil {
		return nil, err
	}
	j := &joined{files: files, views: views}
	if len(files) > views {
		j.wholeSamples = files[views]
	}
	allHaveIDs := !slices.ContainsFunc(files, func(f file) bool { return !f.HasIDs() })
	if spec.Where != nil {
		if err := j.narrowFiles(spec, allHaveIDs); err != nil {
			return nil, err
		}
	}
	if err := j.assemble(specs, wants); err != nil {
		return nil, err
	}
	views = j.views
	var problems []error
	for _, f := range j.files {
		problems = append(problems, checkIDs(f))
		j.notes = append(j.notes, f.Notes...)
		j.warnings = lists.AppendNew(j.warnings, f.Warnings...)
	}
	if err := joinDistinct(problems); err != nil {
		return nil, err
	}
	if err := j.pair(spec); err != nil {
		return nil, err
	}
	if spec.Where != nil && !allHaveIDs {
		if err := j.narrowPairs(spec); err != nil {
			return nil, err
		}
	}
	if err := j.settleAbsent(spec.Join); err != nil {
		return nil, err
	}
	if err := j.checkValues(); err != nil {
		return nil, err
	}
	if err := j.addSampleViews(specs, wants); err != nil {
		return nil, err
	}
	if j.views > views {
		if err := j.settleAbsent(spec.Join); err != nil {
			return nil, err
		}
	}
	if j.dropped != nil {
		j.warnings = append(j.warnings, j.droppedWarning(spec.Join))
	}
	return j, nil
}

// checkValues refuses the views' numbers that are no measurements: further ids, and codes for gaps.
func (j *joined) checkValues() error {
	problems := make([]error, j.views)
	for v, f := range j.files[:j.views] {
		problems[v] = f.CheckValues(slices.DeleteFunc(slices.Clone(j.rows[v]), func(row int) bool { return row == noRow }))
	}
	return joinDistinct(problems)
}

// pair finds each sample's row in every file.
func (j *joined) pair(spec Spec) error {
	// Row numbers say no more than position does.
	anchor := slices.IndexFunc(j.files, file.HasIDs)
	if err := sniff.CheckHiddenIDs(tablesOf(j.files[:j.views]), anchor >= 0); err != nil {
		return err
	}
	if anchor < 0 {
		return j.pairByPosition()
	}
	if spec.MatchIDs == "loose" {
		if err := j.spellAlike(); err != nil {
			return err
		}
	}
	if err := j.lendIDs(j.files[anchor]); err != nil {
		return err
	}
	return j.pairByID(spec)
}

func (j *joined) pairByPosition() error {
	first := j.files[0]
	var gapped *file
	for _, f := range j.files {
		if f.Len() != first.Len() {
			return fmt.Errorf("%s has %d rows and %s has %d, and there are no ids to match them by; add ids, name their column with `id`, or check `header`%w",
				first.File, first.Len(), f.File, f.Len(), transposeHint(first, f))
		}
		if f.Gaps != nil {
			if gapped != nil && !slices.Equal(gapped.Gaps, f.Gaps) {
				return fmt.Errorf("%s and %s have empty rows in different places and no ids, so their rows may not line up; add ids, or write NA in the rows of samples without values",
					gapped.File, f.File)
			}
			gapped = &f
		}
		if c := f.Candidate; c != nil && c.Used() && f.Frame == nil && c.Distinct == f.Len() {
			j.warnings = append(j.warnings, fmt.Sprintf("%s: column %q has a different whole number in each row, and is used as a feature; set `id` to it if it holds ids, or else to none", f.File, c.Name))
		}
		j.rows = append(j.rows, lists.Range(f.Len()))
	}
	j.byPosition, j.ids = true, first.IDs
	for i := len(j.ids); i < first.Len(); i++ {
		j.ids = append(j.ids, strconv.Itoa(i+1))
	}
	j.notes = append(j.notes, "no file has ids, so rows are paired by position")
	return nil
}

// lendIDs gives the anchor's ids to files that say `id: none`, provided that
// there is only one order for their rows to be in.
func (j *joined) lendIDs(anchor file) error {
	var problems []error
	for _, f := range j.files {
		switch {
		case f.IDs != nil:
		case !f.Source.DeclinesID():
			problems = append(problems, fmt.Errorf("%s has ids in %s, but %s seems to have none; name its id column with `id`, an array's rows with `row_names` or, if its rows are in the same order, set `id: none`%w",
				anchor.File, anchor.idPlace(), f.File, transposeHint(anchor, f)))
		case f.Len() != anchor.Len():
			problems = append(problems, fmt.Errorf("%s has %d rows and no ids, but %s has %d rows", f.File, f.Len(), anchor.File, anchor.Len()))
		case slices.ContainsFunc(j.files[:j.views], func(other file) bool { return other.IDs != nil && !slices.Equal(other.IDs, anchor.IDs) }):
			problems = append(problems, fmt.Errorf("%s has no ids, and the other files differ in their order of rows; add ids to it", f.File))
		default:
			f.IDs = anchor.IDs
			j.notes = append(j.notes, fmt.Sprintf("the rows of %s are paired by position with those of %s", f.File, anchor.File))
		}
	}
	return joinDistinct(problems)
}

func (j *joined) pairByID(spec Spec) error {
	first := j.files[0]
	if !slices.ContainsFunc(j.files, func(f file) bool { return !slices.Equal(f.IDs, first.IDs) }) {
		j.ids = first.IDs
		j.rows = lists.Map(j.files, func(f file) []int { return lists.Range(f.Len()) })
		return nil
	}
	indexes := lists.Map(j.files, func(f file) map[string]int { return lists.Positions(f.IDs) })
	if spec.MatchIDs == "" {
		if err := j.checkNearMatches(indexes); err != nil {
			return err
		}
	}
	if spec.Join == Outer {
		return j.pairAll(indexes)
	}
	var problems []error
	for k, f := range j.files {
		if spec.Join == Inner && lists.Shared(first.IDs, f.IDs) > 0 {
			continue
		}
		problems = append(problems, checkCovers(f, indexes[k], first))
		if k < j.views && (problems[len(problems)-1] == nil || lists.Shared(first.IDs, f.IDs) > 0) {
			problems = append(problems, checkCovers(first, indexes[0], f))
		}
	}
	if err := joinDistinct(problems); err != nil {
		return err
	}
	j.rows = make([][]int, len(j.files))
	for k := range j.rows {
		j.rows[k] = make([]int, 0, first.Len())
	}
	j.ids = make([]string, 0, first.Len())
	for _, id := range first.IDs {
		if slices.ContainsFunc(indexes, func(index map[string]int) bool { _, ok := index[id]; return !ok }) {
			continue
		}
		j.ids = append(j.ids, id)
		for k, index := range indexes {
			j.rows[k] = append(j.rows[k], index[id])
		}
	}
	if len(j.ids) == 0 {
		return fmt.Errorf("no sample of %s is in all the other files", first.File)
	}
	seen := lists.Positions(j.ids)
	for _, f := range j.files[:j.views] {
		for _, id := range notIn(seen, f.IDs) {
			seen[id] = 0
			j.dropped = append(j.dropped, id)
		}
	}
	return nil
}

// pairAll takes the samples of all views, in the order in which they first appear.
func (j *joined) pairAll(indexes []map[string]int) error {
	var problems []error
	seen := map[string]bool{}
	for v, f := range j.files[:j.views] {
		others := slices.Delete(slices.Clone(j.files[:j.views]), v, v+1)
		// A view that has no sample in common with another is rather read wrongly than measured on others.
		if len(others) > 0 && !slices.ContainsFunc(others, func(other file) bool { return lists.Shared(f.IDs, other.IDs) > 0 }) {
			return checkCovers(f, indexes[v], others[0])
		}
		var measured []string
		for row, id := range f.IDs {
			if !f.isAbsent(row, Outer) {
				measured = append(measured, id)
			}
			if !seen[id] {
				seen[id] = true
				j.ids = append(j.ids, id)
			}
		}
		if lacking := notIn(indexes[len(indexes)-1], measured); len(j.files) > j.views && lacking != nil {
			problems = append(problems, fmt.Errorf("%s lacks %d of the ids in %s (%s); add a row for each, which may have gaps",
				j.files[j.views].File, len(lacking), f.File, suggest.List(lacking, 5)))
		}
	}
	j.rows = lists.Map(indexes, func(index map[string]int) []int {
		return lists.Map(j.ids, func(id string) int {
			if row, found := index[id]; found {
				return row
			}
			return noRow
		})
	})
	return joinDistinct(problems)
}

// checkCovers reports the ids of other that f lacks.
func checkCovers(f file, index map[string]int, other file) error {
	lacking := notIn(index, other.IDs)
	if lacking == nil {
		return nil
	}
	advice := Advice{text: "; add them, or " + joinAdvice + "; list any that are no samples under `exclude_samples`", Join: true}
	loose := func(id string) string { return strings.TrimSuffix(strings.TrimLeft(table.Fold(id), "0"), ".0") }
	wanted := loose(lacking[0])
	if hint := transposeHint(f, other); hint.Transpose != "" {
		advice = hint
	} else if i := slices.IndexFunc(f.IDs, func(id string) bool { return loose(id) == wanted }); i >= 0 {
		advice = Advice{text: fmt.Sprintf("; it has %q on %s, but ids are text and must be spelt alike", f.IDs[i], f.Place(i))}
	} else if len(lacking) == other.Len() {
		advice = Advice{text: fmt.Sprintf("; its own, in %s, are %s; if those are not the ids, set `id`", f.idPlace(), suggest.List(f.IDs, 3)) + sniff.AdvisePattern(f.Table, other.Table)}
	}
	return fmt.Errorf("%s lacks %d of the ids in %s (%s)%w", f.File, len(lacking), other.File, suggest.List(lacking, 5), advice)
}

// Advice ends the error of files that do not join, and says what would mend it.
type Advice struct {
	// Transpose is the path of a file that seems to lie sideways.
	Transpose string
	// Join says that the ids are spelt alike and partly overlap, or that some samples have no values.
	Join bool
	// Loose says that some ids match only loosely.
	Loose bool
	// Shared names the features that stand in two views.
	Shared []string
	text   string
}

func (a Advice) Error() string { return a.text }

// transposeHint suggests `transpose` if one file's ids head the other's columns.
func transposeHint(a, b file) Advice {
	for _, pair := range [][2]file{{a, b}, {b, a}} {
		sideways, upright := pair[0], pair[1]
		if sideways.IsHeadedBy(upright.Table) {
			return Advice{Transpose: sideways.Source.Path, text: fmt.Sprintf("; the columns of %s are named like the samples of %s, so it may need `transpose: %t`", sideways.File, upright.File, !sideways.Source.Transpose)}
		}
	}
	return Advice{}
}

// frame returns the samples table in the samples' order, or nil.
func (j *joined) frame() *table.Frame {
	if len(j.files) == j.views {
		return nil
	}
	return j.files[j.views].Frame.Take(j.rows[j.views])
}

// split hands out the given groups of samples. It reorders the values of each view that all
// samples have in place, so that no matrix is copied, and may be called only once.
func (j *joined) split(groups ...[]int) []*Rows {
	parts, frame := make([]*Rows, len(groups)), j.frame()
	for g, samples := range groups {
		parts[g] = &Rows{IDs: lists.Pick(j.ids, samples), Samples: frame.Take(samples)}
	}
	order := slices.Concat(groups...)
	for v, f := range j.files[:j.views] {
		if f.Sparse != nil || slices.Contains(j.rows[v], noRow) {
			for g, samples := range groups {
				parts[g].addView(f, lists.Pick(j.rows[v], samples))
			}
			continue
		}
		values, width := f.Values, len(f.Names)
		moveToFront(values, width, lists.Pick(j.rows[v], order))
		for _, part := range parts {
			size := part.Len() * width
			part.X, values = append(part.X, matrix.Compact(mat.NewDense(part.Len(), width, values[:size:size]))), values[size:]
		}
	}
	return parts
}

// moveToFront swaps rows until row i holds what row order[i] held.
func moveToFront(values []float64, width int, order []int) {
	placeOf, rowAt := lists.Range(len(values)/width), lists.Range(len(values)/width)
	for i, row := range order {
		from := placeOf[row]
		if from == i {
			continue
		}
		a, b := values[i*width:][:width], values[from*width:][:width]
		for k := range a {
			a[k], b[k] = b[k], a[k]
		}
		rowAt[from], placeOf[rowAt[i]] = rowAt[i], from
	}
}
