package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A guide must show the workflow that it explains, and quote what that workflow finds.
func TestGuides(t *testing.T) {
	quoted := map[string][]string{
		"omics":  {"keep = 5", "0.874", "p = 0.01"},
		"brain":  {"0.534", "0.005", "0.995"},
		"visits": {"0.448", "0.005"},
	}
	for name, figures := range quoted {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			flow := filepath.Join(workflowsDir, name+".yaml")
			guide := p.read(filepath.Join(cloneDir, "docs", "guides", name+".md"))
			for _, block := range codeBlocks(guide, "yaml") {
				assert.Contains(t, p.read(flow), block)
			}
			printed := p.ccaflow("run", flow, "--only", "significance", "--out", "out", "--no-cache")
			for _, figure := range figures {
				assert.Contains(t, guide, figure)
				assert.Contains(t, printed, figure)
			}
		})
	}
}
