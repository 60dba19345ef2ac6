package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/sdk/numeric"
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

// numbered writes a header, and a line for each of m01 to m30, in which # stands for the sample's number and each ? for a measurement.
func (p project) numbered(name, header string, lines ...string) {
	rng := numeric.NewRand(1, name, 0)
	for i := 1; i <= 30; i++ {
		for _, line := range lines {
			header += "\n" + strings.ReplaceAll(line, "#", fmt.Sprintf("%02d", i))
		}
	}
	for strings.Contains(header, "?") {
		header = strings.Replace(header, "?", fmt.Sprintf("%.3f", 5+rng.Float64()), 1)
	}
	p.write(name, header+"\n")
}

func TestInitTakesAListAsOneView(t *testing.T) {
	t.Parallel()
	p := initProject(t)
	p.numbered("left.csv", "id,a,b,c", "m#,?,?,1")
	p.numbered("right.csv", "id,scanner,a,b,c", "m#,old,?,?,?")
	text := p.draft("brain=[left.csv, {path: right.csv, transpose: false}]", "y.csv", "s.csv")
	assert.Regexp(t, `brain:  # features: 5\s+- path: left.csv\s+exclude: \[c\].*\s+- path: right.csv\s+exclude: \[scanner\]`, text)
	assert.Contains(t, text, "estimator: rCCA")
	assert.Contains(t, text, "samples: s.csv")
	assert.Contains(t, p.refused("init", "[left.csv, {path: right.csv, exclude_samples: [m01]}]", "y.csv"), "the tables of one view must have the same samples")
}

func TestInitDraftsVisits(t *testing.T) {
	t.Parallel()
	p := initProject(t)
	p.numbered("few.csv", "id,visit,a,b", "m#,first,?,?", "m#,last,?,?")
	p.numbered("many.csv", "id,visit,c,d,e,f,g", "m#,first,?,?,?,?,?", "m#,last,?,?,?,?,?")
	for name, features := range map[string]int{"few": 2, "many": 5} {
		assert.Contains(t, p.refused("init", name+".csv", "y.csv"), "add --where")
		text := p.draft(name+".csv", "y.csv", "--where", "{visit: first}")
		assert.Regexp(t, fmt.Sprintf(`(?s)# 30 samples.*%s.*# features: %d.*where:\s+visit: \[first\]`, name, features), text)
	}
	text := p.draft("{path: few.csv, id: [id, visit]}", "{path: many.csv, id: [id, visit]}")
	assert.Contains(t, text, "# 60 samples")
	assert.NotContains(t, text, "exclude")
	assert.Contains(t, text, "column of subjects")
}

func TestInitMatchesIDsToTheNamesOfFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for i := 1; i <= 30; i++ {
		p.write(fmt.Sprintf("sub-%02d_volumes.txt", i), fmt.Sprintf("a %d.5\nb %d.25\n", i*7%11, i*5%13))
	}
	p.numbered("tests.csv", "id,c,d", "sub-#,?,?")
	p.numbered("participants.csv", "participant_id,age", "sub-#,?")
	text := p.draft("tests.csv", "sub-*_volumes.txt", "--samples", "participants.csv")
	assert.Contains(t, text, "# 30 samples")
	assert.Equal(t, 2, strings.Count(text, `sample_pattern: "sub-*"`), text)
}

func TestInitsAdviceNamesTheRightFileAndColumn(t *testing.T) {
	t.Parallel()
	p := initProject(t)
	p.numbered("panel.csv", "sample,assay,gaps,limit,level", "m#,a,0.1,1.5,?", "m#,b,0.1,2.5,?")
	assert.Contains(t, p.refused("init", "y.csv", "panel.csv"), "'{path: panel.csv, id: sample, long: {feature: assay, value: level}}'")
	p.numbered("many.csv", "a,b", "?,?")
	assert.Contains(t, p.refused("init", "y.csv", "many.csv"), "'{path: many.csv, id: none}'")
}
