package report

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// markdown is the top of the page: the findings, the warnings, and the terms that they use.
func (p page) markdown() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# %s\n\n", escapeMarkdown(p.Title))
	blocks := slices.Concat(p.Findings.Blocks, []block{p.Warnings})
	for _, b := range append(blocks, termsOf(lists.Map(blocks, block.withoutFigures))) {
		b.writeMarkdown(&out)
	}
	fmt.Fprintln(&out, escapeMarkdown(p.Footer))
	return out.Bytes()
}

func (b block) withoutFigures() block {
	b.Figures = nil
	b.Blocks = lists.Map(b.Blocks, block.withoutFigures)
	return b
}

func (b block) writeMarkdown(out *bytes.Buffer) {
	if b.Empty() {
		return
	}
	if b.Title != "" {
		fmt.Fprintf(out, "## %s\n\n", escapeMarkdown(b.Title))
	}
	if b.Lead != "" {
		fmt.Fprintf(out, "%s\n\n", escapeMarkdown(b.Lead))
	}
	for _, text := range b.Paragraphs {
		fmt.Fprintf(out, "%s\n\n", escapeMarkdown(text))
	}
	for _, item := range b.Items {
		fmt.Fprintf(out, "- **%s**: %s\n", escapeMarkdown(item.Lead), escapeMarkdown(item.Text))
	}
	if b.Items != nil {
		out.WriteString("\n")
	}
	for _, t := range b.Tables {
		t.writeMarkdown(out)
	}
	for _, inner := range b.Blocks {
		inner.writeMarkdown(out)
	}
}

func (t Table) writeMarkdown(out *bytes.Buffer) {
	for _, c := range t.Columns {
		fmt.Fprintf(out, "| %s ", escapeMarkdown(c.Header))
	}
	out.WriteString("|\n")
	for _, c := range t.Columns {
		out.WriteString("|---")
		if c.Numeric {
			out.WriteString(":")
		}
	}
	out.WriteString("|\n")
	for _, row := range t.Rows() {
		for _, c := range row.Cells {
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
