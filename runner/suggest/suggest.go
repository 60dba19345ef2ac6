// Package suggest words the hints that follow an error about a name.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint says what to write in place of an unknown name: the closest known name
// if one is close, and otherwise the first few.
func Hint(name string, known []string) string {
	if closest, ok := Closest(name, known); ok {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	if len(known) == 0 {
		return "there are none"
	}
	return "choose from " + List(known, 12)
}

// Closest returns the known name that name most likely misspells or shortens.
func Closest(name string, known []string) (string, bool) {
	const longest = 200 // Distances cost the product of the lengths.
	if len(name) > longest {
		return "", false
	}
	name = strings.ToLower(name)
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if len(name) >= 4 && strings.Contains(lower, name) {
			distance = min(distance, 2)
		}
		if distance < bestDistance && distance < max(len(name), len(lower)) {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// List joins up to limit names, and counts the rest.
func List(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
