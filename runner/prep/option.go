package prep

import "reflect"

// WithOption returns a copy of an operation in which the option with a key has another value, of a type that fits.
func WithOption(op Operation, key string, value any) (Operation, error) {
	if external, ok := op.(*External); ok {
		return external.withOption(key, value), nil
	}
	original := reflect.ValueOf(op).Elem()
	changed := reflect.New(original.Type())
	changed.Elem().Set(original)
	for _, field := range reflect.VisibleFields(original.Type()) {
		if field.Tag.Get("key") == key {
			changed.Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value).Convert(field.Type))
		}
	}
	if checker, ok := changed.Interface().(interface{ Check() error }); ok {
		if err := checker.Check(); err != nil {
			return nil, err
		}
	}
	return changed.Interface().(Operation), nil
}
