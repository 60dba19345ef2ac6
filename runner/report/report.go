package report

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/results"
)

// mostBytes is the page's limit, for mail servers and phones.
const mostBytes = 4_800_000

// detail says how much the page shows.
type detail struct {
	// points and rows are shared among all score plots, and all tables of features.
	points, rows int
	// dimensions and models are the most that get figures.
	dimensions, models int
}

func (d detail) halved() detail {
	return detail{d.points / 2, d.rows / 2, max(d.dimensions/2, 1), max(d.models/2, 1)}
}

// Build returns report.html, summary.md, the tables and figures/* by file name.
func Build(study Study) (map[string][]byte, error) {
	models := modelsOf(study)
	for _, m := range models {
		if err := m.examine(); err != nil {
			return nil, fmt.Errorf("%s: %w", m.name(), err)
		}
	}
	p, html, err := fittingPage(study, models)
	if err != nil {
		return nil, err
	}
	files, err := figureFiles(p.figures(), study.Formats)
	if err != nil {
		return nil, err
	}
	files["report.html"] = html
	files["summary.md"] = p.markdown()
	for _, file := range tableFiles(models) {
		var content bytes.Buffer
		if err := file.Write(&content); err != nil {
			return nil, err
		}
		files[file.Name] = content.Bytes()
	}
	return files, nil
}

// fittingPage shows less and less until the page is small enough, or shows the least.
func fittingPage(study Study, models []*model) (page, []byte, error) {
	for shown := (detail{points: 20_000, rows: 10_000, dimensions: mostDimensions, models: 32}); ; shown = shown.halved() {
		p := compose(study, models, shown)
		drawFigures(p.figures(), study.Formats)
		html, err := p.html()
		if err != nil || len(html) <= mostBytes || shown.models == 1 {
			return p, html, err
		}
	}
}

func compose(study Study, models []*model, shown detail) page {
	comparisons, leading := compareModels(study.Steps, models)
	others := slices.DeleteFunc(slices.Clone(models), func(m *model) bool { return slices.Contains(leading, m) })
	p := page{
		Title:    study.Title,
		Footer:   fmt.Sprintf("Made by ccaflow %s with seed %d.", study.Version, study.Seed),
		Findings: block{Title: "Findings", Blocks: comparisons},
		Warnings: warningsOf(study),
	}
	if models == nil {
		p.Findings.Blocks = []block{{Paragraphs: []string{"This report covers no model."}}}
	}
	plans := planFigures(slices.Concat(leading, others), shown)
	for _, plan := range plans[:len(leading)] {
		p.Findings.Blocks = append(p.Findings.Blocks, findingsOf(plan.model, plan.keyFigures()))
		features := block{Title: "Tables of features", Blocks: plan.featureTables()}
		if len(leading) > 1 {
			features.Title += " of " + quoted(plan.name())
		}
		p.Sections = append(p.Sections, block{Title: quoted(plan.name()) + " in detail", Blocks: plan.details()}, features)
	}
	rest := block{Title: "Other models"}
	for _, plan := range plans[len(leading):] {
		findings := findingsOf(plan.model, plan.keyFigures())
		findings.Blocks = slices.Concat(findings.Blocks, plan.details(), plan.featureTables())
		findings.Folded = true
		rest.Blocks = append(rest.Blocks, findings)
	}
	p.Sections = append(p.Sections, rest)
	termsAt := len(p.Sections)
	p.Sections = append(p.Sections, methodsSection(study, leading, others))
	p.Sections = append(p.Sections, stepSections(study.Steps, models)...)
	p.Sections = append(p.Sections, dataSection(study), provenanceSection(study))
	p.Sections = slices.Insert(p.Sections, termsAt, termsOf(p.blocks()))
	p.Sections = slices.DeleteFunc(p.Sections, block.Empty)
	return p
}

// TableNames are those of the tables that a model may get.
func TableNames(step string, views []string) []string {
	names := []string{linksFile(step)}
	for _, view := range views {
		names = append(names, featuresFile(step, view), partialFile(step, view))
	}
	return names
}

func tableFiles(models []*model) (files []results.File) {
	for _, m := range models {
		for _, view := range m.views {
			files = append(files, view.file(m.name()))
		}
		files = append(files, partialFiles(m)...)
		if m.links != nil {
			files = append(files, m.edgeList())
		}
	}
	return append(files, associationFiles(models)...)
}
