package report

import (
	"fmt"

	"github.com/ccaflow/ccaflow/runner/readout"
)

// intervalColumns has one for a metric's interval, or none. It concerns the first of so many rows, which is that of all views.
func intervalColumns(a accuracy, metric string, rows int) []TableColumn {
	ends, known := a.Intervals[metric]
	if !known {
		return nil
	}
	column := TableColumn{Header: "95% CI", Cells: make([]string, rows), Numeric: true}
	column.Cells[0] = fmt.Sprintf("%s to %s", decimal(ends[0]), decimal(ends[1]))
	return []TableColumn{column}
}

func (w *writer) intervals(a accuracy) {
	if len(a.Intervals) == 0 {
		return
	}
	drawn := "those samples"
	if a.ByBlocks {
		drawn = "whole blocks of those samples"
	}
	w.say("Accuracy on held-out or new samples was given 95%% percentile intervals from %s of %s%s, with the model held fixed.",
		counted(readout.IntervalResamples, "bootstrap resample"), drawn, w.cite(efron))
}
