package report

import "slices"

// Section is a step's own part of the page. It stands after the methods, under the step's name.
type Section struct {
	// Heading gathers the sections of all steps of one type, as "Searches" does.
	Heading string
	// Finding, if not "", opens the section, and also stands among the findings of the model that the step takes.
	Finding    string
	Paragraphs []string
	// The files of Figures are named after the step, and then after the figure.
	Figures []*Figure
	Tables  []Table
}

// stepSections gathers the steps' sections under their headings. The steps that make
// models come first, then those that take one, model by model, and then all others.
func stepSections(steps []Step, models []*model) (headings []block) {
	added := map[string]bool{}
	add := func(step Step, model string) {
		if step.Section == nil || added[step.Name] {
			return
		}
		added[step.Name] = true
		section := step.Section(step, model)
		for _, f := range section.Figures {
			f.Name = step.Name + "_" + f.Name
		}
		at := slices.IndexFunc(headings, func(b block) bool { return b.Title == section.Heading })
		if at < 0 {
			at = len(headings)
			headings = append(headings, block{Title: section.Heading, Folded: true})
		}
		own := block{Title: step.Name, Paragraphs: section.Paragraphs, Figures: section.Figures, Tables: section.Tables}
		if section.Finding != "" {
			own.Paragraphs = slices.Insert(own.Paragraphs, 0, section.Finding)
			headings[at].Folded = false
		}
		headings[at].Blocks = append(headings[at].Blocks, own)
	}
	for _, m := range models {
		for _, step := range m.steps {
			add(step, m.name())
		}
	}
	for _, m := range models {
		for _, step := range steps {
			if m.has(step.Inputs[0]) {
				add(step, m.name())
			}
		}
	}
	for _, step := range steps {
		add(step, "")
	}
	return headings
}

// stepFindings are those of the steps that take a model.
func stepFindings(steps []Step, m *model) (findings []string) {
	for _, step := range steps {
		if step.Section == nil || !m.has(step.Inputs[0]) {
			continue
		}
		if finding := step.Section(step, m.name()).Finding; finding != "" {
			findings = append(findings, finding)
		}
	}
	return findings
}
