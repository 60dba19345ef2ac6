package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Grouping is a column of samples whose groups a workflow wants kept together.
type Grouping struct {
	Column string
	// Origin says where the workflow names it, as in `cv.groups of step "model"`.
	Origin string
	// Indivisible says that not even folds which name groups of their own may divide these.
	Indivisible bool
}

// Relations says how a data set's rows are related. Every split, shuffle and resample is derived from it.
// Its columns are those of samples, as the file spells them. They are empty if nothing relates the rows.
type Relations struct {
	// Blocks groups the related rows. No split divides a block, and shuffles and resamples go by blocks.
	Blocks string
	// Groups is the widest grouping that the workflow names: Blocks itself, or one whose groups hold whole blocks.
	// Holdouts keep its groups together, and so do all folds that name no groups of their own.
	Groups string
	// Time is the column that orders the rows of a series, or of each block's. It may also be [ByRows].
	Time string
	// Independent is set if the workflow says that no rows are related.
	Independent bool

	// indivisible has the columns whose groups no folds may divide.
	indivisible []string
	// origins says where the workflow names each column.
	origins map[string]string
}

// relate settles the relations among all samples. The groupings must nest in one another. If blocks is "", the narrowest gives the blocks.
func relate(blocks string, groupings []Grouping, samples *Rows) (r Relations, err error) {
	if blocks != "" {
		groupings = slices.Concat([]Grouping{{Column: blocks, Origin: "`blocks`"}}, groupings)
	}
	r.origins = map[string]string{}
	var columns []*table.Column
	for _, grouping := range groupings {
		column, err := completeLabels(samples.Samples, grouping.Column, samples.IDs)
		if err != nil {
			return r, fmt.Errorf("%s: %w", grouping.Origin, err)
		}
		r.origins[column.Name] = cmp.Or(r.origins[column.Name], grouping.Origin)
		if grouping.Indivisible {
			r.indivisible = append(r.indivisible, column.Name)
		}
		columns = append(columns, column)
	}
	if columns == nil {
		return r, nil
	}
	byLabels := func(a, b *table.Column) int { return countLabels(a) - countLabels(b) }
	widest := slices.MinFunc(columns, byLabels)
	r.Blocks = columns[0].Name
	if blocks == "" {
		r.Blocks = slices.MaxFunc(columns, byLabels).Name
	}
	r.indivisible = append(r.indivisible, r.Blocks)
	r.Groups = widest.Name
	for _, column := range columns {
		if divided := firstDivided(column, widest); divided != "" {
			return r, fmt.Errorf("%s and %s cut across each other: %s %q lies in more than one %s, so no split can keep to both; "+
				"name only the column that relates the samples", r.Describe(column.Name), r.Describe(r.Groups), column.Name, divided, r.Groups)
		}
	}
	return r, nil
}

func countLabels(column *table.Column) int {
	_, labels := column.Groups()
	return len(labels)
}

// firstDivided returns the first label of whole whose rows have several labels in parts, or "".
func firstDivided(whole, parts *table.Column) string {
	partOf := map[string]string{}
	for row, label := range whole.Text {
		part, seen := partOf[label]
		if seen && part != parts.Text[row] {
			return label
		}
		partOf[label] = parts.Text[row]
	}
	return ""
}

// Describe names one of the columns, and says where the workflow does.
func (r Relations) Describe(column string) string {
	return fmt.Sprintf("%q (%s)", column, r.origins[column])
}

// columns lists the blocks' column, and then any wider one.
func (r Relations) columns() []string {
	if r.Blocks == "" {
		return nil
	}
	return slices.Compact([]string{r.Blocks, r.Groups})
}

// BlocksOf numbers each row's block. It is nil if there are no blocks, or no rows.
func (r Relations) BlocksOf(rows *Rows) []int { return codesIn(rows, r.Blocks) }

// GroupsOf numbers each row's widest group, or is nil.
func (r Relations) GroupsOf(rows *Rows) []int { return codesIn(rows, r.Groups) }

func codesIn(rows *Rows, column string) []int {
	if column == "" || rows == nil {
		return nil
	}
	codes, _ := rows.Codes(column) // Loading checked it.
	return codes
}

// ResamplingUnits has a code for each row, which is the same for rows that a resample takes together: those of a block, or of a run in time. It may be nil.
func (r Relations) ResamplingUnits(rows *Rows) []int {
	if time := r.TimeOf(rows); r.Blocks == "" && time != nil {
		return resample.Runs(time, nil)
	}
	return r.BlocksOf(rows)
}

// Narrowest is the column with the smallest groups that folds may go by.
func (d *Dataset) Narrowest() string {
	count := func(column string) int { return slices.Max(codesIn(d.Train, column)) }
	return slices.MinFunc(d.indivisible, func(a, b string) int { return count(a) - count(b) })
}

// CheckFolds refuses folds that would divide related rows, by the groups that they name or by the column that gives them. Either may be "".
func (d *Dataset) CheckFolds(groups, column string) error {
	for _, related := range d.indivisible {
		if err := d.checkWhole(related, groups); err != nil {
			return err
		}
	}
	return d.checkWhole(d.Groups, column)
}

// checkWhole refuses a column that, in the training rows, would divide a group of the column related.
func (d *Dataset) checkWhole(related, column string) error {
	if related == "" || column == "" {
		return nil
	}
	whole, err := completeLabels(d.Train.Samples, related, d.Train.IDs)
	if err != nil {
		return err
	}
	parts, err := completeLabels(d.Train.Samples, column, d.Train.IDs)
	if err != nil {
		return err
	}
	if divided := firstDivided(whole, parts); divided != "" {
		return fmt.Errorf("folds by %q would split the group %q of column %s, so test rows would have relatives in training; "+
			"remove that key, or name a column that is the same throughout each group", parts.Name, divided, d.Describe(related))
	}
	return nil
}

// checkUnrelated refuses held-out rows that share a group of a column with the training rows.
func (d *Dataset) checkUnrelated(column string) error {
	trainGroups, err := d.Train.Samples.Labels(column)
	if err != nil {
		return err
	}
	heldGroups, err := completeLabels(d.Holdout.Samples, column, d.Holdout.IDs)
	if err != nil {
		return fmt.Errorf("%s: %w", d.origins[column], err)
	}
	// Another file may spell a group in another way.
	keyIn := func(groups *table.Column) func(int) string {
		return func(i int) string { return table.Fold(table.LabelKey(groups.Text[i])) }
	}
	held, train := firstShared(d.Train.Len(), d.Holdout.Len(), keyIn(trainGroups), keyIn(heldGroups))
	if held >= 0 {
		return fmt.Errorf("held-out sample %q and training sample %q share the group %q of column %s; "+
			"move the whole group to one side or, if these are different groups, give them different labels. "+
			"To leave out groups such as sites in cross-validation alone, write cv: {column: %[5]s} in place of groups",
			d.Holdout.IDs[held], d.Train.IDs[train], heldGroups.Text[held], d.Describe(column), column)
	}
	return nil
}
