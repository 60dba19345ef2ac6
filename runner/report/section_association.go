package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

const associationsFile = "associations.csv"

var exchangeWords = map[string]string{
	results.WithinBlocks:  "the test and the effect concern differences within blocks",
	results.WholeBlocks:   "whole blocks of equal size were exchanged",
	results.SignsOfBlocks: "the signs of whole blocks were flipped",
	results.ShiftsInTime:  "the scores were shifted round in time",
	results.ByTable:       "the permutations came from a given table",
}

// associatedScores is the subject of a sentence.
func associatedScores(all []results.Association) string {
	if all[0].Scores == results.JointFactors {
		return "The joint factors"
	}
	return "Each dimension's " + all[0].Scores + " scores, standardised and averaged over views,"
}

func effectInWords(a results.Association) string {
	if a.Survival {
		return "r = " + decimal(a.Effect) + " with risk"
	}
	if a.Highest == "" {
		return "r = " + decimal(a.Effect)
	}
	return fmt.Sprintf("η² = %s, highest for %s", decimal(a.Effect), a.Highest)
}

// follows says which columns a dimension follows, or is "" if none was asked about.
func follows(all []results.Association, d int) string {
	var found, tested []string
	for _, a := range all {
		if a.Dimension != d || !finite(a.Adjusted) {
			continue
		}
		tested = append(tested, a.Column)
		name := a.Column
		if a.Exchange == results.WithinBlocks {
			name += " within blocks"
		}
		if a.Adjusted <= level {
			found = append(found, fmt.Sprintf("%s (%s, adjusted p = %s)", name, effectInWords(a), pValue(a.Adjusted)))
		}
	}
	switch {
	case tested == nil:
		return ""
	case found == nil:
		return fmt.Sprintf("It is not shown to follow %s.", english.WordSeries(tested, "or"))
	}
	return fmt.Sprintf("It follows %s.", series(found))
}

func associationBlock(m *model) block {
	all := slices.SortedStableFunc(slices.Values(m.source.Associations), func(a, b results.Association) int { return a.Dimension - b.Dimension })
	if all == nil {
		return block{}
	}
	notes := []string{fmt.Sprintf("%s against each column. %s has the same.", associatedScores(all), associationsFile)}
	for _, a := range all {
		switch how := exchangeWords[a.Exchange]; {
		case !finite(a.PValue) && a.Exchange == results.ByTable:
			notes = lists.AppendNew(notes, fmt.Sprintf("The given permutations cannot test %s, since some samples lack it or a test score.", a.Column))
		case !finite(a.PValue):
			notes = lists.AppendNew(notes, fmt.Sprintf("The samples or blocks are too few to test %s.", a.Column))
		case how != "":
			notes = lists.AppendNew(notes, fmt.Sprintf("For %s, %s.", a.Column, how))
		}
	}
	return block{Title: "What the dimensions follow", Folded: len(all) > 12, Tables: []Table{{Caption: strings.Join(notes, " "), Columns: []TableColumn{
		textColumn("Column", all, func(a results.Association) string { return a.Column }),
		numberColumn("Dim.", all, func(a results.Association) string { return integer(a.Dimension + 1) }),
		textColumn("Effect", all, effectInWords),
		numberColumn("Adjusted p", all, func(a results.Association) string { return pValue(a.Adjusted) }),
	}}}}
}

// associationFiles has one for all models, if any has associations.
func associationFiles(models []*model) []results.File {
	var all []results.Association
	var names, scores []string
	for _, m := range models {
		for _, a := range m.source.Associations {
			all = append(all, a)
			names = append(names, m.name())
			scores = append(scores, a.Scores)
		}
	}
	if all == nil {
		return nil
	}
	text := func(header string, of func(results.Association) string) results.Column {
		return results.Column{Header: header, Text: lists.Map(all, of)}
	}
	number := func(header string, of func(results.Association) float64) results.Column {
		return results.Column{Header: header, Numbers: lists.Map(all, of)}
	}
	return []results.File{results.Columns(associationsFile, []results.Column{
		{Header: "model", Text: names},
		number("dimension", func(a results.Association) float64 { return float64(a.Dimension + 1) }),
		text("column", func(a results.Association) string { return a.Column }),
		{Header: "scores", Text: scores},
		number("n_samples", func(a results.Association) float64 { return float64(a.Samples) }),
		text("measure", func(a results.Association) string {
			if a.Highest == "" {
				return "r"
			}
			return "eta_squared"
		}),
		number("effect_size", func(a results.Association) float64 { return a.Effect }),
		text("highest", func(a results.Association) string { return a.Highest }),
		number("p_value", func(a results.Association) float64 { return a.PValue }),
		number("adjusted_p_value", func(a results.Association) float64 { return a.Adjusted }),
		text("exchange", func(a results.Association) string { return a.Exchange }),
	})}
}
