package report

import "slices"

// Section is a step's own part of the page. It stands after the methods, under the step's name.
type Section struct {
	// Heading gathers the sections of all steps of one type, as "Searches" does.
	Heading    string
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
			headings = append(headings, block{Title: section.Heading, Folded: step.Finding == nil})
		}
		own := block{Title: step.Name, Paragraphs: section.Paragraphs, Figures: section.Figures, Tables: section.Tables}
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
