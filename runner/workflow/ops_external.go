package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
)

// isExternal reports whether a name is FAMILY/NAME, that of a plugin's operation.
func isExternal(name string) bool { return strings.Contains(name, "/") }

// findExternal returns nil for an unknown name.
func (l *loader) findExternal(r reporter, key *node) *catalog.Operation {
	op, err := l.registry.FindOperation(key.text, l.flow.Plugins)
	if err != nil && l.pluginsOpen && !r.missingSpace(key) {
		r.errorf(key, "%w", err)
	}
	return op
}

// labelKeys are for an operation that reads columns of the samples.
type labelKeys struct {
	Categorical []string `key:"categorical" help:"those of its columns whose numbers are labels, such as site 1, 2, 3"`
}

func readsColumns(p sdk.Param) bool { return p.Type == sdk.Confounds }

// externalKeys are those that the runner takes from among an operation's options.
func externalKeys(op *catalog.Operation, labels *labelKeys) []any {
	if slices.ContainsFunc(op.Params, readsColumns) {
		return []any{&opKeys{}, labels}
	}
	return []any{&opKeys{}}
}

// readExternal takes a value other than a map for the first option, as for a built-in operation.
func (l *loader) readExternal(r reporter, e entry, found *catalog.Operation) *prep.External {
	written := e.value
	if len(found.Params) > 0 && (written.kind == scalarNode || written.kind == listNode) {
		written = &node{kind: mapNode, entries: []entry{{&node{line: written.line, column: written.column, text: found.Params[0].Name}, written}}}
	} else if written.kind != nullNode {
		r.isMap(e.key.text, written)
	}
	labels := &labelKeys{}
	keys := externalKeys(found, labels)
	options := lists.Map(found.Params, func(p sdk.Param) field { return field{Param: p, custom: true} })
	clean := r.mark()
	r.decodeFields(entry{e.key, written}, append(options, fieldsOf(keys...)...))
	given := map[string]any{}
	for _, p := range found.Params {
		if value := written.get(p.Name); value != nil {
			given[p.Name] = r.check(p.Name, p, value)
		}
	}
	op := &prep.External{
		Source: prep.Source{Family: found.Family.Name, Operation: found.Name, Code: found.Family.ThirdPartyIdentity()}, Service: l.registry.Serve(found),
		Words: found.Words, Citation: found.Citation, Summary: found.Summary,
		Missing: map[sdk.Gaps]prep.Missing{sdk.PassesGaps: prep.Passes, sdk.FillsGaps: prep.Fills}[found.Gaps],
	}
	var err error
	if op.Options, err = found.Resolve(given, l.flow.Seed); err != nil && clean() {
		r.errorf(e.key, "%w", err)
	}
	var columns []string
	for _, p := range found.Params {
		if named, _ := op.Options[p.Name].([]string); readsColumns(p) {
			columns = lists.AppendNew(columns, named...)
		}
	}
	if columns != nil {
		op.Reading(columns, labels.Categorical)
	}
	return op
}

// externalOptions lists those that have a value, as [Keys] does.
func externalOptions(op *prep.External) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(op.Options)) {
		if op.Options[name] != nil {
			lines = append(lines, name+": "+results.FormatValue(op.Options[name]))
		}
	}
	return lines
}

// externalSchema describes an operation's options.
func externalSchema(op *catalog.Operation) schema {
	options := objectOf(nil, externalKeys(op, &labelKeys{})...)
	forms := []schema{options, {"type": "null"}}
	for i, p := range op.Params {
		options["properties"].(schema)[p.Name] = schema{"description": p.Help, "allOf": []schema{valueSchema(p)}}
		if i == 0 {
			forms = append(forms, valueSchema(p))
		}
	}
	return schema{"description": op.Summary, "anyOf": forms}
}
