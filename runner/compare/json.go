package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

func (p *pair) json() error {
	both, err := readBoth(p, func(content []byte) (object map[string]any, err error) {
		if err = json.Unmarshal(content, &object); err == nil && len(object) == 0 {
			err = errors.New("it is empty")
		}
		// Rounding decides in which iteration a solver meets its tolerance.
		delete(object, "n_iter")
		return object, err
	})
	if err == nil {
		p.object("", both[0], both[1], 1)
	}
	return err
}

func (p *pair) object(prefix string, a, b map[string]any, floor float64) {
	for _, key := range keysOfEither(a, b) {
		first, inFirst := a[key]
		second, inSecond := b[key]
		switch {
		case !inSecond:
			p.onlyIn(0, prefix+key)
		case !inFirst:
			p.onlyIn(1, prefix+key)
		case strings.HasSuffix(key, "params"):
			// A penalty of 1e-8 is not one of 1e-7.
			p.value(prefix+key, first, second, 0)
		default:
			p.value(prefix+key, first, second, floor)
		}
	}
}

func (p *pair) value(place string, a, b any, floor float64) {
	switch first := a.(type) {
	case map[string]any:
		if second, ok := b.(map[string]any); ok {
			p.object(place+".", first, second, floor)
			return
		}
	case []any:
		if second, ok := b.([]any); ok && len(first) == len(second) {
			for i := range first {
				// A null in a list of results stands for NaN.
				p.undefined = p.undefined || floor > 0 && first[i] == nil && second[i] == nil
				p.value(fmt.Sprintf("%s[%d]", place, i), first[i], second[i], floor)
			}
			return
		}
	case float64:
		if second, ok := b.(float64); ok {
			p.number(first, second, floor, func() string { return place })
			return
		}
	}
	if !reflect.DeepEqual(a, b) {
		p.changed(func() string {
			first, _ := json.Marshal(a) // Both came from JSON.
			second, _ := json.Marshal(b)
			return fmt.Sprintf("%s: %s -> %s", place, first, second)
		})
	}
}
