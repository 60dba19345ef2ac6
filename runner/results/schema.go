package results

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

type schema = map[string]any

// Schema returns a JSON Schema that accepts run.json, which holds a record, and the result.json of each type of step.
// contents has the value that each type gives to [ResultFile].
func Schema(record any, contents map[string]any) map[string]any {
	d := definitions{}
	d["run"] = d.object(reflect.TypeOf(record))
	forms := []schema{reference("run")}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		d[name] = d.object(reflect.TypeOf(contents[name]), reflect.TypeFor[WarningsJSON]())
		forms = append(forms, reference(name))
	}
	return schema{"$schema": "http://json-schema.org/draft-07/schema#", "title": "ccaflow results", "anyOf": forms, "definitions": d}
}

// definitions has the named schemas, which lets a type contain itself.
type definitions map[string]schema

func reference(name string) schema { return schema{"$ref": "#/definitions/" + name} }

func orNull(s schema) schema { return schema{"anyOf": []schema{s, {"type": "null"}}} }

func (d definitions) of(t reflect.Type) schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Nullable]():
		return schema{"type": []string{"number", "null"}}
	case kind == reflect.Pointer:
		return orNull(d.of(t.Elem()))
	case kind == reflect.Slice || kind == reflect.Array:
		return schema{"type": []string{"array", "null"}, "items": d.of(t.Elem())}
	case kind == reflect.Map:
		return schema{"type": []string{"object", "null"}, "additionalProperties": d.of(t.Elem())}
	case kind == reflect.Struct:
		name := strings.TrimSuffix(t.Name(), "JSON")
		if _, begun := d[name]; !begun {
			d[name] = nil
			d[name] = d.object(t)
		}
		return reference(name)
	case kind == reflect.String:
		return schema{"type": "string"}
	case kind == reflect.Bool:
		return schema{"type": "boolean"}
	case kind == reflect.Float64:
		return schema{"type": "number"}
	case kind == reflect.Interface:
		return schema{}
	}
	return schema{"type": "integer"}
}

// object has the keys of all the given structs.
func (d definitions) object(structs ...reflect.Type) schema {
	properties, required := schema{}, []string{}
	for _, t := range structs {
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" || name == "-" {
				continue
			}
			properties[name] = d.of(field.Type)
			if options == "" && !behindPointer(t, field.Index) {
				required = append(required, name)
			}
		}
	}
	return schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// behindPointer reports whether a field belongs to an embedded struct that may be left out.
func behindPointer(t reflect.Type, index []int) bool {
	for depth := 1; depth < len(index); depth++ {
		if t.FieldByIndex(index[:depth]).Type.Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}
