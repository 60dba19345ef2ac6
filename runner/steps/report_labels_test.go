package steps

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/table"
)

func TestColoursAreLabelsAsWritten(t *testing.T) {
	rows := func(cells string, numbers ...float64) *dataset.Rows {
		column := &table.Column{Name: "site", Text: strings.Fields(cells), Numbers: numbers}
		return &dataset.Rows{IDs: column.Text, Samples: &table.Frame{Columns: []*table.Column{column}}}
	}
	for want, data := range map[string]*dataset.Dataset{
		"[1.1 1.10 2 2 3.0]":     {Train: rows("1.1 1.10 2", 1.1, 1.1, 2), Holdout: rows("2.0 3.0", 2, 3)},
		"[1.5 2]":                {Train: rows("1,5 2", 1.5, 2)},
		`has both "1" and "1.0"`: {Train: rows("1 1.0", 1, 1)},
	} {
		got := fmt.Sprint(labelsOf(data, "site"))
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
