// Package related looks for signs that a data set's rows are not independent. The numbers alone cannot
// tell related rows from a real shared factor, so it only finds evidence, and the user has to say.
package related

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Evidence says which rows resemble each other more than others do.
type Evidence struct {
	// Column is that of samples whose value the rows share. It is "" if they are neighbours in the file, or copies.
	Column string
	// Views are those in which they do.
	Views []string
	// Close and Other are the mean resemblances of such rows and of others, in the view with the most StandardErrors between the two.
	Close, Other, StandardErrors float64
	// Copies counts the rows that repeat another, such as the pair in Example. It is 0 for evidence of resemblance.
	Copies  int
	Example [2]string
}

// Find checks the training rows, as the recipes leave them, and returns the strongest evidence or nil. outcome names
// the columns that are predicted, if any. A link needs related rows in two views to be false, and a prediction in only one.
func Find(data *dataset.Dataset, recipes []prep.Recipe, outcome ...string) *Evidence {
	rows := data.Train
	needed := 2
	if cmp.Or(outcome...) != "" {
		needed = 1
	}
	ways := candidates(rows, explained(recipes, rows.Samples, append(data.SampleColumns(), outcome...)))
	widest := slices.MaxFunc(lists.Range(len(recipes)), func(a, b int) int { return len(data.Views[a].Features) - len(data.Views[b].Features) })
	names, views := data.ViewNames(), make([]*mat.Dense, len(recipes))
	for i, recipe := range recipes {
		if i != widest {
			views[i] = preparedUnits(data, i, recipe)
		}
	}
	// The widest view is most of the work, and alone it cannot make up two.
	if needed == 1 || slices.ContainsFunc(ways, func(c candidate) bool { return c.compare(views, names).Views != nil }) {
		views[widest] = preparedUnits(data, widest, recipes[widest])
	}
	best, way := strongest(ways, views, names, needed)
	if best != nil && way.measured {
		// Equal ages are no group, but may betray one, as when only some sites round them.
		behind := slices.DeleteFunc(slices.Clone(ways), func(c candidate) bool { return !c.explains(way) })
		group, _ := strongest(behind, views, names, 1)
		return cmp.Or(group, best)
	}
	if best != nil {
		return best
	}
	for i := range rows.X {
		own := rows.Own(i)
		if pairs := copies(own.X[i]); pairs != nil {
			return &Evidence{Views: []string{data.Views[i].Name}, Copies: len(pairs), Example: [2]string(lists.Pick(own.IDs, pairs[0][:]))}
		}
	}
	return nil
}

// strongest returns nil unless some way shows in so many views.
func strongest(ways []candidate, views []*mat.Dense, names []string, needed int) (best *Evidence, way candidate) {
	for _, c := range ways {
		found := c.compare(views, names)
		if len(found.Views) >= needed && (best == nil || found.stronger(best)) {
			best, way = found, c
		}
	}
	return best, way
}

// preparedUnits returns a view's [unitRows], or nil if its recipe fails, which is for the recipe's step to report.
func preparedUnits(data *dataset.Dataset, view int, recipe prep.Recipe) *mat.Dense {
	rows := data.Train
	own := rows.Own(view)
	_, x, err := recipe.Learn(own.X[view], data.Views[view].Features, own.Samples)
	if err != nil {
		return nil
	}
	return absent.Spread(unitRows(absent.FillGaps(matrix.Dense(x), nil)), rows.Places(nil, view), rows.Len())
}

// stronger prefers a column to the order of the rows that it may also explain, unless that is clearly the stronger.
func (e *Evidence) stronger(other *Evidence) bool {
	weight := func(e *Evidence) float64 {
		if e.Column == "" {
			return e.StandardErrors / 1.5
		}
		return e.StandardErrors
	}
	return weight(e) > weight(other)
}

// explained adds, to the columns that the analysis is about, those that it allows for.
func explained(recipes []prep.Recipe, samples *table.Frame, columns []string) []string {
	for _, covariates := range slices.Concat(recipes...).Covariates() {
		columns = append(columns, covariates.Names(samples)...)
	}
	return lists.Map(columns, table.Fold)
}

// String names the evidence.
func (e *Evidence) String() string {
	where := english.PluralWord(len(e.Views), "view", "") + " " + english.WordSeries(e.Views, "and")
	if e.Copies > 0 {
		return fmt.Sprintf("%d samples repeat the values of another in %s, as %q and %q do", e.Copies, where, e.Example[0], e.Example[1])
	}
	which := "neighbouring rows"
	if e.Column != "" {
		which = fmt.Sprintf("samples with the same %q", e.Column)
	}
	return fmt.Sprintf("%s resemble each other in %s (by %.2f, and others by %.2f)", which, where, e.Close, e.Other)
}

// WaysOut lists the three keys by which a workflow can settle the question.
func (e *Evidence) WaysOut() string {
	column := "COLUMN"
	if e.Column != "" {
		column = e.Column
	}
	return fmt.Sprintf("`blocks: %s` if the samples come in groups, such as subjects or families; "+
		"`time: rows` or `time: COLUMN` if they are a series; or `blocks: none` if they are independent", column)
}
