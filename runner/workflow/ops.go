package workflow

import (
	"strings"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// opKeys are the keys that every operation takes.
type opKeys struct {
	Views []string `key:"views" help:"the views to change, by name or index; by default all"`
}

// Ops reads the key ops. Rows that an operation preprocesses together are related.
func (r Reader) Ops() []prep.Op {
	ops := r.loader.readOps(r.origin.reporter, r.origin.value.get("ops"), r.Data)
	for _, op := range ops {
		for _, covariates := range (prep.Recipe{op.Operation}).Covariates() {
			if column := covariates.Grouping(); column != "" {
				r.relate(op.Operation.Name(), dataset.Grouping{Column: column, Indivisible: true})
			}
		}
	}
	return ops
}

func (l *loader) readOps(r reporter, written *node, data *Data) []prep.Op {
	var ops []prep.Op
	for _, item := range written.list() {
		e := entry{item, &node{}}
		switch {
		case item.kind == mapNode && len(item.entries) == 1:
			e = item.entries[0]
		case item.kind == mapNode && len(item.entries) > 1:
			r.errorf(item.entries[1].key, `an operation is a map with one key; indent %q under %q, or start a new item with "-"`,
				item.entries[1].key.text, item.entries[0].key.text)
			continue
		case item.kind != scalarNode:
			r.errorf(item, "an operation is a name, or a map from one name to its options")
			continue
		}
		if operation := l.readOperation(r, e); operation != nil {
			ops = append(ops, r.readOp(e, operation, data))
		}
	}
	return ops
}

// readOperation returns nil for an unknown one.
func (l *loader) readOperation(r reporter, e entry) prep.Operation {
	if isExternal(e.key.text) {
		if found := l.findExternal(r, e.key); found != nil {
			return l.readExternal(r, e, found)
		}
		return nil
	}
	operation := l.findOperation(r, e.key)
	if operation != nil {
		r.decodeShort(e, operation, &opKeys{})
	}
	return operation
}

func (l *loader) findOperation(r reporter, key *node) prep.Operation {
	var names []string
	for _, operation := range prep.Operations() {
		if strings.EqualFold(operation.Name(), key.text) {
			return operation
		}
		names = append(names, operation.Name())
	}
	for _, external := range l.flow.Plugins.Operations() {
		if strings.EqualFold(external.Name, key.text) {
			r.errorf(key, "%s is a plugin's operation; write %s", key.text, external.FullName())
			return nil
		}
	}
	if !r.missingSpace(key) {
		r.errorf(key, "unknown operation %q; %s", key.text, suggest.Hint(key.text, names))
	}
	return nil
}

// readOp adds the views.
func (r reporter) readOp(e entry, operation prep.Operation, data *Data) prep.Op {
	for _, covariates := range (prep.Recipe{operation}).Covariates() {
		if len(covariates.Columns) > 0 {
			r.needSamples(data, e.key, operation.Name())
		}
	}
	op, names := prep.Op{Operation: operation}, data.viewNames()
	r.refuseEmptyList(e.value, "views")
	chosen := make([]bool, len(names))
	for _, item := range e.value.get("views").list() {
		if item.kind != scalarNode || names == nil {
			continue // Reported already.
		}
		if i, err := tune.FindView(item.text, names); err != nil {
			r.errorf(item, "%w", err)
		} else {
			chosen[i] = true
		}
	}
	// The data set's order makes every way of writing the same views equal.
	for i, name := range names {
		if chosen[i] {
			op.Views = append(op.Views, name)
		}
	}
	return op
}
