package results

import (
	"encoding/json"
	"io"
	"math"
)

// object is the content of result.json. Its keys are written in sorted order.
type object map[string]any

func resultFile(content object, warnings Warnings) File {
	content["warnings"] = warnings.Warned()
	return File{"result.json", func(w io.Writer) error { return WriteJSON(w, content) }}
}

// WriteJSON writes indented JSON and a final newline.
func WriteJSON(w io.Writer, v any) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

// number gives JSON a null in place of NaN.
func number(v float64) any {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return v
}

func numbers(values []float64) []any {
	if values == nil {
		return nil
	}
	list := make([]any, len(values))
	for i, v := range values {
		list[i] = number(v)
	}
	return list
}

// compact gives a parameter's value, or a set of them, as one line of JSON.
func compact(v any) string {
	text, _ := json.Marshal(v) // Parameters are checked, and so finite.
	return string(text)
}
