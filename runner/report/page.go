package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the page's template, style and script.
	"encoding/base64"
	"html/template"
	"slices"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is the view-model behind report.html and summary.md. Its strings are
// plain text, which each of the two escapes in its own way.
type page struct {
	Title, Footer      string
	Findings, Warnings block
	Sections           []block
}

// block is a section of the page, or a part of one.
type block struct {
	Title string
	// Folded blocks show only their titles until they are opened or printed.
	Folded bool
	// Lead, if not "", stands out before the paragraphs.
	Lead       string
	Paragraphs []string
	Items      []item
	Figures    []*Figure
	Tables     []Table
	Blocks     []block
}

// item is an entry of a list.
type item struct {
	Lead, Text string
}

// Empty reports whether the block has no more than a title.
func (b block) Empty() bool {
	return len(b.Lead)+len(b.Paragraphs)+len(b.Items)+len(b.Figures)+len(b.Tables)+len(b.Blocks) == 0
}

// flatten lists some blocks, each followed by those inside it.
func flatten(blocks []block) (all []block) {
	for _, b := range blocks {
		all = append(append(all, b), flatten(b.Blocks)...)
	}
	return all
}

func (p page) blocks() []block { return slices.Concat([]block{p.Findings, p.Warnings}, p.Sections) }

func (p page) figures() (all []*Figure) {
	for _, b := range flatten(p.blocks()) {
		all = append(all, b.Figures...)
	}
	return all
}

// html parses the template on each call, so that a process that makes no report pays nothing.
// The script holds no data, and the page's policy lets no other run.
func (p page) html() ([]byte, error) {
	hash := sha256.Sum256([]byte(pageScript))
	t, err := template.New("page").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(pageStyle) },
		"script":     func() template.JS { return template.JS(pageScript) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}
