package sniff

import (
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Beside is [table.Beside] for tables whose ids are settled. Their values are checked first, while a doubt can still name its own file's key.
func Beside(parts []*Table, rows [][]int, features []string) (*Table, error) {
	for k, part := range parts {
		if err := part.CheckValues(rows[k]); err != nil {
			return nil, err
		}
	}
	joined, err := table.Beside(lists.Map(parts, func(t *Table) *table.Table { return t.Table }), rows)
	if err != nil {
		return nil, err
	}
	if err := joined.CheckNamesakes(features); err != nil {
		return nil, err
	}
	whole := &Table{Table: joined, Source: parts[0].Source, checked: true}
	return whole, joined.Choose(table.Source{}, table.Wanted{Features: features})
}
