// Package catalog lists the estimators that a workflow may name, and the
// programs that serve them.
package catalog

import (
	"fmt"
	"strings"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk"
)

// Family is a program that serves estimators.
type Family struct {
	Name string
	// Command starts the program.
	Command []string
	// Identity changes whenever the program's code does.
	Identity func() (string, error)
	Specs    []sdk.Spec
}

// Estimator is one entry of a family.
type Estimator struct {
	sdk.Spec
	Family *Family
}

// Catalog is a list of families.
type Catalog []*Family

// Estimators returns every estimator, family by family.
func (c Catalog) Estimators() []*Estimator {
	var all []*Estimator
	for _, family := range c {
		for _, spec := range family.Specs {
			all = append(all, &Estimator{Spec: spec, Family: family})
		}
	}
	return all
}

// Find looks up "Name" or "family/Name", in any letter case.
func (c Catalog) Find(name string) (*Estimator, error) {
	var names []string
	for _, e := range c.Estimators() {
		if strings.EqualFold(name, e.Name) || strings.EqualFold(name, e.Family.Name+"/"+e.Name) {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return nil, fmt.Errorf("unknown estimator %q; %s", name, suggest.Hint(name, names))
}
