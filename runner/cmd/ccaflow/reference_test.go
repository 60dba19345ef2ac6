package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// reference is a study whose figures come from other software, which Source names.
type reference struct {
	Name, Source string
	Views        []string
	// Partials is a file whose columns are all confounds.
	Partials    string
	Standardize bool
	// Samples has the column Outcome. Holdout's files are named test_VIEW.csv.
	Samples, Outcome string
	Holdout          *struct {
		Views   []string
		Samples string
	}
	// TrainRows, if set, holds out the rows after that many.
	TrainRows      int `json:"train_rows"`
	Estimator      string
	Params, Search map[string]any
	// Tolerance is absolute, and reflects how exact the method and its source are.
	Tolerance float64
	Expect    map[string]any
}

func TestReferenceFigures(t *testing.T) {
	files, _ := filepath.Glob("testdata/references/*.json")
	if len(files) == 0 {
		t.Fatal("no reference cases")
	}
	for _, file := range files {
		var cases []reference
		project{t, "."}.readJSON(file, &cases)
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				p := newProject(t)
				c.writeWorkflow(p)
				p.run("out", "--no-cache")
				for key, want := range c.Expect {
					if got, ok := c.holds(p, key, want); !ok {
						t.Errorf("%s is %v, but %s gives %v", key, got, c.Source, want)
					}
				}
			})
		}
	}
}

type object = map[string]any

func viewName(file string) string { return strings.TrimSuffix(path.Base(file), ".csv") }

func (c reference) writeWorkflow(p project) {
	var data, train, held []string
	for _, file := range c.Views {
		name, rows := viewName(file), p.rows(filepath.Join(dataDir, file))
		if c.TrainRows > 0 {
			p.writeRows("held-"+name+".csv", slices.Concat(rows[:1], rows[1+c.TrainRows:]))
			rows, held = rows[:1+c.TrainRows], append(held, name+": held-"+name+".csv")
		}
		p.writeRows(name+".csv", rows)
		train = append(train, name+": "+name+".csv")
	}
	data = append(data, "views: {"+strings.Join(train, ", ")+"}")
	if held != nil {
		data = append(data, "holdout: {views: {"+strings.Join(held, ", ")+"}}")
	}
	if c.Holdout != nil {
		for _, file := range c.Holdout.Views {
			held = append(held, strings.TrimPrefix(viewName(file), "test_")+": $DATA/"+file)
		}
		data = append(data, "samples: $DATA/"+c.Samples, "holdout: {views: {"+strings.Join(held, ", ")+"}, samples: $DATA/"+c.Holdout.Samples+"}")
	}
	if c.Partials != "" {
		data = append(data, "samples: $DATA/"+c.Partials)
		c.Params["partials"] = p.rows(filepath.Join(dataDir, c.Partials))[0][1:]
	}

	model := object{"type": "fit", "input": "study", "estimator": c.Estimator, "params": c.Params}
	if c.Outcome != "" {
		model["outcome"] = c.Outcome
	}
	for key, value := range c.Search {
		model["type"], model[key] = "search", value
	}
	steps := object{"model": model}
	if c.Standardize {
		steps["scaled"], model["input"] = object{"type": "preprocess", "ops": "standardize"}, "scaled"
	}
	text, err := json.Marshal(steps)
	p.check(err)
	p.write("flow.yaml", fmt.Sprintf("version: 1\ndata: {study: {%s}}\nsteps: %s\n", strings.Join(data, ", "), text))
}

// holds returns what the run gave for one expectation, and whether that meets it.
func (c reference) holds(p project, key string, want any) (any, bool) {
	var result object
	p.readJSON("out/model/result.json", &result)
	const scores = "out/model/cv_results.csv"
	got := result[key]
	switch key {
	case "objective_at_most":
		return result["objective"], result["objective"].(float64) <= want.(float64)+c.Tolerance
	case "test_mean_correlation_at_least":
		mean := stat.Mean(flatten(result["holdout_correlations"]), nil)
		return mean, mean >= want.(float64)
	case "holdout_balanced_accuracy_at_least":
		accuracy := result["holdout_metrics"].(object)["balanced_accuracy"].(float64)
		return accuracy, accuracy >= want.(float64)
	case "holdout_predictions":
		const file = "out/model/holdout_predictions.csv"
		if _, labelled := want.([]any)[0].(string); labelled {
			labels := lists.Map(p.rows(file)[1:], func(row []string) any { return row[1] })
			return labels, slices.Equal(labels, want.([]any))
		}
		got = p.column(file, "prediction")
	case "test_correlations":
		got = result["holdout_correlations"]
	case "mean_test_score", "std_test_score", "rank_test_score", "mean_train_score", "iter":
		got = p.column(scores, key)
	case "split_test_scores":
		byCandidate := make([][]float64, len(want.([]any)))
		for fold := range want.([]any)[0].([]any) {
			for i, score := range p.column(scores, fmt.Sprintf("split%d_test_score", fold)) {
				byCandidate[i] = append(byCandidate[i], score)
			}
		}
		got = byCandidate
	case "weights", "loadings", "directions":
		got = c.signedLike(p, key, flatten(want))
	case "support", "nonzero":
		got = c.sparsity(p)[key]
	}
	// A round trip gives got the types that want has.
	text, err := json.Marshal(got)
	p.check(err)
	var plain any
	p.check(json.Unmarshal(text, &plain))
	return plain, near(plain, want, c.Tolerance)
}

// signedLike reads a table for each view, and flips whole dimensions to agree with want.
func (c reference) signedLike(p project, kind string, want []float64) (tables [][][]float64) {
	for _, file := range c.Views {
		_, values := p.table("out/model/" + kind + "_" + viewName(file) + ".csv")
		tables = append(tables, values)
	}
	rows := slices.Concat(tables...)
	k := len(rows[0])
	for d := range k {
		var agreement float64
		for j, row := range rows {
			agreement += row[d] * want[j*k+d]
		}
		for _, row := range rows {
			row[d] *= math.Copysign(1, agreement)
		}
	}
	return tables
}

func (c reference) sparsity(p project) object {
	var (
		support [][]string
		nonzero [][]int
	)
	for _, file := range c.Views {
		features, weights := p.table("out/model/weights_" + viewName(file) + ".csv")
		kept, counts := []string{}, make([]int, len(weights[0]))
		for j, row := range weights {
			for d, weight := range row {
				if weight != 0 {
					kept = append(kept, features[j])
					counts[d]++
				}
			}
		}
		support, nonzero = append(support, slices.Compact(kept)), append(nonzero, counts)
	}
	return object{"support": support, "nonzero": nonzero}
}

func flatten(v any) (numbers []float64) {
	list, ok := v.([]any)
	if !ok {
		return []float64{v.(float64)}
	}
	for _, item := range list {
		numbers = append(numbers, flatten(item)...)
	}
	return numbers
}

// near compares JSON values. Lists of text are sets.
func near(got, want any, tolerance float64) bool {
	switch want := want.(type) {
	case float64:
		got, ok := got.(float64)
		return ok && math.Abs(got-want) <= tolerance
	case []any:
		got, ok := got.([]any)
		for i := 0; ok && i < min(len(got), len(want)); i++ {
			_, isText := want[i].(string)
			ok = isText && slices.Contains(got, want[i]) || near(got[i], want[i], tolerance)
		}
		return ok && len(got) == len(want)
	case object:
		got, ok := got.(object)
		for key := range want {
			ok = ok && near(got[key], want[key], tolerance)
		}
		return ok && len(got) == len(want)
	}
	return got == want
}
