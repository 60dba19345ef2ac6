package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// markdown is the top of the page: the findings and the warnings.
func (p page) markdown() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# %s\n\n", escapeMarkdown(p.Title))
	for _, b := range p.Findings {
		if b.Title != "" {
			fmt.Fprintf(&out, "## %s\n\n", escapeMarkdown(b.Title))
		}
		for _, text := range b.Paragraphs {
			fmt.Fprintf(&out, "%s\n\n", escapeMarkdown(text))
		}
		for _, t := range b.Tables {
			t.writeMarkdown(&out)
		}
	}
	if p.Warnings != nil {
		out.WriteString("## Warnings\n\n")
		for _, w := range p.Warnings {
			fmt.Fprintf(&out, "- **%s**: %s\n", escapeMarkdown(w.Steps), escapeMarkdown(w.Text))
		}
		out.WriteString("\n")
	}
	fmt.Fprintln(&out, escapeMarkdown(p.Footer))
	return out.Bytes()
}

func (t table) writeMarkdown(out *bytes.Buffer) {
	for _, c := range t.Columns {
		fmt.Fprintf(out, "| %s ", escapeMarkdown(c.Header))
	}
	fmt.Fprintf(out, "|\n%s|\n", strings.Repeat("|---:", len(t.Columns)))
	for _, row := range t.Rows() {
		for _, c := range row {
			fmt.Fprintf(out, "| %s ", escapeMarkdown(c.Text))
		}
		out.WriteString("|\n")
	}
	fmt.Fprintf(out, "\n%s\n\n", escapeMarkdown(t.Caption))
}

// escapeMarkdown disarms inline markup and bare web addresses. Of block markup,
// only a list can start with a name that a step may have.
func escapeMarkdown(text string) string {
	pairs := []string{"://", `\://`, "www.", `www\.`}
	for _, r := range "\\`*_[]<>|&~#$@" {
		pairs = append(pairs, string(r), `\`+string(r))
	}
	return listMarker.ReplaceAllString(strings.NewReplacer(pairs...).Replace(oneLine(text)), `$1\$2`)
}

var listMarker = regexp.MustCompile(`^(\d*)([-.] )`)

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
