package workflow

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

type schema = map[string]any

// Schema returns a JSON Schema of workflows, made from the declarations that
// [Load] checks against. It knows names only in their usual letter case, and
// nothing that depends on other steps or on the data.
func Schema(types []*StepType, families catalog.Catalog) map[string]any {
	source := schema{"$ref": "#/definitions/table"}
	tables := oneOrList(source)
	names := oneOrList(valueSchema(sdk.Param{Type: sdk.String}))
	root := objectOf(schema{
		"plugins": mapOf(shortOf(nil, &catalog.Plugin{})),
		"data": mapOf(objectOf(schema{
			"views": mapOf(schema{"anyOf": []any{tables, schema{"$ref": "#/definitions/sample_view"}}}), "annotations": mapOf(source), "samples": source, "holdout": shortOf(schema{"views": mapOf(tables), "samples": source}, &holdoutKeys{}),
			"where": mapOf(either(names, objectOf(nil, &dataset.Limits{}))),
		}, &dataKeys{})),
		"steps": mapOf(stepSchema(types, families)),
	}, &document{})
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "ccaflow workflow"
	root["definitions"] = schema{"table": shortOf(schema{"id": names}, &table.Source{}), "sample_view": objectOf(nil, &dataset.SampleView{})}
	return root
}

func mapOf(value schema) schema     { return schema{"type": "object", "additionalProperties": value} }
func listOf(item schema) schema     { return schema{"type": "array", "items": item} }
func either(forms ...schema) schema { return schema{"anyOf": forms} }
func oneOrList(item schema) schema  { return either(item, listOf(item)) }

func when(key, value string, then schema) schema {
	return schema{"if": schema{"properties": schema{key: schema{"const": value}}, "required": []string{key}}, "then": then}
}

// unlessMatrix requires no key of a step with a matrix, which may supply one at any depth.
func unlessMatrix(step schema) schema {
	hasMatrix := schema{"properties": schema{matrixKey: schema{"type": "object"}}, "required": []string{matrixKey}}
	return schema{"if": hasMatrix, "then": withoutRequired(step), "else": step}
}

func withoutRequired(s schema) schema {
	loose := schema{}
	for key, value := range s {
		switch value := value.(type) {
		case schema:
			loose[key] = withoutRequired(value)
		case []schema:
			loose[key] = lists.Map(value, withoutRequired)
		default:
			if key != "required" {
				loose[key] = value
			}
		}
	}
	return loose
}

// objectOf describes tagged structs. custom has the keys that the tags cannot describe.
func objectOf(custom schema, targets ...any) schema {
	properties, required := schema{}, []string{}
	for _, f := range fieldsOf(targets...) {
		form, given := custom[f.Name].(schema)
		if !given {
			form = fieldSchema(f, f.value.Type())
		}
		if properties[f.Name] = (schema{"description": f.Help, "anyOf": []schema{form, {"type": "null"}}}); f.Required {
			required = append(required, f.Name)
		}
	}
	return schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// shortOf also allows the first key's value in place of the map.
func shortOf(custom schema, targets ...any) schema {
	forms := []schema{objectOf(custom, targets...)}
	if fields := fieldsOf(targets[0]); fields != nil {
		forms = append(forms, fieldSchema(fields[0], fields[0].value.Type()))
	}
	return either(forms...)
}

func fieldSchema(f field, t reflect.Type) schema {
	switch kind := t.Kind(); {
	case f.custom || kind == reflect.Interface:
		return schema{}
	case kind == reflect.Pointer:
		return fieldSchema(f, t.Elem())
	case kind == reflect.Slice:
		return oneOrList(fieldSchema(f, t.Elem()))
	case kind == reflect.Struct:
		return shortOf(nil, reflect.New(t).Interface())
	}
	return valueSchema(f.Param)
}

func valueSchema(p sdk.Param) schema {
	// Text stays as written, so it may look like a number.
	s := schema{"type": []string{"string", "number", "boolean"}}
	switch p.Type {
	case sdk.Int, sdk.Float, sdk.Bool:
		s["type"] = p.Type
	case sdk.IntList:
		p.Type = sdk.Int
		return oneOrList(valueSchema(p))
	case sdk.FloatList:
		p.Type = sdk.Float
		return oneOrList(valueSchema(p))
	case sdk.Links:
		return listOf(listOf(schema{"type": []string{"string", "number"}}))
	case sdk.Any:
		return schema{}
	case sdk.Confounds:
		return oneOrList(s)
	}
	if words := p.Choices; p.Type == sdk.Float && len(words) > 0 {
		p.Choices = nil
		return either(valueSchema(p), schema{"enum": words})
	}
	if len(p.Choices) > 0 {
		s["enum"] = p.Choices
	}
	if r := p.Range; r.Min != nil {
		s[map[bool]string{false: "minimum", true: "exclusiveMinimum"}[r.OpenMin]] = *r.Min
	}
	if r := p.Range; r.Max != nil {
		s[map[bool]string{false: "maximum", true: "exclusiveMaximum"}[r.OpenMax]] = *r.Max
	}
	return s
}

func stepSchema(types []*StepType, families catalog.Catalog) schema {
	var (
		names, estimators []string
		cases             []schema
	)
	for _, e := range families.Estimators() {
		estimators = append(estimators, e.Name)
		cases = append(cases, when("estimator", e.Name, schema{"properties": schema{
			"params":         paramsSchema(e.Spec, func(value schema) schema { return value }),
			gridKey:          spaceSchema(e.Spec, oneOrList),
			distributionsKey: spaceSchema(e.Spec, func(value schema) schema { return either(oneOrList(value), distributionSchema()) }),
		}}))
	}
	// A plugin may bring other names.
	byType := map[reflect.Type]schema{
		reflect.TypeFor[*catalog.Estimator](): either(schema{"enum": estimators}, schema{"type": "string"}),
		reflect.TypeFor[[]prep.Op]():          oneOrList(opSchema(families)),
		reflect.TypeFor[*Permutations]():      shortOf(nil, &Permutations{}),
	}
	for _, t := range types {
		targets := keysOf(&Step{}, t.Settings(0))
		custom := schema{matrixKey: schema{"type": "object"}}
		for _, f := range fieldsOf(targets...) {
			if form, ok := byType[f.value.Type()]; ok {
				custom[f.Name] = form
			}
		}
		names = append(names, t.Name)
		cases = append(cases, when("type", t.Name, unlessMatrix(objectOf(custom, targets...))))
	}
	cases = append(cases, unlessMatrix(schema{"required": []string{"type"}}))
	return schema{"type": "object", "properties": schema{"type": schema{"enum": names}}, "allOf": cases}
}

func distributionSchema() schema {
	return schema{"type": "object", "propertyNames": schema{"enum": tune.Laws}, "additionalProperties": listOf(schema{"type": "number"})}
}

// paramsSchema gives each of an estimator's parameters the form that wrap makes of its value.
func paramsSchema(spec sdk.Spec, wrap func(schema) schema) schema {
	properties, perView := schema{}, schema{}
	for _, p := range spec.AllParams() {
		value := either(valueSchema(p), schema{"type": "null"})
		if p.PerDimension {
			value = oneOrList(value)
		}
		if p.PerView {
			perView["^"+regexp.QuoteMeta(p.Name)+tune.ViewSeparator] = wrap(value)
			value = either(value, listOf(value), mapOf(value))
		}
		properties[p.Name] = schema{"description": p.Help, "allOf": []schema{wrap(value)}}
	}
	return schema{"type": []string{"object", "null"}, "properties": properties, "patternProperties": perView, "additionalProperties": false}
}

// spaceSchema adds the operations' options. A space that names its own estimators may have any parameters.
func spaceSchema(spec sdk.Spec, wrap func(schema) schema) schema {
	space := paramsSchema(spec, wrap)
	space["patternProperties"].(schema)["/"] = schema{} // The options of plugins' operations.
	for _, op := range prep.Operations() {
		for _, f := range fieldsOf(op) {
			if (prep.Recipe{op}).Covariates() == nil {
				space["patternProperties"].(schema)["^"+regexp.QuoteMeta(op.Name()+"."+f.Name)+"($|"+tune.ViewSeparator+")"] = wrap(valueSchema(f.Param))
			}
		}
	}
	return oneOrList(either(space, schema{"type": "object", "required": []string{tune.EstimatorName}}))
}

func opSchema(families catalog.Catalog) schema {
	var bare []string
	properties := schema{}
	for _, op := range prep.Operations() {
		properties[op.Name()] = schema{"description": op.Help(), "anyOf": []schema{shortOf(nil, op, &opKeys{}), {"type": "null"}}}
		if !slices.ContainsFunc(fieldsOf(op), func(f field) bool { return f.Required }) {
			bare = append(bare, op.Name())
		}
	}
	for _, op := range families.Operations() {
		properties[op.FullName()] = externalSchema(op)
		bare = append(bare, op.FullName())
	}
	// A plugin that the schema does not know may bring others.
	return either(schema{"enum": bare}, schema{"type": "string", "pattern": "/"},
		schema{"type": "object", "properties": properties, "patternProperties": schema{"/": schema{}}, "additionalProperties": false, "maxProperties": 1})
}
