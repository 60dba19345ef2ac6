package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// initProject has the views x.csv and y.csv, of the samples m01 to m30.
func initProject(t *testing.T) project {
	t.Helper()
	p := newProject(t)
	p.check(os.CopyFS(p.dir, os.DirFS("testdata/cases/fit-lone-class")))
	return p
}

// draft runs init, requires that its workflow is valid, and returns that.
func (p project) draft(args ...string) string {
	text, log, code := p.attempt(append([]string{"init"}, args...)...)
	require.Zero(p, code, log)
	p.write("draft.yaml", text)
	p.ccaflow("validate", "draft.yaml")
	return text
}

func TestInitKeepsWhatItIsTold(t *testing.T) {
	t.Parallel()
	p := initProject(t)
	text := p.draft("left={path: x.csv, columns: [x1, x2], delimiter: comma, missing: []}", "right={path: x.csv, columns: [x3, x4], header: true}", "--samples", "{path: s.csv, id: id}")
	assert.Regexp(t, `(?s)left:  # features: 2.*columns: \[x1, x2\].*delimiter: comma.*missing: \[\].*right:.*header: true.*samples:.*id: id`, text)

	// Its heading alone would turn this file.
	p.write("a=b.csv", "protein"+p.read("y.csv")[len("id"):])
	assert.NotContains(t, p.draft("x.csv", "{path: a=b.csv, transpose: false}"), "transpose")

	for want, args := range map[string][]string{
		`unknown key "shet"`:   {"{path: x.csv, shet: 1}", "y.csv"},
		"cannot name the view": {"a=x.csv", "a=y.csv"},
		"survival needs both":  {"x.csv", "--samples", "s.csv", "--outcome", "{time: kind}"},
	} {
		_, log, code := p.attempt(append([]string{"init"}, args...)...)
		assert.Equal(t, exitBadInput, code)
		assert.Contains(t, log, want)
	}
}

func TestInitDraftsAssembledViews(t *testing.T) {
	t.Parallel()
	p := initProject(t)
	long := "sample,assay,value\n"
	p.check(os.Mkdir(p.path("links"), 0o750))
	for i := 1; i <= 30; i++ {
		long += fmt.Sprintf("m%02d,a,%d.5\nm%02[1]d,b,%[3]d.25\n", i, i*7%11, i*5%13)
		p.write(fmt.Sprintf("links/m%02d.csv", i), fmt.Sprintf("1,0.%d,0.%d\n0.%[1]d,1,0.%[3]d\n0.%[2]d,0.%[3]d,1\n", i, i*7%11, i*5%13))
	}
	assert.Regexp(t, `(?s)links:  # features: 3.*triangle: upper`, p.draft("links/*.csv", "y.csv"))

	// Its rows could as well be visits, so init asks, and says what to answer.
	p.write("long.csv", long)
	const answer = "{path: long.csv, id: sample, long: {feature: assay, value: value}}"
	_, log, code := p.attempt("init", "long.csv", "y.csv")
	require.Equal(t, exitBadInput, code)
	require.Contains(t, log, "'"+answer+"'")
	assert.Contains(t, p.draft(answer, "y.csv"), "long:  # features: 2")
}

func TestInitDraftsSurvivalOfThoseWhoHaveIt(t *testing.T) {
	t.Parallel()
	p := initProject(t)
	design := "id,years,died\nThe patient,Time on study,Has died\nm01,unknown,1\nm02,3,\n"
	for i := 3; i <= 30; i++ {
		design += fmt.Sprintf("m%02d,%d.5,%d\n", i, i*7%11, i%2)
	}
	p.write("s.csv", design)
	text := p.draft("x.csv", "--samples", "s.csv", "--outcome", "{time: years, event: died}")
	assert.Regexp(t, `(?s)# 28 samples.*names: id.*missing: \[unknown\].*where:.*years: \{present: true\}.*outcome: \{time: years, event: died\}`, text)
}
