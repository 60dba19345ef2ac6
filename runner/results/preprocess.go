package results

import (
	"fmt"
	"strings"

	"github.com/ccaflow/ccaflow/runner/prep"
)

// Preprocess is a recipe as learnt on all training rows.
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
	Recipe   prep.Fitted
}

// Files implements [Result].
func (p *Preprocess) Files() []File {
	features := object{}
	for _, view := range p.Views {
		features[view.Name] = view.Features
	}
	return []File{resultFile(object{"n_samples": p.Samples, "n_features": features}, p.Warnings)}
}

// Summary implements [Result].
func (p *Preprocess) Summary() []string {
	var views []string
	for _, view := range p.Views {
		views = append(views, fmt.Sprintf("%s %d", view.Name, view.Features))
	}
	return []string{fmt.Sprintf("%d samples; features: %s", p.Samples, strings.Join(views, ", "))}
}
