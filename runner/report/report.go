package report

import (
	"bytes"
	_ "embed" // For the page's template and style.
	"fmt"
	"html/template"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// page is the view-model behind report.html and summary.md. Its strings are
// plain text, which each of the two escapes in its own way.
type page struct {
	Title, Footer string
	Findings      []block
	Warnings      []warning
	Sections      []section
}

// section is a chapter of the page. One without blocks is left out.
type section struct {
	Title  string
	Blocks []block
}

// block is what a section says of one data set, model or step.
type block struct {
	Title      string
	Paragraphs []string
	Figures    []*figure
	Tables     []table
}

// Build returns report.html, summary.md and figures/* by file name.
func Build(study Study) (map[string][]byte, error) {
	models := modelsOf(study)
	p := page{
		Title:    study.Title,
		Footer:   fmt.Sprintf("Made by ccaflow %s with seed %d.", study.Version, study.Seed),
		Findings: findings(models),
		Warnings: warningsOf(study),
	}
	// With several models, their comparison leads, so that the warnings stay near the top.
	if len(models) > 1 {
		p.Findings, p.Sections = []block{comparison(models)}, []section{{"Findings by model", p.Findings}}
	}
	p.Findings = append(rankings(study.Steps), p.Findings...)
	p.Sections = append(p.Sections,
		dataSection(study), predictionSection(models), modelSection(models), searchSection(study.Steps), permtestSection(models),
		methodsSection(study, models), provenanceSection(study),
	)
	blocks := slices.Concat(lists.Map(p.Sections, func(s section) []block { return s.Blocks })...)
	files, err := drawFigures(append(blocks, p.Findings...), study.Formats)
	if err != nil {
		return nil, err
	}
	files["summary.md"] = p.markdown()
	files["report.html"], err = p.html()
	return files, err
}

// html parses the template on each call, so that a process that makes no report pays nothing.
func (p page) html() ([]byte, error) {
	style := func() template.CSS { return template.CSS(pageStyle) }
	t, err := template.New("page").Funcs(template.FuncMap{"style": style}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}
