package workflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/runner/workflow"
)

// withData puts a data set at the start of line 3, after "  d: ".
func withData(data string) string {
	return "version: 1\ndata:\n  d: " + data + "\nsteps: {m: {type: fit, estimator: MCCA}}"
}

// badWorkflows list every message, less the file's name, so follow-on noise fails too.
var badWorkflows = []struct {
	name, text string
	want       []string
}{
	{"empty", "# nothing\n", []string{
		` the file is empty; a workflow needs version, data and steps`,
	}},
	{"not a map", "- a\n", []string{
		`1:1: a workflow is a map with the keys version, data and steps, not a list`,
	}},
	{"second document", head + "---\nseed: 1", []string{
		`5:1: a second YAML document starts here; a workflow is one document, so remove the "---"`,
	}},
	{"tab", head + "\tm: {type: fit}", []string{
		`5:1: this line is indented with a tab; YAML needs spaces`,
	}},
	{"tab after spaces", head + "  m:\n    type: fit\n  \testimator: MCCA", []string{
		`7:3: this line is indented with a tab; YAML needs spaces`,
	}},
	{"Latin-1", head + "  caf\xe9: {}", []string{
		`5:6: this is not UTF-8 text; save the file with the UTF-8 encoding`,
	}},
	{"open bracket", head + "  m: {type: fit\n  n: {}", []string{
		`5: invalid YAML: did not find expected ',' or '}'; check the indentation, brackets and quotes from this line on`,
	}},
	{"bad indentation", head + "  m:\n    type: fit\n      estimator: MCCA", []string{
		`7: invalid YAML: mapping values are not allowed in this context; check the indentation, and put quotes around text that holds ": "`,
	}},
	{"bare glob", head + "  m: [*_id]", []string{
		` invalid YAML: unknown anchor '_id' referenced; put quotes around text that starts with "*"`,
	}},
	{"alias cycle", "data: &a [*a]", []string{
		`1:11: the alias *a contains itself`,
	}},
	{"top level", "version: 2\nseed: -1\nstep: {}", []string{
		`1:1: missing "data" (the data sets, by name)`,
		`1:10: this ccaflow reads workflows of version 1, not 2`,
		`2:7: seed must be at least 0, not -1`,
		`3:1: unknown key "step"; did you mean "steps"?`,
	}},
	{"no version", "data: {}\nsteps: []", []string{
		`1:1: missing "version" (the format's version, which is 1)`,
		`1:7: data needs at least one data set`,
		`2:8: steps must be a map of keys and values, not a list`,
	}},
	{"misspelt data", "version: 1\ndate: {}\nsteps:\n  m: {type: fit, input: study}", []string{
		`2:1: unknown key "date"; did you mean "data"?`,
	}},
	{"duplicate and odd keys", head + `  m: {type: fit, estimator: MCCA, type: fit, [a]: 1, <<: 3}
  m: {}
  r: {type: report, title: !draft one}`, []string{
		`5:35: duplicate key "type"; it is also on line 5`,
		`5:46: a key must be a name, not a list`,
		`5:54: << merges maps, not "3"`,
		`6:3: duplicate key "m"; it is also on line 5`,
		`7:28: YAML tags such as !draft are not supported; put quotes around text that starts with "!"`,
	}},
	{"step types", head + `  a: {type: serch, cv: 1}
  b: {estimator: MCCA}
  c: fit
  d: {type: permtest, input: a}
  e: {type: fit, input: a}`, []string{
		`5:13: step "a": unknown type "serch"; did you mean "search"?`,
		`6:3: step "b": missing "type"; choose from preprocess, fit, search, permtest, bootstrap, curve, evaluate, compare, report`,
		`7:6: step "c": a step must be a map of keys and values, not "fit"`,
	}},
	{"misspelt keys", head + `  m: {type: search, estimater: MCCA, paramgrid: {}, cv: {folds:3}}
  p: {type: permtest, inputs: m}`, []string{
		`5:21: step "m": unknown key "estimater"; did you mean "estimator"?`,
		`5:38: step "m": unknown key "paramgrid"; did you mean "param_grid"?`,
		`5:58: step "m": "folds:3" needs a space after the colon: folds: 3`,
		`6:23: step "p": unknown key "inputs"; did you mean "input"?`,
	}},
	{"scalars", head + `  m: {type: fit, estimator: MCCA}
  a: {type: permtest, input: m, n_permutations: 2.7}
  b: {type: permtest, input: m, n_permutations: "10"}
  c: {type: permtest, input: m, n_permutations: 1e9}
  d: {type: permtest, input: m, n_permutations: .inf}
  e: {type: permtest, input: m, method: exact}
  f: {type: permtest, input: m, save_null_loadings: 1}
  g: {type: permtest, input: m, random_state: {a: 1}}`, []string{
		`6:49: step "a": n_permutations must be an integer, not 2.7`,
		`7:49: step "b": n_permutations must be an integer, not the quoted text "10"`,
		`8:49: step "c": n_permutations must be at least 1 and at most 10000000, not 1e+09`,
		`9:49: step "d": n_permutations must be an integer, not ".inf"`,
		`10:41: step "e": method must be one of auto, simple, stepwise, cv, holdout, not "exact"`,
		`11:53: step "f": save_null_loadings must be true or false, not 1`,
		`12:47: step "g": random_state must be an integer, not a map`,
	}},
	{"inputs", head + `  m: {type: fit, estimator: MCCA, input: stuudy}
  a: {type: permtest, input: study}
  b: {type: fit, input: m}
  c: {type: permtest}
  d: {type: permtest, input: [m, b]}
  e: {type: report, input: [m, m, e]}`, []string{
		`5:42: step "m": unknown input "stuudy"; did you mean "study"?`,
		`6:30: step "a": "study" is a data set, but a permtest step takes a fit step or a search step`,
		`7:25: step "b": "m" is a fit step, but a fit step takes a data set, a preprocess step or a search step`,
		`8:3: step "c": missing "input"; choose from m, b`,
		`9:30: step "d": a permtest step needs one input, not 2`,
		`10:32: step "e": the input "m" is given twice`,
		`10:35: step "e": "e" is a report step, but a report step takes a preprocess step, a fit step, a search step, a permtest step, a bootstrap step, a curve step, an evaluate step or a compare step`,
	}},
	{"nothing to report", head + `  r: {type: report}`, []string{
		`5:3: step "r": a report step takes a preprocess step, a fit step, a search step, a permtest step, a bootstrap step, a curve step, an evaluate step or a compare step, and the workflow has none`,
	}},
	{"cycle", head + `  m: {type: fit, input: b, estimator: MCCA, params: {c__gene: 0.5, c: [0, 0, 0]}}
  a: {type: preprocess, input: b, ops: center}
  b: {type: preprocess, input: a, ops: center}`, []string{
		`7:25: step "b": the inputs form a cycle: b -> a -> b`,
	}},
	{"two data sets", "version: 1\ndata: {a: &d {views: {x: gene.csv, y: lipid.csv}}, b: *d}\nsteps:\n  m: {type: fit, estimator: MCCA}", []string{
		`4:3: step "m": missing "input"; choose from a, b`,
	}},
	{"names", head + `  study: &m {type: fit, estimator: MCCA}
  ../up: *m
  .hidden: *m
  RUN.json: *m
  Model: *m
  model: *m
  "\u00e9": *m
  "e\u0301": *m
  "": *m`, []string{
		`5:3: the name "study" is also used on line 3; data sets and steps need names of their own`,
		`6:3: the name "../up" cannot hold "/"; use letters, digits, spaces, "_", "-" and "."`,
		`7:3: the name ".hidden" cannot start or end with a dot or a space`,
		`8:3: the name "RUN.json" is taken by the record of the run`,
		`10:3: the name "model" and "Model" on line 9 are the same file name on some systems; change one`,
		"12:3: the name \"e\u0301\" and \"é\" on line 11 are the same file name on some systems; change one",
		`13:3: the name "" is empty`,
	}},
	{"estimators", head + `  a: {type: fit}
  b: {type: fit, estimator: MCA, params: {x: 1}}
  c: {type: fit, estimator: PartialCCA}
  d: {type: fit, estimator: PartialCCA, params: {partials: age}}
  e: {type: fit, estimator: PartialCCA, params: {partial: age}}`, []string{
		"5:3: step \"a\": missing \"estimator\"; `ccaflow estimators` lists them",
		`6:29: step "b": unknown estimator "MCA"; did you mean "MCCA"?`,
		`7:3: step "c": PartialCCA's parameter partials is required`,
		`8:50: step "d": partials needs a table of samples; add "samples" to data set "study"`,
		`9:50: step "e": unknown parameter "partial"; did you mean "partials"?`,
	}},
	{"three views", "version: 1\ndata: {d: {views: {x: gene.csv, y: gene.csv, z: gene.csv}}}\nsteps:\n  m: {type: fit, estimator: rCCA}", []string{
		`4:29: step "m": rCCA takes two views, not 3; use MCCA`,
	}},
	{"params", head + `  m:
    type: fit
    estimator: MCCA
    params:
      componets: 2
      c: [0.1, 2, 0.3]
      c__gen: 0.1
      c__2: 0.1
      c__gene: [0.1]
      c__0: 0.1
      tol__0: 1
      tol: .nan
      latent_dimensions: 2.7`, []string{
		`9:7: step "m": unknown parameter "componets"; did you mean "components"?`,
		`10:10: step "m": c has 3 values for 2 views; give one value, or a list with one for each of gene, lipid`,
		`10:16: step "m": c must be at least 0 and at most 1, not 2`,
		`11:7: step "m": c__gen: unknown view "gen"; did you mean "gene"?`,
		`12:7: step "m": c__2: there is no view 2; the views are numbered 0 to 1`,
		`13:16: step "m": c__gene must be a number, not a list`,
		`14:7: step "m": c__gene and c__0 set the same view; keep one`,
		`15:7: step "m": tol has one value for all views; write "tol", not "tol__0"`,
		`16:12: step "m": tol must be a number, not ".nan"`,
		`17:26: step "m": latent_dimensions must be an integer, not 2.7`,
	}},
	{"grids", head + `  s:
    type: search
    estimator: MCCA
    cv: 1
    param_grid:
      - {c: []}
      - {c: [0.5, 1.5, [1]]}
      - {c: {gene: [0.1]}}
      - c
  t: {type: search, estimator: PartialCCA, param_grid: {partials: [a, b]}}
  u: {type: search, estimator: MCCA}
  v: {type: search, estimator: MCCA, param_grid: []}`, []string{
		`8:9: step "s": folds must be at least 2 and at most 10000, not 1`,
		`10:10: step "s": c has no values to try`,
		`11:19: step "s": c must be at least 0 and at most 1, not 1.5`,
		`11:24: step "s": c has 1 value for 2 views; give one value, or a list with one for each of gene, lipid`,
		`12:13: step "s": c must be a list of values, not a map; to search one view, write c__VIEW`,
		`13:9: step "s": param_grid must be a map of keys and values, not "c"`,
		`14:57: step "t": partials names confounds, which cannot be searched; move it to params`,
		`15:3: step "u": missing "param_grid" (the values to try for each parameter)`,
		`16:50: step "v": param_grid is an empty list; give a map from parameters to lists of values`,
	}},
	{"fit of a search", head + `  s: {type: search, estimator: MCCA, param_grid: {}}
  m: {type: fit, input: s, estimator: MCCA, params: {c: 1}}`, []string{
		`6:28: step "m": the search "s" supplies the estimator, its parameters and any outcome; remove "estimator"`,
		`6:45: step "m": the search "s" supplies the estimator, its parameters and any outcome; remove "params"`,
	}},
	{"operations", head + `  p:
    type: preprocess
    ops:
      - standardise
      - regress_out: [age]
      - center: {views: [gen, 2, ~]}
      - center: {views: []}
      - center: yes
      - {center: , views: gene}
      - [center]`, []string{
		`8:9: step "p": unknown operation "standardise"; did you mean "standardize"?`,
		`9:9: step "p": regress_out needs a table of samples; add "samples" to data set "study"`,
		`10:26: step "p": unknown view "gen"; did you mean "gene"?`,
		`10:31: step "p": there is no view 2; the views are numbered 0 to 1`,
		`10:34: step "p": views has an empty item`,
		`11:25: step "p": views is an empty list; leave it out to take all`,
		`12:17: step "p": center must be a map of keys and values, not "yes"`,
		`13:20: step "p": an operation is a map with one key; indent "views" under "center", or start a new item with "-"`,
		`14:9: step "p": an operation is a name, or a map from one name to its options`,
	}},
	{"one view", withData(`{views: {a: gene.csv}}`), []string{
		`4:35: step "m": MCCA relates views, and data set "d" has only one; add another, or use DIABLO with an outcome`,
	}},
	{"list of views", withData(`{views: [gene.csv, lipid.csv]}`), []string{
		`3:14: data set "d": views must be a map from names to files, such as {gene: gene.csv}, not a list`,
	}},
	{"files", withData(`{views: {a: genes.csv, b: ., c: raw/c.csv, d: , e: {paht: gene.csv}, A: {path: gene.csv, decimal: x}}}`), []string{
		`3:18: data set "d": "genes.csv": no such file; did you mean "gene.csv"?`,
		`3:32: data set "d": ".": this is a folder, not a file, and it lacks the matrix.mtx of a 10x folder; for a file of each sample, put a * in the path`,
		`3:38: data set "d": "raw/c.csv": there is no folder "raw"`,
		`3:49: data set "d": "d" needs the path of a file`,
		`3:58: data set "d": unknown key "paht"; did you mean "path"?`,
		`3:75: data set "d": the name "A" and "a" on line 3 are the same file name on some systems; change one`,
		"3:75: data set \"d\": `decimal` must be \".\" or \",\", not \"x\"",
	}},
	{"no samples", withData(`{views: {a: gene.csv, b: lipid.csv}, blocks: litter, holdout: {column: site}}`), []string{
		`3:43: data set "d": blocks needs a table of samples; add "samples" to data set "d"`,
		`3:59: data set "d": holdout needs both column and value`,
		`3:69: data set "d": a holdout by column needs a table of samples; add "samples" to data set "d"`,
	}},
	{"misspelt samples", withData(`{views: {a: gene.csv, b: lipid.csv}, sample: design.csv, blocks: litter}`), []string{
		`3:43: data set "d": unknown key "sample"; did you mean "samples"?`,
	}},
	{"two holdouts", withData(`{views: {a: gene.csv, b: lipid.csv}, holdout: {fraction: 1, column: site}}`), []string{
		`3:43: data set "d": holdout takes exactly one of: fraction; column and value; views`,
		`3:63: data set "d": fraction must be above 0 and below 1, not 1`,
	}},
	{"holdout views", withData(`{views: {a: gene.csv, b: lipid.csv}, holdout: {views: {a: gene.csv, other: gene.csv}}}`), []string{
		`3:74: data set "d": unknown view "other"; choose from a, b`,
	}},
}

func TestBadWorkflows(t *testing.T) {
	inStudyFolder(t)
	for _, c := range badWorkflows {
		t.Run(c.name, func(t *testing.T) {
			_, err := loadText(t, c.text)
			want := "study.yaml:" + strings.Join(c.want, "\nstudy.yaml:")
			if err == nil || err.Error() != want {
				t.Errorf("got\n%v\nwant\n%s", err, want)
			}
		})
	}
}

func TestMissingWorkflow(t *testing.T) {
	inStudyFolder(t)
	write(t, "study.yaml", "")
	_, err := workflow.Load("study.yml", estimators)
	workflow.Equal(t, fmt.Sprint(err), `study.yml: no such file; did you mean "study.yaml"?`)
}

func TestLimits(t *testing.T) {
	inStudyFolder(t)
	numbered := func(format string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	values := "[" + strings.Repeat("1, ", 50) + "]"
	grid := fmt.Sprintf("{c: %[1]s, tol: %[1]s, components: %[1]s}", values)
	for want, text := range map[string]string{
		"over the limit of 4 MiB":             strings.Repeat("#", workflow.MaxFileBytes+1),
		"nested more than 32 deep":            strings.Repeat("[", 40) + strings.Repeat("]", 40),
		"over the limit of 1000000 values":    "- &a0 x\n" + numbered("- &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]\n", 20),
		"or 16 MiB of text":                   "[&a " + strings.Repeat("x", 1<<16) + strings.Repeat(", *a", 300) + "]",
		"1001 steps are over the limit":       head + numbered("  s%d: %d\n", workflow.MaxSteps+1),
		"101 views are over the limit":        withData("{views: {" + numbered("v%d: %d, ", workflow.MaxViews+1) + "}}"),
		"over the limit of 100000 candidates": head + "  s: {type: search, estimator: MCCA, param_grid: " + grid + "}",
		"over the limit of 128 bytes":         head + "  " + strings.Repeat("é", 65) + ": {type: fit, estimator: MCCA}",
		"stopped after 200 problems":          numbered("k%d: %d\n", 1000),
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}
