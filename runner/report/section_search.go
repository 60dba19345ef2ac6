package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

const mostCandidates = 10

func searchSection(steps []Step) block {
	s := block{Title: "Searches", Folded: true}
	for _, step := range steps {
		search, ok := step.Result.(*results.Search)
		if !ok {
			continue
		}
		best := search.Rows[search.Best]
		b := block{Title: step.Name, Figures: searchFigures(step.Name, search), Tables: []table{rankingTable(search)}}
		b.Paragraphs = []string{fmt.Sprintf("A %s search of %s chose %s. Its %s was %s over %s.",
			search.Method, counted(search.Candidates(), "candidate"), readable(search.BestParams),
			scoringName(search.Scoring), score(best.Mean()), counted(len(best.Test), "test fold"))}
		if search.Sequential {
			b.Paragraphs = append(b.Paragraphs, "Each dimension was tuned in turn, given the winners of the earlier ones.")
		}
		if search.OneSE {
			b.Paragraphs = append(b.Paragraphs, "The winner has the fewest features among the candidates within one standard error of the best.")
		}
		if search.Outcome != "" {
			b.Paragraphs = append(b.Paragraphs, "These scores chose the settings, so they overstate the model's accuracy.")
		}
		if search.Rounds != nil {
			b.Tables = append(b.Tables, table{Caption: "Rounds of halving, numbered from 0 as in cv_results.csv.", Columns: []column{
				numberColumn("Round", lists.Range(len(search.Rounds)), integer),
				numberColumn("Candidates", search.Rounds, func(r results.Round) string { return integer(r.Candidates) }),
				numberColumn(resourceName(search), search.Rounds, func(r results.Round) string { return integer(r.Resource) }),
			}})
		}
		if search.Nested != nil {
			b.Tables = append(b.Tables, nestedTable(search.Nested))
		}
		s.Blocks = append(s.Blocks, b)
	}
	return s
}

func scoringName(scoring string) string {
	words := strings.NewReplacer("neg_ey", "negative Eckart-Young", "sum_correlation", "sum of correlations", "_", " ").Replace(scoring)
	return cmp.Or(results.MetricNames[scoring], words)
}

func resourceName(search *results.Search) string { return cmp.Or(search.Resource, "Rows") }

func rankingTable(search *results.Search) table {
	rows := slices.SortedStableFunc(slices.Values(search.Rows), func(a, b results.SearchRow) int { return cmp.Or(b.Round-a.Round, a.Rank-b.Rank) })
	first, caption := numberColumn("Rank", rows, func(r results.SearchRow) string { return integer(r.Rank) }), "Candidates, best first."
	if search.Rounds != nil {
		first, caption = numberColumn("Round", rows, func(r results.SearchRow) string { return integer(r.Round) }), "Candidates, latest round and best first."
	}
	if search.Sequential {
		first, caption = numberColumn("Dimension", rows, func(r results.SearchRow) string { return integer(r.Round + 1) }), "Candidates, last dimension and best first."
	}
	if len(rows) > mostCandidates {
		caption += fmt.Sprintf(" These are %d of the %s rows of cv_results.csv.", mostCandidates, integer(len(rows)))
		rows, first.Cells = rows[:mostCandidates], first.Cells[:mostCandidates]
	}
	return table{Caption: caption, Columns: []column{
		first,
		textColumn("Settings", rows, func(r results.SearchRow) string { return readable(r.Params) }),
		numberColumn("Mean test score", rows, func(r results.SearchRow) string { return score(r.Mean()) }),
		numberColumn("SD over folds", rows, func(r results.SearchRow) string { return score(stat.PopStdDev(r.Test, nil)) }),
	}}
}

func nestedTable(nested *results.Nested) table {
	const mostFolds = 25
	winners := nested.Winners[:min(len(nested.Winners), mostFolds)]
	return table{Caption: fmt.Sprintf("Nested cross-validation: the winners of %d of %d outer folds, numbered from 0 as in outer_folds.csv. Their spread is no standard error.", len(winners), len(nested.Winners)), Columns: []column{
		numberColumn("Fold", lists.Range(len(winners)), integer),
		textColumn("Winner", winners, func(f results.OuterFold) string { return readable(f.Params) }),
		numberColumn("Outer score", winners, func(f results.OuterFold) string { return score(f.Score) }),
	}}
}

// score has a digit more than a correlation, since candidates are often close.
func score(v float64) string {
	if !finite(v) {
		return "failed"
	}
	return fmt.Sprintf("%.4f", v)
}
