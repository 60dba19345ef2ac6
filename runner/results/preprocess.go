package results

import (
	"fmt"
	"strings"
)

// Preprocess is what a recipe gives of all training rows.
type Preprocess struct {
	Samples int
	Views   []PreprocessView
	Warnings
}

// PreprocessView is one view's part of a [Preprocess].
type PreprocessView struct {
	Name string
	// Features counts the columns that come out.
	Features int
}

// PreprocessJSON is the result.json of a preprocess step. Features is by view.
type PreprocessJSON struct {
	Samples  int            `json:"n_samples"`
	Features map[string]int `json:"n_features"`
}

// Files implements [Result].
func (p *Preprocess) Files() []File {
	features := map[string]int{}
	for _, view := range p.Views {
		features[view.Name] = view.Features
	}
	return []File{ResultFile(PreprocessJSON{p.Samples, features}, p.Warnings)}
}

// Summary implements [Result].
func (p *Preprocess) Summary() []string {
	var views []string
	for _, view := range p.Views {
		views = append(views, fmt.Sprintf("%s %d", view.Name, view.Features))
	}
	return []string{fmt.Sprintf("%d samples; features: %s", p.Samples, strings.Join(views, ", "))}
}
