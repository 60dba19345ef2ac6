package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const mostPairs = 10

func pairsOf(views int) (pairs [][2]int) {
	for i := range views {
		for j := i + 1; j < views && len(pairs) < mostPairs; j++ {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	return pairs
}

// pointsPerScatter shares a budget, which keeps the page small, among all scatter plots.
func pointsPerScatter(models []*model) int {
	const budget, fewest, most = 30_000, 50, 2000
	scatters := 0
	for _, m := range models {
		scatters += len(pairsOf(len(m.fit.Views))) * min(m.dimensions(), mostDimensions)
	}
	return min(most, max(fewest, budget/max(scatters, 1)))
}

// scatters are a model's score plots, which all show the same samples.
type scatters struct {
	*model
	// rows number the training and then the held-out samples.
	rows []int
	// style has all but the axes and the coordinates.
	style chart.Scatter
	note  string
}

func newScatters(m *model, points int) scatters {
	trained, _ := m.fit.Views[0].Scores.Dims()
	all := trained
	if !slices.ContainsFunc(m.fit.Views, func(v results.FitView) bool { return v.HoldoutScores == nil }) {
		all += len(m.fit.HoldoutIDs)
	}
	s := scatters{model: m, rows: lists.Range(all)}
	if all > points {
		s.rows = slices.Sorted(slices.Values(numeric.NewRand(0, "thinning", 0).Perm(all)[:points]))
		s.note = fmt.Sprintf(" Thinned at random to %s of %s samples.", integer(points), integer(all))
	}
	if all > trained {
		s.style.HeldOut = lists.Map(s.rows, func(row int) bool { return row >= trained })
	}
	if m.data.Colours != nil {
		s.style.ColourLabel = m.data.ColourBy
		s.colour(m.data.Colours)
	}
	return s
}

// colour shades many different numbers, and otherwise gives the commonest labels a colour each.
func (s *scatters) colour(cells []string) {
	counts := map[string]int{}
	for _, cell := range cells {
		counts[cell]++
	}
	delete(counts, "")
	numbers := quantities(counts)
	if len(counts) > chart.MostLabels && numbers != nil {
		s.style.Shades = lists.Map(s.rows, func(row int) float64 { return numbers[cells[row]] })
		return
	}
	labels := slices.Sorted(maps.Keys(counts))
	if len(labels) > chart.MostLabels {
		slices.SortStableFunc(labels, func(a, b string) int { return counts[b] - counts[a] })
		s.note += fmt.Sprintf(" The %d commonest of %s labels have colours; the rest are grey.", chart.MostLabels, integer(len(labels)))
		labels = slices.SortedFunc(slices.Values(labels[:chart.MostLabels]), strings.Compare)
	}
	s.style.Labels = labels
	s.style.Groups = lists.Map(s.rows, func(row int) int { return slices.Index(labels, cells[row]) })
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

func (s scatters) figures(d int) (figures []*figure) {
	scores := func(view results.FitView) []float64 {
		trained, _ := view.Scores.Dims()
		return lists.Map(s.rows, func(row int) float64 {
			if row < trained {
				return view.Scores.At(row, d)
			}
			return view.HoldoutScores.At(row-trained, d)
		})
	}
	for _, pair := range pairsOf(len(s.fit.Views)) {
		x, y, plot := s.fit.Views[pair[0]], s.fit.Views[pair[1]], s.style
		plot.XLabel, plot.YLabel, plot.X, plot.Y = x.Name+" score", y.Name+" score", scores(x), scores(y)
		figures = append(figures, &figure{
			name: fmt.Sprintf("%s_scores_%s_%s_dim%d", s.name(), x.Name, y.Name, d+1), chart: plot,
			Caption: fmt.Sprintf("Scores of %s and %s in dimension %d.%s", x.Name, y.Name, d+1, s.note),
		})
	}
	return figures
}
