package starter

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// key is a tagged field of a struct, with its value as YAML, or "" if it is not set.
type key struct{ name, value string }

// keysOf lists the keys of a struct, so that a draft repeats whatever the user has stated.
func keysOf(settings any) (keys []key) {
	v := reflect.ValueOf(settings)
	for _, field := range reflect.VisibleFields(v.Type()) {
		k := key{name: field.Tag.Get("key")}
		if k.name == "" {
			continue
		}
		value := v.FieldByIndex(field.Index)
		if !value.IsZero() && fmt.Sprint(value) != field.Tag.Get("default") {
			k.value = flow(value)
		}
		keys = append(keys, k)
	}
	return keys
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d*[1-9])?$`)

// flow writes a value as YAML on one line.
func flow(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Pointer:
		return flow(v.Elem())
	case reflect.String:
		if plainNumber.MatchString(v.String()) {
			return v.String()
		}
		return quote(v.String())
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = flow(v.Index(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.Struct:
		var entries []string
		for _, k := range setKeys(v.Interface()) {
			entries = append(entries, k.name+": "+k.value)
		}
		return "{" + strings.Join(entries, ", ") + "}"
	default:
		return fmt.Sprint(v)
	}
}

func setKeys(settings any) []key {
	return slices.DeleteFunc(keysOf(settings), func(k key) bool { return k.value == "" })
}
