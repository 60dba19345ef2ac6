package workflow

import (
	"errors"

	"github.com/ccaflow/ccaflow/runner/catalog"
)

// Load reads and checks a workflow. Its error is a [Problems].
func Load(path string, _ catalog.Catalog) (*Workflow, error) {
	return nil, Problems{{File: path, Err: errors.ErrUnsupported}}
}

// Problem reports a mistake at a dotted path inside the step.
func (s *Step) Problem(_ string, err error) Problem { return Problem{Subject: s.Name, Err: err} }

// Problem reports a mistake at a dotted path inside the data set.
func (d *Data) Problem(_ string, err error) Problem { return Problem{Subject: d.Name, Err: err} }

// Step returns the step with a name, or nil if there is none.
func (w *Workflow) Step(name string) *Step {
	for _, step := range w.Steps {
		if step.Name == name {
			return step
		}
	}
	return nil
}
