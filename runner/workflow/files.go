package workflow

import (
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Files lists the workflow's own file and those that it reads.
func (w *Workflow) Files() []string {
	var files []string
	if w.Path != standardInput {
		files = append(files, w.Path)
	}
	for _, source := range w.sources() {
		files = append(files, source.Files()...)
	}
	for _, step := range w.Steps {
		files = append(files, step.files...)
	}
	return files
}

// Collections lists the patterns and folders by which the workflow names some of those files.
func (w *Workflow) Collections() (paths []string) {
	for _, source := range w.sources() {
		if source.IsCollection() {
			paths = append(paths, source.Path)
		}
	}
	return paths
}

// sources lists the tables of all data sets.
func (w *Workflow) sources() (sources []table.Source) {
	add := func(views []dataset.ViewSpec, samples *table.Source) {
		for _, view := range views {
			sources = append(sources, view.Sources()...)
		}
		if samples != nil {
			sources = append(sources, *samples)
		}
	}
	for _, data := range w.Data {
		add(data.Spec.Views, data.Spec.Samples)
		add(data.Spec.Annotations, nil)
		if holdout := data.Spec.Holdout; holdout != nil {
			add(holdout.Views, holdout.Samples)
		}
	}
	return sources
}
