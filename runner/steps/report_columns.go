package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// bindColumns reads the columns of samples that the report names. Of several data sets, one with a column is enough.
func (r *Report) bindColumns(sets []*step.Data, problems *step.Problems) {
	each := func(key string, read func(data *step.Data, shown *report.Data) error) {
		var first error
		found := false
		for i, data := range sets {
			err := read(data, &r.study.Data[i])
			first = cmp.Or(first, err)
			found = found || err == nil
		}
		if !found {
			problems.Add(key, first)
		}
	}
	if r.ColorBy != "" {
		each("color_by", func(data *step.Data, shown *report.Data) error { return annotate(shown, data, "color_by", r.ColorBy) })
	}
	for _, n := range r.shown {
		if target := n.Source.Data.Target; target != nil && isModel(n) {
			strata, _ := target.Strata()
			shown := &r.study.Data[r.dataIndex(n)]
			_ = annotate(shown, n.Source.Data, "outcome", cmp.Or(strata, target.Name)) // Plots can do without it.
			if at := columnIndex(shown, target.Name); at >= 0 && target.Labelled() {
				shown.Columns[at].Labelled = true
			}
		}
	}
	r.columns = map[string][]sampleColumn{}
	for _, variable := range r.Associate {
		each("associate", func(data *step.Data, shown *report.Data) error {
			if err := annotate(shown, data, "associate", cmp.Or(variable.Event, variable.Column)); err != nil {
				return err
			}
			column, err := readSampleColumn(data.Dataset, r.withEvent(variable, shown.Name))
			if err == nil && !slices.ContainsFunc(r.columns[shown.Name], func(c sampleColumn) bool { return c.train.Name == column.train.Name }) {
				r.columns[shown.Name] = append(r.columns[shown.Name], column)
			}
			return err
		})
	}
	if r.LabelBy != "" {
		each("label_by", func(data *step.Data, shown *report.Data) (err error) {
			shown.Names, err = sampleNames(data.Dataset, r.LabelBy, shown.IDs)
			return err
		})
	}
}

// annotate adds a column by which plots can mark samples.
func annotate(shown *report.Data, data *step.Data, key, name string) error {
	if data.Train.Samples == nil {
		return fmt.Errorf(`%s needs a table of samples with the column %q; add "samples" to the data set`, key, name)
	}
	cells, err := labelsOf(data.Dataset, name)
	if err == nil && columnIndex(shown, name) < 0 {
		shown.Columns = append(shown.Columns, report.Column{Name: name, Cells: cells})
	}
	return err
}

func columnIndex(shown *report.Data, name string) int {
	return slices.IndexFunc(shown.Columns, func(c report.Column) bool { return table.Fold(c.Name) == table.Fold(name) })
}

// sampleNames returns a column's cells for the training and then the held-out rows, or the ids.
func sampleNames(data *dataset.Dataset, name string, ids []string) ([]string, error) {
	column, err := data.Train.Samples.LabelsAsWritten(name)
	if err != nil && table.Fold(name) == "id" {
		return ids, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w; for the samples' own ids, write label_by: id", err)
	}
	names := slices.Concat(column.Text, make([]string, data.Holdout.Len()))
	if data.Holdout != nil {
		held, err := data.Holdout.Samples.LabelsAsWritten(name)
		if err == nil { // Held-out files need not have the column.
			copy(names[data.Train.Len():], held.Text)
		}
	}
	return names, nil
}

// sampleColumn is one of associate. heldOut is nil without a holdout.
type sampleColumn struct{ train, heldOut *readout.Target }

// withEvent has the time of a survival outcome on the data set stand for that outcome, since censored times alone would mislead.
func (r *Report) withEvent(v workflow.Variable, data string) workflow.Variable {
	for _, n := range r.shown {
		target := n.Source.Data.Target
		if target.IsSurvival() && n.Data.Name == data && table.Fold(v.Column) == table.Fold(target.Survival.Time) {
			return workflow.Variable{Time: target.Survival.Time, Event: target.Survival.Event, EventValue: target.Survival.EventValue}
		}
	}
	return v
}

func readSampleColumn(data *dataset.Dataset, v workflow.Variable) (c sampleColumn, err error) {
	if v.Time != "" {
		c.train, err = readout.NewSurvival(data.Train.Samples, data.Train.IDs, v.Time, v.Event, v.EventValue)
	} else {
		c.train, err = readout.NewCovariate(data.Train.Samples, v.Column)
	}
	if err == nil && data.Holdout != nil {
		c.heldOut, err = c.train.In(data.Holdout.Samples, data.Holdout.IDs)
	}
	return c, err
}

// labelsOf returns a column's cells for the training and then the held-out rows, with "" for what is missing.
func labelsOf(data *dataset.Dataset, name string) ([]string, error) {
	samples := data.Train.Samples
	column, err := samples.LabelsAsWritten(name)
	if err != nil {
		return nil, err
	}
	_, levels := column.Groups()
	// Many numbers are shaded, and then their spelling does not matter.
	if column.Numbers == nil || len(levels) <= chart.MostLabels {
		if _, err := samples.Labels(name); err != nil {
			return nil, err
		}
	}
	trained, held := withPoints(column), make([]string, data.Holdout.Len())
	if data.Holdout != nil {
		column, err := data.Holdout.Samples.LabelsAsWritten(name)
		if err == nil { // Held-out files need not have the column.
			held = withPoints(column)
		}
	}
	levels = slices.Compact(slices.Sorted(slices.Values(trained)))
	for i, level := range table.MatchLabels(held, levels) {
		if level >= 0 {
			held[i] = levels[level]
		}
	}
	return slices.Concat(trained, held), nil
}

// withPoints returns the cells as written, except numbers that only their file's notation can read, such as 1,5.
func withPoints(column *table.Column) []string {
	cells := slices.Clone(column.Text)
	for i, number := range column.Numbers {
		plain, err := strconv.ParseFloat(cells[i], 64)
		if cells[i] != "" && (err != nil || plain != number) {
			cells[i] = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return cells
}
