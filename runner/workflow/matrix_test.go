package workflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/runner/workflow"
)

func TestMatrixMakesSteps(t *testing.T) {
	inStudyFolder(t)
	const two = "  m: {type: fit, matrix: {estimator: [rCCA, MCCA]}}\n"
	long := strings.Repeat("x", 60)
	for _, c := range []struct{ name, steps, set, want string }{
		{
			"combinations", "  m: {type: fit, matrix: {estimator: [rCCA, MCCA], params.c: [0.1, [0, 1]]}}", "",
			"m-rCCA-0.1[study] m-rCCA-0_1[study] m-MCCA-0.1[study] m-MCCA-0_1[study]",
		},
		{
			"repeated and gathered", "  r: {type: report, input: t}\n  t: {type: permtest, input: m}\n" + two, "",
			"m-rCCA[study] t-rCCA[m-rCCA] m-MCCA[study] t-MCCA[m-MCCA] r[t-rCCA t-MCCA]",
		},
		{"one variant", two + "  t: {type: permtest, input: m-MCCA}", "", "m-rCCA[study] m-MCCA[study] t[m-MCCA]"},
		{
			"inputs", `  p: {type: preprocess, ops: [pca: 2], matrix: {ops.0.pca: [2, 3]}}
  m: {type: fit, estimator: MCCA, matrix: {input: [study, p]}}`, "",
			"p-2[study] p-3[study] m-study[study] m-p-2[p-2] m-p-3[p-3]",
		},
		{"recipes", "  p: {type: preprocess, matrix: {ops: [standardize, [log1p, pca: 2]]}}", "", "p-standardize[study] p-log1p_pca_2[study]"},
		{"types", "  m: {type: fit, estimator: MCCA}\n  t: {input: m, matrix: {type: [permtest, bootstrap]}}", "", "m[study] t-permtest[m] t-bootstrap[m]"},
		{
			"odd values", "  m: {type: fit, estimator: MCCA}\n  r: {type: report, matrix: {title: [a/b, A b., null, '?', " + long + ", " + long + "y]}}", "",
			"m[study] r-a_b[m] r-A_b_2[m] r-default[m] r-none[m] r-" + long[:48] + "[m] r-" + long[:46] + "_2[m]",
		},
		{"set a value", two, "m.matrix.estimator=MCCA", "m-MCCA[study]"},
		{"set a new path", "  m: {type: fit, estimator: MCCA}", "m.matrix.params.c=[0, 1]", "m-0[study] m-1[study]"},
		{"remove a path", "  m: {type: fit, estimator: MCCA, matrix: {params.c: [0, 1]}}", "m.matrix.params.c=", "m[study]"},
	} {
		write(t, "study.yaml", head+c.steps)
		var overrides []string
		if c.set != "" {
			overrides = append(overrides, c.set)
		}
		flow, err := workflow.Load("study.yaml", estimators, overrides...)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		var got []string
		for _, step := range flow.Steps {
			got = append(got, fmt.Sprint(step.Name, "[", strings.Join(step.Inputs, " "), "]"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestMatrixMistakeIsReportedOnce(t *testing.T) {
	inStudyFolder(t)
	numbers := func(count int) string {
		text := "[1"
		for i := 2; i <= count; i++ {
			text += fmt.Sprint(", ", i)
		}
		return text + "]"
	}
	// The matrix's second path is on line 10.
	const start = "  m:\n    type: fit\n    estimator: MCCA\n    matrix:\n      random_state: [1, 2]\n      "
	var huge string
	for i := range 40 {
		huge += fmt.Sprint("a", i, ": ", numbers(10), "\n      ")
	}
	for _, c := range []struct{ steps, want string }{
		{start + "params.c:\n      - 0\n      - 7", `12:9: step "m-1-7": c must be`},
		{start + "params.cc: " + numbers(300), `10:7: step "m-1-1": unknown parameter "cc"`},
		{start + "estimator: [rCCA, MCA]", `10:25: step "m-1-MCA": unknown estimator`},
		{start + "input: [stud]", `10:15: step "m-1-stud": unknown input "stud"`},
		{start + "estimator.x: [1, 2]", `10:7: step "m": there is no "x" in "MCCA"`},
		{start + "cv: []\n  t: {type: permtest, input: m}", `10:11: step "m": the matrix has no values for cv`},
		{start + "cv: [3, 3]\n  t: {type: permtest, input: m-1-3}", `10:15: step "m": the matrix has this value of cv twice`},
		{start + "matrix.cv: [3]", `10:7: step "m": a matrix cannot vary "matrix.cv"`},
		{start + "\n  m-1: {type: report}", `5:3: step "m": the name "m-1" is also used on line 11`},
		{start + "\n  t: {type: permtest, input: m, n_permutations: x}", `11:49: step "t-1": n_permutations must be`},
		{start + "\n  t: {type: fit, input: m}", `11:25: step "t-1": "m" is a fit step`},
		{start + huge, `8:5: step "m": its variants take the workflow over the limit of 1000 steps`},
		{start + "cv: " + numbers(300) + "\n  t: {type: permtest, input: m}", `11:3: step "t": its variants take the workflow over`},
		{"  m: {type: fit, matrix: [a]}", `5:26: step "m": matrix must be a map`},
		{"  p: {type: preprocess, input: p, matrix: {ops: [log1p, standardize]}}", `5:25: step "p-log1p": the inputs form a cycle`},
	} {
		_, err := loadText(t, head+c.steps)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "study.yaml:"+c.want) || strings.Contains(got, "\n") {
			t.Errorf("got %s\nwant only %s", got, c.want)
		}
	}
}
