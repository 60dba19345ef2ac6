package audit

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// properties hold for every trial.
var properties = []struct {
	rule  string
	check func(trial, *results) error
}{
	{"test rows do not change the saved model", sameModel},
	{"test rows do not change the chosen settings", sameSettings},
	{"a test row has the same scores by every route", sameScores},
	{"a row has scores of just the views that it has", scoresFollowViews},
	{"a test row has the same prediction by every route", samePredictions},
	{"an outer fold has the correlations of a holdout of its rows", sameCorrelations},
	{"test rows do not choose their fold's signs", signsFollowTrainingRows},
	{"test rows' labels do not turn one fold against another", sameRelativeSigns},
	{"no subject is on both sides of a split", subjectsStayWhole},
	{"a random holdout has its share of every class", holdoutIsStratified},
	{"compare splits the rows as its model does", compareFollowsModel},
}

// reference is the step whose held-out rows all other routes must agree with.
const reference = inHoldout + asDrawn

// route is another way to the test rows' scores and predictions.
type route struct {
	scoresStep, predictionsStep string
	// prefix starts the names of its files.
	prefix string
	rows   []int
}

const cvPrefix = "cv_"

func (t trial) routes() []route {
	routes := []route{
		{evaluated, evaluated, "", t.testRows()},
		{"transform", "predict", "", t.unchangedRows()},
	}
	for _, change := range t.changes {
		routes = append(routes, route{inFolds + change, inFolds + change, cvPrefix, t.untouched(change)})
		if change != asDrawn {
			routes = append(routes, route{inHoldout + change, inHoldout + change, "holdout_", t.untouched(change)})
		}
	}
	return routes
}

// untouched returns the test rows whose own values a change has left alone.
func (t trial) untouched(change string) []int {
	if change == revalued {
		return t.unchangedRows()
	}
	return t.testRows()
}

func sameModel(t trial, r *results) error {
	read := func(step string) []byte {
		model, err := os.ReadFile(filepath.Join(r.dir, step, "model.ccaflow"))
		r.note(err)
		return model
	}
	for _, change := range t.changes {
		if !bytes.Equal(read(inHoldout+change), read(alone)) {
			return fmt.Errorf("the models of %s and %s differ", inHoldout+change, alone)
		}
	}
	return nil
}

func sameSettings(t trial, r *results) error {
	if !t.hasAny("search") {
		return nil
	}
	want := r.value(reference, "best_params")
	for _, change := range t.changes {
		got := r.value(inFolds+change, "outer_folds", 0, "best_params")
		if got == nil || !reflect.DeepEqual(got, want) {
			return fmt.Errorf("the first outer fold of %s chose %v, and %s chose %v", inFolds+change, got, reference, want)
		}
	}
	return nil
}

func dimension(d int) string { return fmt.Sprint("dim", d+1) }

// scores returns a dimension's scores in each view, with 0 for a row that lacks the view.
func (t trial) scores(r *results, step, prefix string, d int, rows []int) [][]float64 {
	return lists.Map(t.views, func(v *view) []float64 {
		scores := r.table(step, prefix+"scores_"+v.name+".csv").numbers(dimension(d), rows)
		for at, row := range rows {
			if v.lacks(row) {
				scores[at] = 0
			}
		}
		return scores
	})
}

func scoresFollowViews(t trial, r *results) error {
	all := t.inParts(0, parts)
	for _, route := range []route{
		{scoresStep: reference, rows: t.trainingRows()},
		{scoresStep: reference, prefix: "holdout_", rows: t.testRows()},
		{scoresStep: inFolds + asDrawn, prefix: cvPrefix, rows: all},
		{scoresStep: evaluated, rows: t.testRows()},
		{scoresStep: "transform", rows: t.unchangedRows()},
	} {
		for _, v := range t.views {
			file := route.prefix + "scores_" + v.name + ".csv"
			cells := r.table(route.scoresStep, file).cells(dimension(0))
			for _, row := range route.rows {
				if _, scored := cells[id(row)]; scored == v.lacks(row) {
					return fmt.Errorf("%s of step %s is wrong about whether %s has the view", file, route.scoresStep, id(row))
				}
			}
		}
	}
	return nil
}

// counterpart finds a dimension's scores among a step's cross-validated ones. It returns their dimension, which is the
// same but in a factor model, and the sign that takes them closest, in all views alike.
func (t trial) counterpart(r *results, step string, scores [][]float64, d int, rows []int) (place int, sign float64) {
	want := slices.Concat(scores...)
	least := math.Inf(1)
	for other := range dimensions {
		if other != d && !t.estimator.factors {
			continue
		}
		got := slices.Concat(t.scores(r, step, cvPrefix, other, rows)...)
		own := math.Copysign(1, floats.Dot(want, got))
		floats.Scale(own, got)
		// Unlike a correlation, a distance also pairs factors that are empty.
		distance := floats.Distance(want, got, 2)
		if distance < least || sign == 0 || other == d && distance == least {
			least, place, sign = distance, other, own
		}
	}
	return place, sign
}

func sameScores(t trial, r *results) error {
	for _, route := range t.routes() {
		for d := range dimensions {
			want := t.scores(r, reference, "holdout_", d, route.rows)
			place, sign := d, 1.0
			if route.prefix == cvPrefix {
				place, sign = t.counterpart(r, route.scoresStep, want, d, route.rows)
			}
			for v, got := range t.scores(r, route.scoresStep, route.prefix, place, route.rows) {
				floats.Scale(sign, got)
				if err := differ(got, want[v]); err != nil {
					return fmt.Errorf("%s of view %s in %s, against %s: %w", dimension(d), t.views[v].name, route.scoresStep, reference, err)
				}
			}
		}
	}
	return nil
}

func samePredictions(t trial, r *results) error {
	if !t.hasAny(outcomes...) {
		return nil
	}
	// Rounding may break a tie between labels, so their probabilities are compared.
	columns := lists.Map(classNames[:t.classes], func(class string) string { return "p_" + class })
	if t.classes == 0 {
		columns = []string{"prediction"}
	}
	if t.hasAny("survival") {
		columns = []string{"risk"}
	}
	want := r.table(reference, "holdout_predictions.csv")
	for _, route := range t.routes() {
		got := r.table(route.predictionsStep, route.prefix+"predictions.csv")
		for _, column := range columns {
			if err := differ(got.numbers(column, route.rows), want.numbers(column, route.rows)); err != nil {
				return fmt.Errorf("%s in %s, against %s: %w", column, route.predictionsStep, reference, err)
			}
		}
	}
	return nil
}

// sameCorrelations needs a search, since only outer folds have their own correlations in the results.
func sameCorrelations(t trial, r *results) error {
	if !t.hasAny("search") {
		return nil
	}
	return differ(r.numbers(inFolds+asDrawn, "outer_folds", 0, "correlations"), r.numbers(reference, "holdout_correlations"))
}

// signsFollowTrainingRows checks that a fold is signed to agree with the whole model on the fold's training rows.
// If an outcome guides the fit or the search, the whole model may not be the reference, and [sameRelativeSigns] is the only check.
func signsFollowTrainingRows(t trial, r *results) error {
	if t.estimator.guided || t.hasAny("search") && t.hasAny(outcomes...) {
		return nil
	}
	const rounding = 1e-3
	for _, change := range t.changes {
		step := inFolds + change
		for d := range dimensions {
			rows := t.untouched(change)
			place, sign := t.counterpart(r, step, t.scores(r, reference, "holdout_", d, rows), d, rows)
			own := t.consensus(r, reference, d, t.trainingRows())
			whole := t.consensus(r, step, place, t.inParts(0, parts))
			agreement := sign * stat.Correlation(own, lists.Pick(whole, t.trainingRows()), nil)
			if agreement < -rounding {
				return fmt.Errorf("as %s signs %s of its first fold, that correlates %.2f with the whole model on the fold's training rows", step, dimension(d), agreement)
			}
		}
	}
	return nil
}

// consensus is the sum of a step's training scores, each view's centred and of length 1 on the rows that have it.
func (t trial) consensus(r *results, step string, d int, rows []int) []float64 {
	sum := make([]float64, len(rows))
	for _, v := range t.views {
		z := r.table(step, "scores_"+v.name+".csv").numbers(dimension(d), rows)
		own := slices.DeleteFunc(slices.Clone(z), math.IsNaN)
		mean, deviation := stat.PopMeanStdDev(own, nil)
		for at, score := range z {
			if !math.IsNaN(score) {
				sum[at] += (score - mean) / deviation / math.Sqrt(float64(len(own)))
			}
		}
	}
	return sum
}

func subjectsStayWhole(t trial, r *results) error {
	if !t.hasAny("groups") {
		return nil
	}
	var split []string
	// A row that sides lacks takes no part in the split.
	check := func(name string, sides map[string]string) {
		seen := map[string]string{}
		for row, subject := range t.samples["subject"] {
			side, present := sides[id(row)]
			if !present {
				continue
			}
			earlier, known := seen[subject]
			if known && earlier != side {
				split = lists.AppendNew(split, name)
			}
			seen[subject] = side
		}
	}
	sides := map[string]string{}
	for _, file := range []string{"scores_a.csv", "holdout_scores_a.csv"} {
		for _, line := range r.table(atRandom, file).lines {
			sides[line[0]] = file
		}
	}
	check("the holdout", sides)
	files := []string{"folds.csv"}
	if t.hasAny("search") {
		files = append(files, "outer_folds.csv")
	}
	for _, file := range files {
		folds := r.table(atRandom, file)
		for _, column := range folds.header[1:] {
			check(file, folds.cells(column))
		}
	}
	if split != nil {
		return fmt.Errorf("step %s splits subjects in %q", atRandom, split)
	}
	return nil
}

// holdoutIsStratified allows one subject too many or too few of each class.
func holdoutIsStratified(t trial, r *results) error {
	if t.classes == 0 {
		return nil
	}
	held := r.table(atRandom, "holdout_predictions.csv").cells("truth")
	for _, class := range classNames[:t.classes] {
		got := count(slices.Collect(maps.Values(held)), class)
		want := count(t.samples["outcome"], class) * float64(len(held)) / float64(t.rows)
		if got == 0 || math.Abs(got-want) > float64(t.visits) {
			return fmt.Errorf("%v of the %d held-out rows of step %s are %q", got, len(held), atRandom, class)
		}
	}
	return nil
}

func count(labels []string, label string) (n float64) {
	for _, other := range labels {
		if other == label {
			n++
		}
	}
	return n
}

// compareFollowsModel finds compare's folds, which it does not write, by their score.
func compareFollowsModel(t trial, r *results) error {
	key := "cv_correlations"
	if t.hasAny("search") {
		key = "outer_correlations"
	}
	for _, step := range []string{atRandom, inFolds + asDrawn} {
		got := parse(r.table(comparison+step, "comparison.csv").cells("mean_score")[step])
		if err := differ([]float64{got}, []float64{stat.Mean(r.numbers(step, key), nil)}); err != nil {
			return fmt.Errorf("the score in %s, against the mean of the model's %s: %w", comparison+step, key, err)
		}
	}
	return nil
}

// differ allows for solvers that stop within a tolerance, by routes that round differently. Nothing agrees with NaN.
func differ(got, want []float64) error {
	if len(got) != len(want) || len(got) == 0 {
		return fmt.Errorf("%d values for %d", len(got), len(want))
	}
	tolerance := 1e-4 * max(0.01, floats.Norm(want, math.Inf(1)))
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			return fmt.Errorf("%.6g for %.6g", got[i], want[i])
		}
	}
	return nil
}
