package results

import (
	"fmt"
	"maps"
	"math"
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

// Line is one row of a summary, with a value per dimension.
func Line(label, format string, values []float64) string {
	text := fmt.Sprintf("%-23s", label)
	for _, v := range values {
		text += fmt.Sprintf(" %-8s", fmt.Sprintf(format, v))
	}
	return strings.TrimRight(text, " ")
}

// Number gives a parameter's value as a float, or NaN if it is no number.
func Number(value any) float64 {
	switch v := value.(type) {
	case float64:
		return v
	case int:
		return float64(v)
	case int64:
		return float64(v)
	}
	return math.NaN()
}
