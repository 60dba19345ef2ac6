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

// SearchSection is the [Step.Section] of a search: its winner, and how the candidates scored.
func SearchSection(step Step, _ string) Section {
	search := step.Result.(*results.Search)
	best := search.Rows[search.Best]
	s := Section{Heading: "Searches", Figures: searchFigures(search), Tables: []Table{rankingTable(search)}}
	s.Paragraphs = []string{fmt.Sprintf("A %s search of %s chose %s. Its %s was %s over %s.",
		search.Method, counted(search.Candidates(), "candidate"), readable(search.BestParams),
		scoringName(search.Scoring), score(best.Mean()), counted(len(best.Test), "test fold"))}
	if search.Sequential {
		s.Paragraphs = append(s.Paragraphs, "Each dimension was tuned in turn, given the winners of the earlier ones.")
	}
	if search.OneSE {
		s.Paragraphs = append(s.Paragraphs, "The winner has the fewest "+keptNoun(search)+" among the candidates within one standard error of the best.")
	}
	if search.Outcome != "" {
		s.Paragraphs = append(s.Paragraphs, "These scores chose the settings, so they overstate the model's accuracy.")
	}
	if search.Rounds != nil {
		s.Tables = append(s.Tables, Table{Caption: "Rounds of halving, numbered from 0 as in cv_results.csv.", Columns: []TableColumn{
			numberColumn("Round", lists.Range(len(search.Rounds)), integer),
			numberColumn("Candidates", search.Rounds, func(r results.Round) string { return integer(r.Candidates) }),
			numberColumn(resourceName(search), search.Rounds, func(r results.Round) string { return integer(r.Resource) }),
		}})
	}
	if search.Nested != nil {
		s.Tables = append(s.Tables, nestedTable(search.Nested))
	}
	return s
}

// keptNoun says what a search counts when it prefers a smaller model.
func keptNoun(search *results.Search) string {
	if search.Fit == nil {
		return "inputs"
	}
	var nouns []string
	for _, view := range search.Fit.Views {
		nouns = lists.AppendNew(nouns, inputNoun(view)+"s")
	}
	return series(nouns)
}

func scoringName(scoring string) string {
	words := strings.NewReplacer("neg_ey", "negative Eckart-Young", "sum_correlation", "sum of correlations", "_", " ").Replace(scoring)
	return cmp.Or(results.MetricNames[scoring], words)
}

func resourceName(search *results.Search) string { return cmp.Or(search.Resource, "Rows") }

func rankingTable(search *results.Search) Table {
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
	return Table{Caption: caption, Columns: []TableColumn{
		first,
		textColumn("Settings", rows, func(r results.SearchRow) string { return readable(r.Params) }),
		numberColumn("Mean test score", rows, func(r results.SearchRow) string { return score(r.Mean()) }),
		numberColumn("SD over folds", rows, func(r results.SearchRow) string { return score(stat.PopStdDev(r.Test, nil)) }),
	}}
}

func nestedTable(nested *results.Nested) Table {
	const mostFolds = 25
	winners := nested.Winners[:min(len(nested.Winners), mostFolds)]
	return Table{Caption: fmt.Sprintf("Nested cross-validation: the winners of %d of %d outer folds, numbered from 0 as in outer_folds.csv. Their spread is no standard error.", len(winners), len(nested.Winners)), Columns: []TableColumn{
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
