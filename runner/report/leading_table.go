package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// part is one view's in one dimension.
type part struct {
	*viewFeatures
	view, d int
}

// leadingParts are those of the first few featured dimensions, less any view that a test does not show to take part.
func (m *model) leadingParts() (parts []part) {
	const enough = 8
	// Factors are featured whatever their p-values, but only a test that stopped early leaves them any standing.
	if t, _ := m.linkTest(); t != nil && !m.linked() && t.Unshared == "" {
		return nil
	}
	for d := 0; d < m.featured() && len(parts) < enough; d++ {
		for v, f := range m.views {
			if f.Has(d) && !m.standsAside(f.Name, d) {
				parts = append(parts, part{f, v, d})
			}
		}
	}
	return parts
}

// standsAside reports whether the test finds other views in a dimension, but not this one.
func (m *model) standsAside(view string, d int) bool {
	t, _ := m.linkTest()
	if t == nil || len(t.ByView) <= 2 || m.factored() {
		return false
	}
	takesPart := func(v results.TestedView) bool { return v.PValues[d] <= level }
	own := slices.IndexFunc(t.ByView, func(v results.TestedView) bool { return v.Name == view })
	return own >= 0 && !takesPart(t.ByView[own]) && slices.ContainsFunc(t.ByView, takesPart)
}

// leadingTables has one table of the leading features, unless there is nothing to feature.
func leadingTables(m *model) []Table {
	parts := m.leadingParts()
	if parts == nil {
		return nil
	}
	noun, header := "dimension", "Dim."
	if m.factored() {
		noun, header = "factor", "Factor"
	}
	t := Table{Caption: leadingCaption(m, parts, noun), Columns: []TableColumn{
		numberColumn(header, parts, func(p part) string { return integer(p.d + 1) }),
		textColumn("View", parts, func(p part) string { return p.Name }),
	}}
	for rank, header := range []string{"Leading feature", "Second", "Third"} {
		if rank == 0 || slices.ContainsFunc(parts, func(p part) bool { return rank < p.leaders[p.d] }) {
			t.Columns = append(t.Columns, textColumn(header, parts, func(p part) string { return p.ranked(rank) }))
		}
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.kept.values != nil }) {
		t.Columns = append(t.Columns, numberColumn("Features kept", parts, part.keptCount))
	}
	if m.factored() {
		t.Columns = append(t.Columns, numberColumn("Variance explained", parts, func(p part) string { return percent(at(p.Shares, p.d)) }))
	} else if !m.curved() {
		t.Columns = append(t.Columns, numberColumn("Variance explained", parts, func(p part) string { return percent(at(p.VarianceExplained, p.d)) }))
	}
	if m.bootstrap != nil {
		t.Columns = append(t.Columns, numberColumn("Split-half r", parts, func(p part) string { return decimal(at(m.bootstrap.Views[p.view].SplitHalf, p.d)) }))
	}
	return []Table{t}
}

func leadingCaption(m *model, parts []part, noun string) string {
	var measures []string
	for _, p := range parts {
		measures = lists.AppendNew(measures, p.lead.key)
	}
	caption := fmt.Sprintf("The features that lead each %s, with their %s in the training samples.", noun, english.WordSeries(measures, "or"))
	if last := parts[len(parts)-1].d + 1; last < m.featured() {
		caption += fmt.Sprintf(" Only the first %s are listed.", counted(last, noun))
	}
	if !m.supported() {
		caption += " No test shows this model to do better than chance, so these features may be noise."
	}
	return caption
}

// ranked names the feature of a rank, with its measure.
func (p part) ranked(rank int) string {
	if rank >= p.leaders[p.d] {
		return "none"
	}
	format := "%.2f"
	if p.lead.key == p.weight.key {
		format = "%#.2g" // Weights come in the features' units.
	}
	j := p.order[p.d][rank]
	return fmt.Sprintf("%s (%s)", p.short[j], strings.TrimSuffix(fmt.Sprintf(format, p.lead.values.At(j, p.d)), "."))
}

func (p part) keptCount() string {
	if p.kept.values == nil {
		return notAvailable
	}
	return integer(p.leaders[p.d])
}
