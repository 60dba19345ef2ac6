//go:build integration

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// screenshotsDir, if set, is the folder that receives pictures and a printout of each report.
var screenshotsDir = os.Getenv("CCAFLOW_SCREENSHOTS")

const desktopWidth, phoneWidth, screenHeight = 1120, 360, 800

// firstFiguresEnd is the height of the page down to the end of its first row of figures.
const firstFiguresEnd = `Math.ceil(document.querySelector("figure").parentElement.getBoundingClientRect().bottom) + 6`

func TestIntegrationReports(t *testing.T) {
	browser := startBrowser(t)
	flows, _ := filepath.Glob(filepath.Join(workflowsDir, "*.yaml"))
	if len(flows) == 0 {
		t.Fatal("no example workflows")
	}
	for _, flow := range append(flows, writeAwkwardStudy(newProject(t))) {
		name := strings.TrimSuffix(filepath.Base(flow), ".yaml")
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.ccaflow("run", flow, "--out", "out", "--cache", "cache")
			figures, _ := filepath.Glob(p.path("out/summary/figures/*.svg"))
			page := openPage(browser, p, "out/summary/report.html")
			if shown := act(page, chromedp.Evaluate[int]("document.images.length")); shown == 0 || shown != len(figures) {
				t.Errorf("the page has %d figures, and the folder %d", shown, len(figures))
			}
			for _, width := range []int64{phoneWidth, desktopWidth} {
				for _, fault := range page.faultsAt(width) {
					t.Errorf("%d pixels wide: %s", width, fault)
				}
				page.save(fmt.Sprintf("%s-%d.png", name, width), chromedp.FullScreenshot(100))
			}
			saveScreenshot(t, name+".pdf", page.printout)
			act(page, chromedp.EmulateViewport(desktopWidth, act(page, chromedp.Evaluate[int64](firstFiguresEnd))))
			page.save(name+"-top.png", chromedp.CaptureScreenshot())
		})
	}
}

// readWeight searches the genes' table as a reader would, and returns the rank and the weight of what is left.
const readWeight = `(name => {
	const fold = [...document.querySelectorAll("details")].find(d => d.textContent === "All features of “genes”");
	fold.firstElementChild.click();
	const holder = fold.nextElementSibling, input = holder.querySelector("input");
	const headers = [...holder.querySelectorAll("th")], column = text => headers.findIndex(th => th.textContent === text);
	const shown = () => [...holder.querySelectorAll("tbody tr")].filter(row => row.checkVisibility());
	headers[column("Rank")].click();
	headers[column("Rank")].click();
	const last = shown()[0].cells[column("Rank")].textContent;
	input.value = name;
	input.dispatchEvent(new Event("input"));
	return [last, ...shown().flatMap(row => [row.cells[column("Rank")].textContent, row.cells[column("Weight")].textContent])];
})(%q)`

// searchInVain returns the link that the first table of features shows after a search that finds a feature, and after one that does not.
const searchInVain = `["g1", "no such gene"].map(name => {
	const input = document.querySelector("input"), link = document.querySelector(".unmatched a");
	input.value = name;
	input.dispatchEvent(new Event("input"));
	return link.checkVisibility() ? link.getAttribute("href") : "";
})`

// hoverTopRight returns what a pointer shows over the score plot's furthest point.
const hoverTopRight = `(() => {
	const circles = [...document.querySelector("figure").querySelectorAll("circle")];
	const furthest = circles.reduce((a, b) => b.cx.baseVal.value > a.cx.baseVal.value ? b : a);
	furthest.scrollIntoView({block: "center"});
	const box = furthest.getBoundingClientRect();
	return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).textContent;
})()`

const hiddenTables = `[...document.querySelectorAll("table")].filter(table => !table.checkVisibility()).length`

func TestIntegrationReaderFindsAFeatureAndAnOutlier(t *testing.T) {
	p := newProject(t)
	writePlantedStudy(p, 6000, "color_by: dose")
	p.ccaflow("run", "planted.yaml", "--out", "out", "--cache", "cache")
	browser := startBrowser(t)
	page := openPage(browser, p, "out/summary/report.html")

	twelfth := p.records("out/summary/features_model_genes.csv")[11]["feature"]
	weight := p.numbersIn("out/summary/features_model_genes.csv", "weight_dim1")[11]
	assert.Equal(t, []string{"60", "12", fmt.Sprintf("%.3g", weight)}, act(page, chromedp.Evaluate[[]string](fmt.Sprintf(readWeight, strings.ToUpper(twelfth)))))
	assert.Equal(t, []string{"", "./features_model_genes.csv"}, page.texts(searchInVain))
	assert.Contains(t, page.texts(`[...document.querySelectorAll("nav a")].map(link => link.textContent)`), "Tables of features")
	outlier := fmt.Sprint("row ", outlierRow)
	assert.Equal(t, outlier, act(page, chromedp.Evaluate[string](hoverTopRight)))
	assert.Contains(t, act(page, chromedp.Evaluate[string](`document.querySelector(".findings").innerText`)), "Outlier: "+outlier)
	assert.Empty(t, page.faultsAt(phoneWidth))

	// Printing needs neither the script nor a rule that only Chromium knows.
	plain, _, _ := strings.Cut(p.read("out/summary/report.html"), "<script>")
	assert.NotContains(t, plain, "details-content")
	assert.NotContains(t, plain, "content-visibility")
	p.write("plain.html", strings.NewReplacer("@media screen", "@media speech", "@media print", "@media screen").Replace(plain))
	assert.Positive(t, act(page, chromedp.Evaluate[int](hiddenTables)))
	assert.Zero(t, act(openPage(browser, p, "plain.html"), chromedp.Evaluate[int](hiddenTables)))
}

func TestIntegrationBrowserSeesRequestsAndScripts(t *testing.T) {
	p := newProject(t)
	p.write("bad.html", `<!DOCTYPE html><script>console.error("oops")</script><img src="missing.svg">`)
	faults := strings.Join(openPage(startBrowser(t), p, "bad.html").faultsAt(phoneWidth), "\n")
	for _, want := range []string{"console call", "console entry", "request"} {
		assert.Contains(t, faults, want)
	}
}

// startBrowser relies on chromedp to turn off background networking, and the sandbox only for root.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(t.Context(), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true)))
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// browserPage is a file open in a tab.
type browserPage struct {
	project
	tab     context.Context
	address string

	mu         sync.Mutex
	complaints []string
}

func openPage(browser context.Context, p project, name string) *browserPage {
	p.Helper()
	page := &browserPage{project: p, address: (&url.URL{Scheme: "file", Path: filepath.ToSlash(p.path(name))}).String()}
	ctx, cancel := context.WithTimeout(browser, 3*time.Minute)
	p.Cleanup(cancel)
	page.tab, cancel = chromedp.NewContext(ctx, chromedp.WithListener(page.listen))
	p.Cleanup(cancel)
	act(page, chromedp.Navigate(page.address))
	return page
}

func (b *browserPage) listen(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != b.address && !strings.HasPrefix(e.Request.URL, "data:") {
			b.complaints = append(b.complaints, "request for "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, "console entry: "+e.Entry.Text)
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, "console call or exception: a script ran")
	}
}

func (b *browserPage) faultsAt(width int64) []string {
	b.Helper()
	act(b, chromedp.EmulateViewport(width, screenHeight))
	faults := b.texts(layoutFaults)
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Concat(faults, b.complaints)
}

func (b *browserPage) texts(expression string) []string {
	b.Helper()
	return act(b, chromedp.Evaluate[[]string](expression))
}

func (b *browserPage) printout() []byte {
	b.Helper()
	return act(b, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
}

func (b *browserPage) save(name string, capture chromedp.Action[[]byte]) {
	b.Helper()
	saveScreenshot(b, name, func() []byte { return act(b, capture) })
}

func saveScreenshot(t testing.TB, name string, capture func() []byte) {
	t.Helper()
	if screenshotsDir != "" {
		require.NoError(t, os.MkdirAll(screenshotsDir, 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(screenshotsDir, name), capture(), 0o600))
	}
}

func act[T any](b *browserPage, action chromedp.Action[T]) T {
	b.Helper()
	result, err := chromedp.Run(b.tab, action)
	b.check(err)
	return result
}

const awkwardFlow = `version: 1
data:
  cohorte étendue:
    views: {protéines: 0.csv, 遺伝子発現: 1.csv, метаболиты: 2.csv, resting_state_functional_connectivity_of_the_cortex: 3.csv, diet: 4.csv}
    samples: samples.csv
    holdout: 0.25
steps:
  clean: {type: preprocess, ops: [standardize]}
  réglage:
    type: search
    input: clean
    estimator: MCCA
    params: {latent_dimensions: 10}
    param_grid: {c__protéines: [0, 0.1, 0.9], c__resting_state_functional_connectivity_of_the_cortex: [0.001, 0.01, 0.5]}
    cv: 3
  モデル: {type: fit, input: réglage}
  significance: {type: permtest, input: モデル, n_permutations: 39}
  naive: {type: permtest, input: モデル, method: simple, n_permutations: 39}
  stability: {type: bootstrap, input: モデル, n_resamples: 40}
  summary:
    type: report
    title: "Étude <script>console.error(1)</script> & 研究"
    associate: [site <i>]
    label_by: site <i>
`

// writeAwkwardStudy returns the path of a workflow whose names and sizes strain the layout.
func writeAwkwardStudy(p project) string {
	const views, samples, factors = 5, 160, 3
	features := []string{
		strings.Repeat("W", 60),
		"left_hemisphere_superior_temporal_gyrus_cortical_thickness_1",
		"left_hemisphere_superior_temporal_gyrus_cortical_thickness_2",
		"Épaisseur à l’âge de 5 ans", "Größe (µm²)", "海馬の体積", "Объём гиппокампа", "β-αμυλοειδές", "ضغط الدم",
		`<img src="x.png">`, "</text><b>a & b</b>", "*a* | $b_1$ {{.}}",
	}
	sites := []string{"Zürich", "東京", "<b>Oslo</b>", "The Royal Infirmary and University Teaching Hospital, Ward 7"}

	rng := rand.New(rand.NewPCG(1, 2))
	shared := make([][factors]float64, samples)
	design := [][]string{{"id", "site <i>"}}
	for i := range shared {
		for k := range factors {
			shared[i][k] = rng.NormFloat64() / float64(k+1)
		}
		design = append(design, []string{fmt.Sprint("s", i), sites[i%len(sites)]})
	}
	p.writeRows("samples.csv", design)
	for view := range views {
		rows := [][]string{append([]string{"id"}, features...)}
		for i := range shared {
			row := []string{fmt.Sprint("s", i)}
			for j := range features {
				row = append(row, fmt.Sprintf("%.4f", shared[i][(j+view)%factors]+rng.NormFloat64()))
			}
			rows = append(rows, row)
		}
		p.writeRows(fmt.Sprint(view, ".csv"), rows)
	}
	p.write("awkward.yaml", awkwardFlow)
	return p.path("awkward.yaml")
}
