package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	fencedCode  = regexp.MustCompile("(?s)```.*?```")
	localLink   = regexp.MustCompile(`(?:\]\(|src=")([^:)"#]*)(?:#([^)]+))?[)"]`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestManualLinks(t *testing.T) {
	p := newProject(t)
	prose := func(path string) string { return fencedCode.ReplaceAllString(p.read(path), "") }
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "workflows/data/*.md"} {
		pages, err := filepath.Glob(filepath.Join(cloneDir, pattern))
		require.NoError(t, err)
		for _, page := range pages {
			for _, link := range localLink.FindAllStringSubmatch(prose(page), -1) {
				target := page
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				_, err := os.Stat(target)
				if err != nil || link[2] != "" && !slices.Contains(anchorsOf(prose(target)), link[2]) {
					t.Errorf("%s: the link %s leads nowhere", page, link[0])
				}
			}
		}
	}
}

// anchorsOf spells a page's headings as GitHub does in links.
func anchorsOf(page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(found[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
