package sniff

import (
	"context"
	"maps"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// MarkGapWords lists under `missing` the words that stand among a view's numbers, once it is known which way the file lies.
func (in *Proposal) MarkGapWords(ctx context.Context) error {
	if in.outline.Frame == nil {
		return nil
	}
	id, ids := in.firstColumn()
	columns := slices.DeleteFunc(slices.Clone(in.outline.Frame.Columns), func(column *table.Column) bool {
		if in.Transpose {
			h := newHeading(column.Name, 0)
			return column.Name == id || len(h.words) == 1 && h.hasWord(annotationWords) || slices.Contains(in.ExcludeSamples, column.Name)
		}
		return column.Name == id || slices.Contains(in.Exclude, column.Name)
	})
	// A line without any number is one of labels.
	rows := slices.DeleteFunc(lists.Range(in.outline.Len()), func(i int) bool {
		return in.Transpose && !hasNumber(columns, i) || !in.Transpose && ids != nil && slices.Contains(in.ExcludeSamples, ids[i])
	})
	if !in.markGaps(findGapWords(columns, rows)) {
		return nil
	}
	// A feature that is nearly all such words must not pass for text.
	return in.readOutline(ctx)
}

// MarkGapWordsIn does the same for a column of the samples table, and reports whether that changed a key.
func (in *Proposal) MarkGapWordsIn(frame *table.Frame, name string) bool {
	column, err := frame.LabelsAsWritten(name)
	return err == nil && in.markGaps(findGapWords([]*table.Column{column}, lists.Range(len(column.Text))))
}

func hasNumber(columns []*table.Column, row int) bool {
	return slices.ContainsFunc(columns, func(column *table.Column) bool { return table.IsNumber([]byte(column.Text[row])) })
}

// findGapWords returns the words among numbers that are known to stand for gaps, and others that recur.
// One with a digit may be a measurement, and many different ones are labels. Those are left for the reader to refuse.
func findGapWords(columns []*table.Column, rows []int) []string {
	const mostUnknown = 4
	known, unknown := map[string]bool{}, map[string]int{}
	for _, column := range columns {
		if column.Numbers != nil {
			continue
		}
		numbers, words := 0, map[string]int{}
		for _, i := range rows {
			if cell := []byte(column.Text[i]); table.IsNumber(cell) {
				numbers++
			} else if !table.IsMissing(cell) {
				words[column.Text[i]]++
			}
		}
		for word, count := range words {
			switch {
			case numbers == 0, len(words) > mostUnknown && !column.HasNumbers():
			case isKnownGap(word):
				known[word] = true
			case 2*numbers > len(rows) && !hasDigit([]byte(word)):
				unknown[word] += count
			}
		}
	}
	for word, count := range unknown {
		if count > 1 && len(unknown) <= mostUnknown {
			known[word] = true
		}
	}
	return slices.Sorted(maps.Keys(known))
}

func (in *Proposal) markGaps(words []string) (changed bool) {
	if deniesCodes(in.Source) {
		return false
	}
	for _, word := range words {
		reason := "words among the numbers, taken for gaps"
		switch {
		case smallAmount.MatchString(word):
			reason = "amounts too small to measure"
		case largeAmount.MatchString(word):
			reason = "amounts too large to measure, which no imputation suits, so better write the limit in their place"
		}
		changed = in.extend("missing", &in.Missing, []string{word}, reason) || changed
	}
	return changed
}

// GapsAreSmall reports whether the words under `missing` say that amounts were too small to measure, and none that they were too large.
func (in *Proposal) GapsAreSmall() bool {
	return slices.ContainsFunc(in.Missing, smallAmount.MatchString) && !slices.ContainsFunc(in.Missing, largeAmount.MatchString)
}
