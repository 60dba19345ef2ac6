package table

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// pandasColumn is a column of a file that pandas may have written.
type pandasColumn struct {
	name string
	// place is its place in the file. A range index has none, and counts from start by step.
	place       int
	start, step int64
}

// leadWithIndex puts pandas' index first, as to_csv does. pandas stores it last
// or, if it is evenly spaced, only in its description, which other writers leave empty.
func leadWithIndex(names []string, description string, rows int) ([]pandasColumn, error) {
	columns := make([]pandasColumn, len(names))
	for j, name := range names {
		columns[j] = pandasColumn{name: name, place: j}
	}
	if description == "" {
		return columns, nil
	}
	var pandas struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	if err := json.Unmarshal([]byte(description), &pandas); err != nil {
		return nil, err
	}
	for _, level := range slices.Backward(pandas.Index) {
		var name string
		var span struct {
			Name              string
			Start, Stop, Step int64
		}
		if json.Unmarshal(level, &name) == nil {
			if j := slices.IndexFunc(columns, func(c pandasColumn) bool { return c.name == name }); j >= 0 {
				column := columns[j]
				if strings.HasPrefix(name, "__index_level_") {
					column.name = ""
				}
				columns = slices.Insert(slices.Delete(columns, j, j+1), 0, column)
			}
		} else if json.Unmarshal(level, &span) == nil && span.Step != 0 && (span.Name != "" || span.Start != 0 || span.Step != 1) {
			// Other tools keep the description when they drop rows.
			if length := math.Ceil(float64(span.Stop-span.Start) / float64(span.Step)); length == float64(rows) {
				columns = slices.Insert(columns, 0, pandasColumn{span.Name, rangeColumn, span.Start, span.Step})
			}
		}
	}
	return columns, nil
}
