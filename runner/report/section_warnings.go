package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// warningsOf lists each warning once, with all the steps that gave it.
func warningsOf(study Study) block {
	b := block{Title: "Warnings"}
	add := func(name, own string, texts []string) {
		for _, text := range texts {
			text = study.data(own).withoutIDs(text) // Data sets may share ids, and number them differently.
			for _, data := range study.Data {
				if data.Name != own {
					text = data.withoutIDs(text)
				}
			}
			if i := slices.IndexFunc(b.Items, func(w item) bool { return w.Text == text }); i >= 0 {
				b.Items[i].Lead += ", " + name
			} else {
				b.Items = append(b.Items, item{Lead: name, Text: text})
			}
		}
	}
	for _, data := range study.Data {
		add(data.Name, data.Name, data.Warnings)
	}
	for _, step := range study.Steps {
		add(step.Name, step.Data, slices.Concat(step.Result.Warned(), step.Warnings))
		if search, ok := step.Result.(*results.Search); ok {
			add(step.Name, step.Data, lists.Map(search.Edges, results.Edge.String))
		}
	}
	return b
}

var (
	droppedList  = regexp.MustCompile(`(and dropped \d+) \(.*\)$`)
	namedSample  = regexp.MustCompile(`sample "\d+"`)
	onlyNumerals = regexp.MustCompile(`^\d+$`)
)

// withoutIDs calls samples as the rest of the report does. Messages give an id in quotes, or as an item of a list.
// A whole number in such a place is more likely a label or a feature, so it counts only after the word "sample".
func (d Data) withoutIDs(message string) string {
	message = droppedList.ReplaceAllString(message, "$1")
	message = namedSample.ReplaceAllStringFunc(message, func(mention string) string {
		if row := slices.Index(d.IDs, strings.Split(mention, `"`)[1]); row >= 0 {
			return `sample "` + d.nameOf(row) + `"`
		}
		return mention
	})
	for row, id := range slices.Concat(d.IDs, d.Dropped) {
		escaped := strings.Trim(strconv.Quote(id), `"`)
		if !strings.Contains(message, id) && !strings.Contains(message, escaped) || onlyNumerals.MatchString(id) {
			continue
		}
		name := "…"
		if row < len(d.IDs) {
			name = d.nameOf(row)
		}
		spellings := regexp.QuoteMeta(strings.ToValidUTF8(id, "")) + "|" + regexp.QuoteMeta(escaped)
		mention := regexp.MustCompile(`(["(]|, )(?:` + spellings + `)([",)]| and \d+ more)`)
		message = mention.ReplaceAllString(message, "${1}"+strings.ReplaceAll(name, "$", "$$")+"${2}")
	}
	return message
}
