//go:build integration

package main

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
)

//go:embed testdata/layout_faults.js
var layoutFaults string

// viewer is a page that is open in either browser.
type viewer interface {
	faultsAt(width int64) []string
	// texts evaluates an expression that gives a list of strings.
	texts(expression string) []string
	// printout is a PDF of A4 pages.
	printout() []byte
}

const (
	headingTexts    = `[...document.querySelectorAll("h2, h3")].map(heading => heading.textContent)`
	scrollingTables = `[...document.querySelectorAll(".rows")].filter(rows => rows.scrollWidth > rows.clientWidth + 1).map(rows => rows.querySelector("tr").textContent)`
)

// brokenPage has each fault of layout that the tests look for. Its figure has a dot on the word "gene".
const brokenPage = `<!DOCTYPE html><p style="width: 900px">wide</p><script>console.error("oops")</script>
	<img src="missing.svg" alt="lost"><div style="overflow: hidden"><table width="900"><td>cut</table></div>
	<img hidden alt="unseen" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='200' height='200'/>">
	<div><table width="30" style="overflow-wrap: anywhere"><td>Difference</table></div>
	<div><table><tr style="display: grid"><td>one<td>two</table></div>
	<img alt="covered" src="data:image/svg+xml;base64,%s">`

const coveredName = `<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200">
	<path stroke="red" stroke-width="8" stroke-linecap="round" d="M60 45h1"/><text x="50" y="50">gene</text></svg>`

func TestIntegrationLayoutInEachBrowser(t *testing.T) {
	p := newProject(t)
	writeCrowdedStudy(p)
	p.run("crowded")
	assert.Contains(t, p.read("crowded/summary/report.html"), "the design weight of the links between views was 0.1")
	p.write("broken.html", fmt.Sprintf(brokenPage, base64.StdEncoding.EncodeToString([]byte(coveredName))))

	check := func(t *testing.T, name string, open func(file string) viewer) {
		faults := strings.Join(open("broken.html").faultsAt(phoneWidth), "\n")
		for _, want := range []string{"sideways", "console", "not drawn: lost", "table clipped: cut", "not visible: unseen", "word broken: Difference", "row wrapped: onetwo", "covers a name: gene"} {
			assert.Contains(t, faults, want)
		}
		page := open("crowded/summary/report.html")
		assert.Empty(t, page.faultsAt(phoneWidth), "on a phone")
		assert.NotEmpty(t, page.texts(scrollingTables), "no table is wider than a phone")
		assert.Empty(t, page.faultsAt(desktopWidth), "on a desktop")
		assert.Empty(t, page.texts(scrollingTables), "on a desktop")
		printout := page.printout()
		saveScreenshot(t, "crowded-"+name+".pdf", func() []byte { return printout })
		checkPrintout(t, printout, page.texts(headingTexts))
	}
	t.Run("chromium", func(t *testing.T) {
		browser := startBrowser(t)
		check(t, "chromium", func(file string) viewer { return openPage(browser, project{t, p.dir}, file) })
	})
	t.Run("firefox", func(t *testing.T) {
		browser := startFirefox(t)
		check(t, "firefox", func(file string) viewer { return browser.open(p, file) })
	})
}

var (
	featureRow    = regexp.MustCompile(`^\s*(gene|lipid)\d+\s+\d+\s+\d+\s+(yes|no)\b`)
	featureHeader = regexp.MustCompile(`Feature\s.*Rank\s+Kept`)
)

// checkPrintout wants a header above the rows of features on every page, and no heading at the foot of one.
func checkPrintout(t *testing.T, pdf []byte, headings []string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "pdftotext", "-layout", "-", "-")
	cmd.Stdin = bytes.NewReader(pdf)
	text, err := cmd.Output()
	require.NoError(t, err)
	squeezed := func(line string) string { return strings.Join(strings.Fields(line), "") }
	headings = lists.Map(headings, squeezed)
	pagesWithRows := 0
	for i, page := range strings.Split(string(text), "\f") {
		lines := strings.Split(strings.TrimSpace(page), "\n")
		if last := lines[len(lines)-1]; slices.Contains(headings, squeezed(last)) {
			t.Errorf("page %d ends in the heading %q", i+1, last)
		}
		if first := slices.IndexFunc(lines, featureRow.MatchString); first >= 0 {
			pagesWithRows++
			assert.True(t, slices.ContainsFunc(lines[:first], featureHeader.MatchString), "page %d has no header above %q", i+1, lines[first])
		}
	}
	assert.Greater(t, pagesWithRows, 2, "the two tables of features must run over pages")
}

// writeCrowdedStudy has features that huddle on the correlation circle, ten classes, and tables with many columns and rows.
func writeCrowdedStudy(p project) {
	const samples, features, classes = 150, 40, 10
	rng := rand.New(rand.NewPCG(1, 2))
	tables := map[string][][]string{"design": {{"id", "stage"}}}
	for _, view := range []string{"gene", "lipid"} {
		tables[view] = [][]string{append([]string{"id"}, lists.Map(lists.Range(features), func(j int) string { return fmt.Sprint(view, j+1) })...)}
	}
	for i := range samples {
		id, class := fmt.Sprint("s", i), i%classes
		factors := []float64{float64(class)/3 + rng.NormFloat64()/2, float64(class%2) + rng.NormFloat64()}
		tables["design"] = append(tables["design"], []string{id, fmt.Sprint("stage", class)})
		for _, view := range []string{"gene", "lipid"} {
			cells := lists.Map(lists.Range(features), func(j int) string { return fmt.Sprintf("%.3f", factors[j%2]+rng.NormFloat64()*(0.5+float64(j)/30)) })
			tables[view] = append(tables[view], append([]string{id}, cells...))
		}
	}
	for name, rows := range tables {
		p.writeRows(name+".csv", rows)
	}
	p.write("flow.yaml", `version: 1
data: {study: {views: {genes: gene.csv, lipids: lipid.csv}, samples: design.csv}}
steps:
  clean: {type: preprocess, ops: [standardize]}
  model: {type: fit, input: clean, estimator: DIABLO, outcome: stage, cv: 3, params: {latent_dimensions: 2, keep: 35}}
  significance: {type: permtest, input: model, n_permutations: 39}
  stability: {type: bootstrap, input: model, n_resamples: 40}
  summary: {type: report}`)
}
