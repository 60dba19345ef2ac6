package audit

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ccaflow/ccaflow/runner/lists"
)

var outcomes = []string{"two-classes", "three-classes", "numeric-outcome"}

// ingredients serve both generators, and apply in this order. Most exclusions keep a world null: noise that
// differs in spread, for one, shifts the mean of counts, and so truly relates two views of them.
var ingredients = []ingredient{
	{name: "three-views", chance: 0.25, add: (*world).addView},
	{name: "wide", chance: 0.2, add: func(w *world) { w.views[0].x = w.noise(w.rows, 120) }},

	{name: "groups", chance: 0.45, add: addSubjects},
	// Only the folds' groups name the subjects, where otherwise the data set's blocks do.
	{name: "cv-groups", chance: 0.5, needs: []string{"groups"}},
	// The outcome varies inside subjects, and center_within removes their means.
	{name: "paired", chance: 0.3, needs: []string{"groups"}},

	{name: "spread", chance: 0.25, dependent: true, add: addPoorSamples},
	{name: "sites", chance: 0.25, excludes: []string{"paired"}, dependent: true, add: func(w *world) {
		order := w.random.Perm(w.rows / w.visits)
		addSites(w, func(row int) int { return order[row/w.visits] % 3 })
	}},
	// Test rows come from sites that the training rows lack.
	{name: "new-sites", chance: 0.3, excludes: []string{"paired", "sites"}, dependent: true, add: func(w *world) { addSites(w, w.part) }},
	// center_within centres and scales each of those sites, in place of regress_out.
	{name: "site-scaling", chance: 0.3, needs: []string{"new-sites"}, excludes: []string{"groups"}, add: func(w *world) { w.confounds = nil }},
	{name: "age", chance: 0.5, add: addAge},
	// One real factor, so that there is a second dimension, a third view and other features to claim wrongly.
	{name: "factor", chance: 0.2, dependent: true, add: addFactor},

	{name: "two-classes", chance: 0.35, add: func(w *world) { addClasses(w, 2) }},
	{name: "three-classes", chance: 0.35, excludes: outcomes, add: func(w *world) { addClasses(w, 3) }},
	{name: "numeric-outcome", chance: 0.5, excludes: outcomes, add: func(w *world) { w.addUnrelated("outcome") }},

	{name: "counts", chance: 0.35, excludes: []string{"factor"}, add: sequence},
	// All views are counts, and a sample that is sequenced deeply in one is so in the others.
	{name: "depth", chance: 0.9, needs: []string{"counts"}, excludes: []string{"spread", "age"}, dependent: true},
	{name: "amounts", chance: 0.15, excludes: []string{"counts"}, add: exponentiate},
	{name: "gaps", chance: 0.3, excludes: []string{"depth"}, add: func(w *world) {
		w.addGaps(func(_, feature int) bool { return feature > 0 && w.random.Float64() < 0.08 })
	}},
	// A quarter of the samples lack the same features, in every view.
	{name: "missed-visit", chance: 0.4, excludes: []string{"counts"}, dependent: true, add: func(w *world) {
		order := w.random.Perm(w.rows)
		w.addGaps(func(row, feature int) bool { return feature > 1 && order[row] < w.rows/4 })
	}},
	{name: "coded-gaps", chance: 0.25, needs: []string{"gaps", "missed-visit"}, excludes: []string{"amounts"}, add: func(w *world) { w.gapCode = "-999" }},
	// regress_out comes before impute, where otherwise it follows.
	{name: "impute-last", chance: 0.35, needs: []string{"gaps", "missed-visit"}},

	// A fifth of the ages are missing, and regress_out imputes them.
	{name: "unknown-age", chance: 0.15, needs: []string{"age"}, dependent: true, add: func(w *world) {
		for _, row := range w.random.Perm(w.rows)[:w.rows/5] {
			w.samples["age"][row] = ""
		}
	}},

	// The model is a search with outer folds, where otherwise it is a fit.
	{name: "search", chance: 0.4},
	{name: "survival", chance: 0.5, needs: []string{"numeric-outcome"}, add: addEvents},

	// About a third of the samples lack a view, the old more often than the young, and the join is outer.
	{name: "absent", chance: 0.25, add: addAbsence},
	// Such a sample has a row without values, where otherwise it has no row.
	{name: "empty-rows", chance: 0.3, needs: []string{"absent"}, excludes: []string{"counts"}},
}

// addSubjects gives each subject an effect in each view, which tells nothing of its effect in another.
func addSubjects(w *world) {
	w.visits = 2 + w.random.IntN(2)
	w.setColumn("subject", func(row int) string { return fmt.Sprint("p", row/w.visits) })
	for _, v := range w.views {
		effects := w.noise(w.rows/w.visits, v.width())
		v.change(func(i, j int, x float64) float64 { return 0.4*x + effects[i/w.visits][j] })
	}
}

// addPoorSamples makes a tenth of the rows three times as noisy in every view.
func addPoorSamples(w *world) {
	for _, row := range w.random.Perm(w.rows)[:w.rows/10] {
		for _, v := range w.views {
			for j := range v.x[row] {
				v.x[row][j] *= 3
			}
		}
	}
}

// addSites gives each site its own means, and one of three spreads.
func addSites(w *world, site func(row int) int) {
	w.setColumn("site", func(row int) string { return fmt.Sprint("site", site(row)) })
	w.confounds = append(w.confounds, "site")
	for _, v := range w.views {
		means := w.noise(parts, v.width())
		v.change(func(i, j int, x float64) float64 { return x*(0.7+0.35*float64(site(i)%3)) + means[site(i)][j] })
	}
}

func addAge(w *world) {
	age := w.noise(1, w.rows)[0]
	w.setColumn("age", func(row int) string { return number(50 + 10*age[row]) })
	w.confounds = append(w.confounds, "age")
	for _, v := range w.views {
		slopes := w.noise(1, v.width())[0]
		v.change(func(i, j int, x float64) float64 { return x + math.Copysign(1.5, slopes[j])*age[i] })
	}
}

// addFactor loads on the first feature of the first two views.
func addFactor(w *world) {
	for i, factor := range w.noise(1, w.rows)[0] {
		w.views[0].x[i][0] += 3 * factor
		w.views[1].x[i][0] += 3 * factor
	}
}

// loads says whether the factor loads on a feature of a view.
func (w *world) loads(view, feature int) bool { return w.hasAny("factor") && view < 2 && feature == 0 }

// unit is the number of consecutive rows that share an outcome.
func (w *world) unit() int {
	if w.hasAny("paired") {
		return 1
	}
	return w.visits
}

var classNames = []string{"low", "middle", "high"}

// addClasses deals out the labels in short runs, so that no part lacks a class and a paired subject has several.
func addClasses(w *world, classes int) {
	w.classes = classes
	run := 6
	if w.hasAny("paired") {
		run = w.visits
	}
	var labels []int
	for len(labels) < w.rows/w.unit() {
		first := len(labels)
		labels = append(labels, lists.Map(w.random.Perm(run), func(at int) int { return (first + at) % classes })...)
	}
	w.setColumn("outcome", func(row int) string { return classNames[labels[row/w.unit()]] })
}

// addEvents turns the outcome into a time. Two of every three end in the event, so that no part lacks some.
func addEvents(w *world) {
	var events []int
	for len(events) < w.rows/w.unit() {
		events = append(events, w.random.Perm(3)...)
	}
	w.setColumn("event", func(row int) string { return fmt.Sprint(min(1, events[row/w.unit()])) })
	w.setColumn("outcome", func(row int) string { return number(math.Exp(parse(w.samples["outcome"][row]))) })
}

// addUnrelated adds a column of numbers that follows nothing.
func (w *world) addUnrelated(column string) {
	values := w.noise(1, w.rows)[0]
	w.setColumn(column, func(row int) string { return number(values[row/w.unit()]) })
}

// sequence turns the first view into counts of 24 or more features, many of them rare. With depth it does so to all views.
func sequence(w *world) {
	views := w.views[:1]
	if w.hasAny("depth") {
		views = w.views
	}
	depth := w.noise(1, w.rows)[0]
	for _, v := range views {
		extra := w.noise(w.rows, max(0, 24-v.width()))
		for i := range v.x {
			v.x[i] = append(v.x[i], extra[i]...)
		}
		abundance := w.noise(1, v.width())[0]
		abundance[0] = 3 // No row may be empty.
		v.change(func(i, j int, x float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(1 + 1.5*abundance[j] + 0.8*depth[i] + 0.4*x), Src: w.random}.Rand()
		})
		v.traits |= counts | positive | zeros
	}
}

// exponentiate gives every view long-tailed amounts, as intensities are.
func exponentiate(w *world) {
	for _, v := range w.views {
		v.change(func(_, _ int, x float64) float64 { return math.Exp(12 + 0.7*x) })
		v.traits |= positive
	}
}

// addAbsence takes views from single rows or from whole subjects. center_within needs
// two of a subject's rows, and so does a small holdout that is shuffled inside subjects.
func addAbsence(w *world) {
	unit := pick(w.random, 1, w.visits)
	if w.hasAny("paired") || w.hasAll("exchange-within", "holdout") {
		unit = w.visits
	}
	for first := 0; first < w.rows; first += unit {
		chance := 0.3
		if ages := w.samples["age"]; ages != nil && ages[first] != "" {
			chance = 0.6 / (1 + math.Exp((50-parse(ages[first]))/5))
		}
		if w.random.Float64() < chance {
			v := pick(w.random, w.views...)
			v.absent = append(v.absent, lists.Range(first + unit)[first:]...)
		}
	}
}

// addGaps spares counts, whose gaps would be zeros.
func (w *world) addGaps(missing func(row, feature int) bool) {
	for _, v := range w.views {
		if v.traits&counts != 0 {
			continue
		}
		v.change(func(i, j int, x float64) float64 {
			if missing(i, j) {
				return math.NaN()
			}
			return x
		})
		v.traits |= gaps
	}
}
