package workflow

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk"
)

// decode fills the tagged fields of the targets from the map that is e's value,
// and then calls each target's Check method if it has one. A field with neither
// a value nor a default stays as it was. Problems with the map as a whole lie
// at e's key.
func (r reporter) decode(e entry, targets ...any) {
	clean := r.mark()
	r.decodeFields(e, fieldsOf(targets...))
	for _, target := range targets {
		if checker, ok := target.(interface{ Check() error }); ok && clean() {
			if err := checker.Check(); err != nil {
				r.errorf(e.key, "%w", err)
			}
		}
	}
}

func (r reporter) decodeFields(e entry, fields []field) {
	r.checkKeys(e.value, fields)
	for _, f := range fields {
		written := e.value.get(f.Name)
		switch {
		case written == nil && f.Required:
			if e.value.lacks(f.Name) {
				r.errorf(e.locate(f.Name), "missing %q (%s)", f.Name, f.Help)
			}
		case f.custom:
		case written != nil:
			r.set(f, f.value, e.value.find(f.Name))
		case f.defaultText != "":
			r.set(f, f.value, entry{e.key, &node{kind: scalarNode, text: f.defaultText}})
		case f.value.Kind() == reflect.Struct:
			r.decode(entry{e.key, &node{}}, f.value.Addr().Interface())
		}
	}
}

// decodeShort is decode, except that a value other than a map stands for the
// first key: "cv: 5" is "cv: {folds: 5}".
func (r reporter) decodeShort(e entry, targets ...any) {
	if e.value.kind == scalarNode || e.value.kind == listNode {
		fields := fieldsOf(targets[0])
		if len(fields) == 0 {
			r.entries(e.key.text, e.value)
			return
		}
		key := &node{line: e.value.line, column: e.value.column, text: fields[0].Name}
		e.value = &node{kind: mapNode, entries: []entry{{key, e.value}}}
	}
	r.decode(e, targets...)
}

func (r reporter) checkKeys(n *node, fields []field) {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.Name
	}
	for _, e := range n.entries {
		name := e.key.text
		if slices.Contains(keys, name) {
			continue
		}
		if !r.missingSpace(e.key) {
			r.errorf(e.key, "unknown key %q; %s", name, suggest.Hint(name, keys))
		}
		name, _, _ = strings.Cut(name, ":")
		n.noteMisspelling(name, keys)
	}
}

// missingSpace reports a key such as that of {folds:3}, which YAML does not split.
func (r reporter) missingSpace(key *node) bool {
	name, value, found := strings.Cut(key.text, ":")
	if found {
		r.errorf(key, "%q needs a space after the colon: %s: %s", key.text, name, value)
	}
	return found
}

// set stores e's value in target, which is the field's value or a part of it.
func (r reporter) set(f field, target reflect.Value, e entry) {
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		r.set(f, target.Elem(), e)
	case reflect.Struct:
		r.decodeShort(e, target.Addr().Interface())
	case reflect.Slice:
		items := e.value.list()
		if len(items) == 0 && f.Required {
			r.errorf(e.value, "%s is an empty list", f.Name)
		}
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			r.set(f, target.Index(i), entry{item, item})
		}
	default:
		param := f.Param
		if target.Kind() == reflect.Interface {
			param.Type = e.value.naturalType()
		}
		if e.value.kind == nullNode {
			r.errorf(e.value, "%s has an empty item", f.Name)
		} else if value := r.check(f.Name, param, e.value); value != nil {
			target.Set(reflect.ValueOf(value).Convert(target.Type()))
		}
	}
}

// check returns a node's value as the parameter's type, or nil if it is refused.
func (r reporter) check(name string, param sdk.Param, n *node) any {
	value, err := param.Check(n.value(param.Type))
	if err != nil {
		r.errorf(n, "%s %w", name, err)
		return nil
	}
	return value
}

// text reads a node that must be a scalar.
func (r reporter) text(what string, n *node) (string, bool) {
	if n.kind != scalarNode {
		r.errorf(n, "%s must be a name, not %s", what, n.describe())
	}
	return n.text, n.kind == scalarNode
}

// entries reads a node that must be a map, if it is there at all.
func (r reporter) entries(what string, n *node) []entry {
	if n == nil {
		return nil
	}
	if n.kind != mapNode {
		r.errorf(n, "%s must be a map of keys and values, not %s", what, n.describe())
	}
	return n.entries
}

// refuseEmptyList guards a key whose absence means "all", which [] must not.
func (r reporter) refuseEmptyList(parent *node, key string) {
	if n := parent.get(key); n != nil && len(n.list()) == 0 {
		r.errorf(n, "%s is an empty list; leave it out to take all", key)
	}
}

// isMap reports whether a node is a map, as it must be.
func (r reporter) isMap(what string, n *node) bool {
	r.entries(what, n)
	return n.kind == mapNode
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// WithDefaults gives the keys of an operation or a step the values that they have when none is written.
func WithDefaults[T any](settings *T) *T {
	for _, f := range fieldsOf(settings) {
		if f.defaultText != "" {
			reporter{}.set(f, f.value, entry{&node{}, &node{kind: scalarNode, text: f.defaultText}})
		}
	}
	return settings
}
