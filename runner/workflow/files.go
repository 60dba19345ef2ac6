package workflow

import (
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Files lists the workflow's own file and those that it reads.
func (w *Workflow) Files() []string {
	files := []string{w.Path}
	add := func(views []dataset.ViewSpec, samples *table.Source) {
		for _, view := range views {
			if view.FromSamples == nil {
				files = append(files, view.Path)
			}
		}
		if samples != nil {
			files = append(files, samples.Path)
		}
	}
	for _, data := range w.Data {
		add(data.Spec.Views, data.Spec.Samples)
		add(data.Spec.Annotations, nil)
		if holdout := data.Spec.Holdout; holdout != nil {
			add(holdout.Views, holdout.Samples)
		}
	}
	for _, step := range w.Steps {
		files = append(files, step.files...)
	}
	return files
}
