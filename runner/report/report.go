package report

import (
	"bytes"
	_ "embed" // For the page's template and style.
	"fmt"
	"html/template"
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

// Build returns report.html, summary.md and figures/*.svg by file name.
func Build(study Study) (map[string][]byte, error) {
	models := modelsOf(study.Steps)
	p := page{
		Title:    study.Title,
		Footer:   fmt.Sprintf("Made by ccaflow %s with seed %d.", study.Version, study.Seed),
		Findings: findings(models),
		Warnings: warningsOf(study.Steps),
		Sections: []section{
			dataSection(study),
			modelSection(models),
			searchSection(study.Steps),
			permtestSection(study.Steps),
		},
	}
	files, err := drawFigures(p.Sections)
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
