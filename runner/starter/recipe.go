package starter

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// draftedOp is an operation for some of the views, with its options as they are written, and the reason for it.
type draftedOp struct {
	prep.Op
	options, why string
}

// operations puts the filters first, since the other operations leave no zeros to count. standardize, which comes last, is not among them.
func (s *study) operations(p *plan) (ops []draftedOp) {
	add := func(operation prep.Operation, options string, applies func(view int) bool, why string) {
		var views []string
		for v, view := range s.views {
			if applies(v) {
				views = append(views, view.name)
			}
		}
		if views != nil {
			ops = append(ops, draftedOp{prep.Op{Operation: operation, Views: views}, options, why})
		}
	}
	own := ownRows(s.data)
	x := lists.Map(own, glimpse)
	shares := lists.Map(own, areSparseCounts)
	counts := lists.Map(lists.Range(len(x)), func(v int) bool { return !shares[v] && areCounts(x[v]) })
	// A sparse view is filtered before anything makes it dense.
	narrowed := func(v int) bool { return denseWidths(own)[v] < matrix.Width(own[v]) }
	// Half of the smallest value is small only among amounts, and not among logarithms that pass zero.
	small := func(v int) bool { return s.views[v].gapsAreSmall() && s.data.Missing(v) > 0 && !hasNegatives(x[v]) }
	// With few features, a sample's mean is more signal than depth.
	ratios := func(v int) bool {
		return counts[v] && len(s.data.Views[v].Features) >= sniff.ManyFeatures && s.data.Missing(v) == 0
	}
	rare := func(v int) bool {
		// A few whole numbers without a zero, such as weight and pulse, have nothing rare.
		sparse := len(s.data.Views[v].Features) >= sniff.ManyFeatures || slices.Contains(x[v].RawMatrix().Data, 0)
		return counts[v] && sparse && hasCommonFeatures(x[v], p.dimensions)
	}
	add(workflow.WithDefaults(&prep.DropRare{}), "", rare, "a feature with a few stray reads would otherwise weigh as much as any")
	add(&prep.DropConstant{}, "", func(v int) bool { return len(s.data.Views[v].Constant) >= mostListed }, "many features never vary")
	add(&prep.Impute{Strategy: "half_min"}, "strategy: half_min, ", small, "a gap here is an amount too small to measure, so it gets half of its feature's smallest value")
	clr := workflow.WithDefaults(&prep.CLR{})
	clr.Pseudocount = 1
	add(clr, "pseudocount: 1, ", ratios, "these look like counts: take logarithms, relative to each sample's mean")
	add(&prep.TotalSum{Total: 10_000}, "total: 10000, ", func(v int) bool { return shares[v] }, "these are sparse counts: give each sample the same total")
	add(&prep.Log1p{}, "", func(v int) bool { return !ratios(v) && (counts[v] || shares[v] || areAmounts(x[v])) },
		"these look like counts or amounts, whose largest would otherwise dominate")
	add(&prep.TopVariance{Count: keptOfSparse}, fmt.Sprintf("count: %d, ", keptOfSparse), narrowed, "only these features become dense; raise the count if memory allows")
	add(&prep.RegressOut{Totals: true}, "totals: true, ", func(v int) bool { return p.totals[v] },
		"zeros still follow each sample's depth, which alone could link the views")
	if count := slices.Max(p.kept); count > 0 {
		add(&prep.TopVariance{Count: count}, fmt.Sprintf("count: %d, ", count), func(v int) bool { return p.kept[v] > 0 },
			"with this many samples, all the features would take long; raise the count if you can wait")
	}
	missing, caution := 0, ""
	for v, view := range s.views {
		if small(v) {
			continue
		}
		missing += s.data.Missing(v)
		if view.gapsAreSmall() && s.data.Missing(v) > 0 {
			caution = fmt.Sprintf("; that is too high for the small amounts in %s, but half_min does not suit its negative values", view.name)
		}
	}
	if missing > 0 {
		ops = append(ops, draftedOp{Op: prep.Op{Operation: workflow.WithDefaults(&prep.Impute{})}, why: fmt.Sprintf("fills the missing values (%d) with their feature's mean%s", missing, caution)})
	}
	return ops
}

func hasNegatives(x *mat.Dense) bool {
	return slices.ContainsFunc(x.RawMatrix().Data, func(v float64) bool { return v < 0 })
}

func (w *page) preprocess(s *study, p *plan) {
	w.line("  clean:\n    type: preprocess\n    ops:  # each fold learns these from its own training rows")
	for _, op := range s.operations(p) {
		if op.Views == nil {
			w.line("      - %s  # %s", op.Operation.Name(), op.why)
		} else {
			w.line("      - %s: {%sviews: %s}  # %s", op.Operation.Name(), op.options, list(op.Views, quote), op.why)
		}
	}
	if s.data.Train.Samples != nil {
		w.confounds(s)
	}
	w.line("      - standardize  # so that shrinkage treats all features alike")
}

// confounds writes the operations that only the user can choose, as comments.
func (w *page) confounds(s *study) {
	const mostNamed = 6
	var names, subjects []string
	for _, column := range s.data.Train.Samples.Columns {
		switch {
		case s.isOutcome(column):
		case sniff.NamesSubjects(column): // New rows have other such labels, which regress_out would not know.
			subjects = append(subjects, column.Name)
		case len(names) < mostNamed:
			names = append(names, column.Name)
		}
	}
	if subjects != nil {
		w.line("      # - center_within: {column: %s}  # to study only the differences within each", quote(subjects[0]))
	}
	if names != nil {
		w.line("      # - regress_out: {columns: %s}  # list only confounds, not what you study", list(names, quote))
	}
}
