package catalog

import (
	"fmt"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk"
)

// Operation is a step of preprocessing that a family serves.
type Operation struct {
	sdk.OperationSpec
	Family *Family
}

// FullName is the name by which a recipe knows it.
func (op *Operation) FullName() string { return op.Family.Name + "/" + op.Name }

// Operations returns every operation, family by family.
func (c Catalog) Operations() (all []*Operation) {
	for _, family := range c {
		for _, spec := range family.Operations {
			all = append(all, &Operation{spec, family})
		}
	}
	return all
}

// FindOperation takes "family/Name", in any letter case.
func (c Catalog) FindOperation(name string) (*Operation, error) {
	all := c.Operations()
	for _, op := range all {
		if strings.EqualFold(name, op.FullName()) {
			return op, nil
		}
	}
	if all == nil {
		return nil, fmt.Errorf("unknown operation %q; no plugin here serves any, so declare its program under `plugins`", name)
	}
	return nil, fmt.Errorf("unknown operation %q; %s", name, suggest.Hint(name, lists.Map(all, (*Operation).FullName)))
}
