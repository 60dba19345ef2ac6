package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
)

// nameOf gives a sample's name, or else its row in the files of scores.
func (d Data) nameOf(row int) string {
	switch {
	case d.Names != nil && d.Names[row] != "":
		return d.Names[row]
	case row < d.Samples:
		return fmt.Sprint("row ", row+1)
	}
	return fmt.Sprint("held-out row ", row-d.Samples+1)
}

var digitRun = regexp.MustCompile(`\d+`)

// compareLabels puts numbers first, by value, and compares the numbers inside other labels as numbers too.
func compareLabels(a, b string) int {
	value := func(label string) float64 {
		v, err := strconv.ParseFloat(label, 64)
		if err != nil || math.IsNaN(v) || strings.Contains(label, "_") {
			return math.Inf(1)
		}
		return v
	}
	padded := func(label string) string {
		return digitRun.ReplaceAllStringFunc(strings.ToLower(label), func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), strings.Compare(padded(a), padded(b)), strings.Compare(a, b))
}

// inNaturalOrder returns the labels' indices.
func inNaturalOrder(labels []string) []int {
	order := lists.Range(len(labels))
	slices.SortFunc(order, func(a, b int) int { return compareLabels(labels[a], labels[b]) })
	return order
}

// palette colours samples by a column. Its zero value colours none.
type palette struct {
	Column
	// Either numbers are shaded, or labels get a colour each.
	numbers map[string]float64
	labels  []string
	note    string
}

// newPalette shades many different numbers, and otherwise colours the commonest labels.
func newPalette(column Column) palette {
	p := palette{Column: column}
	counts := map[string]int{}
	for _, cell := range column.Cells {
		counts[cell]++
	}
	delete(counts, "")
	p.labels = slices.Sorted(maps.Keys(counts))
	if len(counts) > chart.MostLabels && !column.Labelled {
		p.numbers = quantities(counts)
	}
	if len(counts) > chart.MostLabels {
		slices.SortStableFunc(p.labels, func(a, b string) int { return counts[b] - counts[a] })
		p.labels = p.labels[:chart.MostLabels]
	}
	if len(counts) > chart.MostLabels && p.numbers == nil {
		p.note = fmt.Sprintf(" The %d commonest of %s labels of %s have colours; the rest are grey.", chart.MostLabels, integer(len(counts)), column.Name)
	}
	slices.SortFunc(p.labels, compareLabels)
	return p
}

func (p palette) of(rows []int) chart.Colouring {
	cells := lists.Pick(p.Cells, rows)
	switch {
	case cells == nil:
		return chart.Colouring{}
	case p.numbers != nil:
		return chart.Colouring{Name: p.Name, Shades: lists.Map(cells, func(cell string) float64 { return p.numbers[cell] })}
	}
	return chart.Colouring{Name: p.Name, Labels: p.labels, Groups: lists.Map(cells, func(cell string) int { return slices.Index(p.labels, cell) })}
}

// quantities reads the cells as numbers. It gives nil if they are labels: words, 1_11, or 1.1 beside 1.10.
func quantities(cells map[string]int) map[string]float64 {
	numbers, seen := map[string]float64{"": math.NaN()}, map[float64]bool{}
	for cell := range cells {
		v, err := strconv.ParseFloat(cell, 64)
		if err != nil || strings.Contains(cell, "_") || seen[v] && v != math.Trunc(v) {
			return nil
		}
		numbers[cell], seen[v] = v, true
	}
	return numbers
}
