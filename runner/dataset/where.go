package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Condition is met by the rows that have one of the Values in a Column or, if there are none, a cell within the Limits.
type Condition struct {
	Column string
	Values []string
	Limits
}

// Limits are the other form of a [Condition].
type Limits struct {
	Min     *float64 `key:"min" help:"the least value to keep"`
	Max     *float64 `key:"max" help:"the greatest value to keep"`
	Present *bool    `key:"present" help:"true keeps the rows that have a value, and false those that lack one"`
}

// Check refuses limits that would keep all rows, or none.
func (l *Limits) Check() error {
	switch {
	case *l == Limits{}:
		return errors.New("where needs a value, a list of them, or one of min, max and present")
	case l.Min != nil && l.Max != nil && *l.Min > *l.Max:
		return fmt.Errorf("min, %v, is above max, %v", *l.Min, *l.Max)
	case l.Present != nil && !*l.Present && (l.Min != nil || l.Max != nil):
		return errors.New("a missing value lies in no range; remove present, or min and max")
	}
	return nil
}

// findLabel returns the label that a workflow's value stands for.
func findLabel(frame *table.Frame, column *table.Column, value string) (string, error) {
	label, found := column.Find(value)
	if !found {
		_, levels := column.Groups()
		return "", fmt.Errorf("%s: no sample has %q in column %q; %s", frame.File, value, column.Name, suggest.Hint(value, levels))
	}
	return label, nil
}

// test returns what tells whether a row of the frame meets the condition.
func (c Condition) test(frame *table.Frame) (func(row int) bool, error) {
	if c.Values != nil {
		column, err := frame.Labels(c.Column)
		if err != nil {
			return nil, err
		}
		wanted := map[string]bool{}
		for _, value := range c.Values {
			if label, found := column.Find(value); found {
				wanted[label] = true
			}
		}
		return func(row int) bool { return wanted[column.Text[row]] }, nil
	}
	column, err := frame.Column(c.Column)
	if c.Min == nil && c.Max == nil {
		if err != nil { // Stray words and odd spellings are present all the same.
			column, err = frame.Cells(c.Column)
		}
		return func(row int) bool { return (column.Text[row] != "") == *c.Present }, err
	}
	if err != nil {
		return nil, err
	}
	if column.Numbers == nil {
		return nil, fmt.Errorf("%s: column %q holds no numbers, so it has no min or max; list the values to keep", frame.File, column.Name)
	}
	least, greatest := *cmp.Or(c.Min, new(math.Inf(-1))), *cmp.Or(c.Max, new(math.Inf(1)))
	return func(row int) bool { return column.Numbers[row] >= least && column.Numbers[row] <= greatest }, nil
}

// described returns the columns by which `where` can choose a file's rows, or nil.
func (f file) described() *table.Frame { return cmp.Or(f.Frame, f.Aside) }

// meeting lists the rows that meet all conditions on the columns that the file has.
func (f file) meeting(conditions []Condition) ([]int, error) {
	rows := lists.Range(f.Len())
	for _, condition := range conditions {
		if !f.described().Has(condition.Column) {
			continue
		}
		meets, err := condition.test(f.described())
		if err != nil {
			return nil, fmt.Errorf("`where`: %w", err)
		}
		rows = slices.DeleteFunc(rows, func(row int) bool { return !meets(row) })
	}
	return rows, nil
}

// checkCondition takes a column that no file has for a mistake and, unless lenient, a value that no row has.
func (j *joined) checkCondition(c Condition, lenient bool) error {
	frames := lists.Map(j.files, file.described)
	frames = slices.DeleteFunc(frames, func(frame *table.Frame) bool { return !frame.Has(c.Column) })
	if len(frames) == 0 && len(j.files) == j.views {
		return fmt.Errorf("no view has a column %q, and there is no table of `samples`", c.Column)
	} else if len(frames) == 0 {
		_, err := j.files[j.views].Frame.Cells(c.Column)
		return err
	}
	for _, value := range c.Values {
		problems := lists.Map(frames, func(frame *table.Frame) error {
			column, err := frame.Labels(c.Column)
			if err == nil {
				_, err = findLabel(frame, column, value)
			}
			return err
		})
		if !lenient && !slices.Contains(problems, nil) {
			return problems[len(problems)-1]
		}
	}
	return nil
}

// narrowFiles takes the rows that fail `where` out of the files, so that no check sees them. If rows are to be paired
// by position, that must wait, except in a view that has several rows for a sample.
func (j *joined) narrowFiles(spec Spec, allHaveIDs bool) error {
	for _, condition := range spec.Where {
		if err := j.checkCondition(condition, spec.heldOut); err != nil {
			return fmt.Errorf("`where`: %w", err)
		}
	}
	key := func(id string) string { return id }
	if spec.MatchIDs == "loose" {
		key = sniff.LooseID
	}
	samples := j.files[len(j.files)-1].Frame
	unwanted := map[string]int{}
	kept := make([][]int, len(j.files))
	for k, f := range j.files {
		kept[k] = lists.Range(f.Len())
		if f.described() == nil || !allHaveIDs && (f.Frame != nil || f.FeatureOf == nil && len(lists.Positions(f.IDs)) == len(f.IDs)) {
			continue
		}
		var err error
		if kept[k], err = j.choose(f, spec.Where); err != nil {
			return err
		}
		// A view that lacks the visit which the samples table keeps only lacks that sample, and `join` decides.
		deciding := kept[k]
		if f.Frame == nil {
			deciding, _ = f.meeting(slices.DeleteFunc(slices.Clone(spec.Where), func(c Condition) bool { return samples.Has(c.Column) }))
			f.Aside = nil
		}
		// An id may stand in several rows, one of which is kept.
		failed := lists.Positions(lists.Map(f.IDs, key))
		for _, row := range deciding {
			delete(failed, key(f.IDs[row]))
		}
		maps.Copy(unwanted, failed)
	}
	for k, f := range j.files {
		rows := slices.DeleteFunc(kept[k], func(row int) bool {
			if !allHaveIDs {
				return false
			}
			_, found := unwanted[key(f.IDs[row])]
			return found
		})
		if len(rows) == 0 {
			return fmt.Errorf("`where` leaves no sample of %s", f.File)
		}
		if len(rows) < f.Len() {
			j.files[k].Table = f.Keep(rows)
		}
	}
	return nil
}

// narrowPairs drops the samples that fail `where` once rows are paired, since pairing by position needs whole files.
func (j *joined) narrowPairs(spec Spec) error {
	for k, f := range j.files {
		if f.described() == nil {
			continue
		}
		rows, err := j.choose(f, spec.Where)
		if err != nil {
			return err
		}
		meets := lists.Positions(append(rows, noRow))
		kept := slices.DeleteFunc(lists.Range(len(j.ids)), func(i int) bool {
			_, found := meets[j.rows[k][i]]
			return !found
		})
		if len(kept) == 0 {
			return fmt.Errorf("`where` leaves no sample of %s", f.File)
		}
		j.keep(kept)
	}
	return nil
}

// choose is [file.meeting], but refuses to keep nothing, and notes what it kept.
func (j *joined) choose(f file, conditions []Condition) ([]int, error) {
	rows, err := f.meeting(conditions)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("`where`: %s: no sample meets all the conditions", f.File)
	}
	if f.Frame != nil {
		j.notes = append(j.notes, fmt.Sprintf("`where` keeps %d of the %d samples in %s", len(rows), f.Len(), f.File))
	} else {
		columns := lists.Map(f.Aside.Columns, func(c *table.Column) string { return c.Name })
		j.notes = append(j.notes, fmt.Sprintf("`where` keeps %d of the %d rows of %s, by columns that are no features: %s", len(rows), f.Len(), f.File, suggest.List(columns, 5)))
	}
	return rows, nil
}

// keep narrows the join to some of its samples.
func (j *joined) keep(samples []int) {
	j.ids = lists.Pick(j.ids, samples)
	for k, rows := range j.rows {
		j.rows[k] = lists.Pick(rows, samples)
	}
}
