package lists

import "encoding/json"

// Ordered is a JSON object that keeps its keys in the order in which they were added.
type Ordered[T any] struct {
	keys   []string
	values []T
}

// Add appends a key that the object does not have yet.
func (o *Ordered[T]) Add(key string, value T) {
	o.keys = append(o.keys, key)
	o.values = append(o.values, value)
}

// MarshalJSON implements [json.Marshaler].
func (o Ordered[T]) MarshalJSON() ([]byte, error) {
	text := []byte("{")
	for k, key := range o.keys {
		pair, err := json.Marshal(map[string]T{key: o.values[k]})
		if err != nil {
			return nil, err
		}
		if k > 0 {
			text = append(text, ',')
		}
		text = append(text, pair[1:len(pair)-1]...)
	}
	return append(text, '}'), nil
}
