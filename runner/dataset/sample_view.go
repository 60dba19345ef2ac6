package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
)

// SampleView is a view that is made from columns of the samples table.
type SampleView struct {
	Terms       []string `key:"samples" required:"true" help:"columns of samples; labels become 0/1 columns, and a*b one for each combination"`
	Categorical []string `key:"categorical" help:"those of them whose numbers are labels"`
}

// mostIndicators keeps a column of ids or of measurements from passing for labels.
const mostIndicators = 1000

// factors are the columns of one term. A column's own name may have a star.
func factors(term string, samples *table.Frame) []string {
	if _, err := samples.LabelsAsWritten(term); err == nil {
		return []string{term}
	}
	return lists.Map(strings.Split(term, "*"), strings.TrimSpace)
}

// columnsOf names those that the view reads.
func (v *SampleView) columnsOf(samples *table.Frame) (names []string) {
	for _, term := range v.Terms {
		names = lists.AppendNew(names, factors(term, samples)...)
	}
	return names
}

// table has a row for each of some samples. With wanted, it has just those features, and a combination that no row has is 0.
func (v *SampleView) table(samples *table.Frame, rows int, wanted []string) (file, error) {
	var names []string
	columns := map[string][]float64{}
	for _, term := range v.Terms {
		own, err := v.expand(samples, term, rows, wanted)
		if err != nil {
			return file{}, err
		}
		names = lists.AppendNew(names, slices.Sorted(maps.Keys(own))...)
		maps.Copy(columns, own)
	}
	if wanted != nil {
		if _, err := table.FindFeatures(names, wanted); err != nil {
			return file{}, fmt.Errorf("%s: %w", samples.File, err)
		}
		names = wanted
	}
	t := &table.Table{File: samples.File, Lines: make([]int, rows), Names: names}
	for row := range rows {
		for _, name := range names {
			t.Values = append(t.Values, columns[name][row])
		}
	}
	return file{&sniff.Table{Table: t}}, nil
}

// expand returns a term's features by name: a number as it is, or a 0/1 column for each label or combination. A row that lacks a label has gaps.
func (v *SampleView) expand(samples *table.Frame, term string, rows int, wanted []string) (map[string][]float64, error) {
	names := factors(term, samples)
	isCategorical := slices.ContainsFunc(v.Categorical, func(name string) bool { return table.Fold(name) == table.Fold(term) })
	if column, err := samples.LabelsAsWritten(term); err == nil && column.HasNumbers() && !isCategorical {
		if column, err = samples.Column(term); err != nil {
			return nil, err
		}
		return map[string][]float64{column.Name: column.Numbers}, nil
	}
	combinations := make([]string, rows)
	blank := make([]float64, rows)
	for at, name := range names {
		column, err := samples.Labels(name)
		if err != nil {
			return nil, err
		}
		for row, label := range column.Text {
			if at > 0 {
				combinations[row] += " & "
			}
			combinations[row] += column.Name + "=" + label
			if label == "" {
				blank[row] = math.NaN()
			}
		}
		if at == 0 {
			term = column.Name
		}
	}
	indicators := map[string][]float64{}
	for _, name := range wanted {
		if strings.HasPrefix(name, term+"=") && strings.Count(name, " & ") == len(names)-1 {
			indicators[name] = slices.Clone(blank)
		}
	}
	for row, combination := range combinations {
		if math.IsNaN(blank[row]) {
			continue
		}
		if indicators[combination] == nil {
			indicators[combination] = slices.Clone(blank)
		}
		indicators[combination][row] = 1
		if len(indicators) > mostIndicators || wanted == nil && len(indicators) == rows {
			return nil, fmt.Errorf("%s: %q has too many different labels to be a view; use columns that sort the samples into groups", samples.File, strings.Join(names, "*"))
		}
	}
	if len(indicators) == 0 {
		return nil, fmt.Errorf("%s: no sample has a value of %q", samples.File, strings.Join(names, "*"))
	}
	return indicators, nil
}

// addSampleViews puts those among the views that have been read. wants has an entry for every view.
func (j *joined) addSampleViews(views []ViewSpec, wants []sniff.Want) error {
	for v, view := range views {
		if view.FromSamples == nil {
			continue
		}
		if len(j.files) == j.views {
			return fmt.Errorf("view %s needs `samples`", view.Name)
		}
		f, err := view.FromSamples.table(j.frame(), len(j.ids), wants[v].Features)
		if err != nil {
			return fmt.Errorf("view %s: %w", view.Name, err)
		}
		j.files = slices.Insert(j.files, v, f)
		j.rows = slices.Insert(j.rows, v, lists.Range(len(j.ids)))
		j.views++
	}
	return nil
}

// SampleColumns names those of the samples table that views are made from.
func (d *Dataset) SampleColumns() (names []string) {
	for _, view := range d.Views {
		if view.fromSamples != nil {
			names = lists.AppendNew(names, view.fromSamples.columnsOf(d.Train.Samples)...)
		}
	}
	return names
}
