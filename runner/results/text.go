package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FormatParams gives parameters as "c = 0.1, latent_dimensions = 2".
func FormatParams(params map[string]any) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		parts = append(parts, name+" = "+FormatValue(params[name]))
	}
	if parts == nil {
		return "the base settings"
	}
	return strings.Join(parts, ", ")
}

// FormatValue gives one parameter's value.
func FormatValue(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return compact(value)
}

// line is one row of a summary, with a value per dimension.
func line(label, format string, values []float64) string {
	text := fmt.Sprintf("%-23s", label)
	for _, v := range values {
		text += fmt.Sprintf(" %-8s", fmt.Sprintf(format, v))
	}
	return strings.TrimRight(text, " ")
}
