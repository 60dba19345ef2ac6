package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/results"
)

const mostCandidates = 20

func searchSection(steps []Step) section {
	s := section{Title: "Searches"}
	for _, step := range steps {
		if search, ok := step.Result.(*results.Search); ok {
			best := search.Rows[search.Best]
			text := fmt.Sprintf("A %s search of %s in %s chose %s, with a mean test score of %s.",
				search.Method, counted(len(search.Rows), search.Estimator+" candidate"), counted(len(best.Test), "fold"),
				results.FormatParams(best.Params), score(best.Mean()))
			s.Blocks = append(s.Blocks, block{Title: step.Name, Paragraphs: []string{text}, Tables: []table{rankingTable(search)}})
		}
	}
	return s
}

func rankingTable(search *results.Search) table {
	rows := slices.SortedStableFunc(slices.Values(search.Rows), func(a, b results.SearchRow) int { return a.Rank - b.Rank })
	caption := "Candidates, best first."
	if len(rows) > mostCandidates {
		rows = rows[:mostCandidates]
		caption = fmt.Sprintf("The best %d of %s candidates; cv_results.csv has them all.", len(rows), integer(len(search.Rows)))
	}
	return table{caption, []column{
		numberColumn("Rank", rows, func(r results.SearchRow) string { return integer(r.Rank) }),
		textColumn("Settings", rows, func(r results.SearchRow) string { return results.FormatParams(r.Params) }),
		numberColumn("Mean test score", rows, func(r results.SearchRow) string { return score(r.Mean()) }),
		numberColumn("SD over folds", rows, func(r results.SearchRow) string { return score(stat.PopStdDev(r.Test, nil)) }),
	}}
}

// score has a digit more than a correlation, since candidates are often close.
func score(v float64) string {
	if !finite(v) {
		return "failed"
	}
	return fmt.Sprintf("%.4f", v)
}
