package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
)

// measure is one thing that the study knows about features.
type measure struct {
	// key names it in files, and header in the page.
	key, header string
	// values has a row for each of the view's features, NaN if a filter took that out, and a column per dimension.
	// It is nil, as are the ends of the intervals, if the study has none.
	values, lower, upper *mat.Dense
	format               func(float64) string
}

// viewFeatures is all that the study knows about one view's features.
type viewFeatures struct {
	results.FitView
	// short has the features' names for figures and findings.
	short                                                     []string
	loading, weight, importance, dependence, frequency, ratio measure
	// kept is 1 for the features that a sparse model's dimension chose.
	kept measure
	// pValues are the family-wise ones of each test, and further has what only the file shows.
	pValues, further []measure
	q2               []results.Column

	// lead is the measure that suits the model. order has each dimension's features, the leading first,
	// and leaders counts those at its start in which the dimension has any share.
	lead    measure
	order   [][]int
	leaders []int
}

// examine works out what the figures and tables need of a model's features.
func (m *model) examine() error {
	if m.fit == nil {
		return nil
	}
	for v := range m.fit.Views {
		x, err := m.source.Features(v)
		if err != nil {
			return err
		}
		view := m.gather(v)
		view.rank(x)
		m.views = append(m.views, view)
		m.addLeaders(v, x)
	}
	m.links = linksOf(m.leaders)
	return nil
}

func (m *model) gather(v int) *viewFeatures {
	f := &viewFeatures{FitView: m.fit.Views[v]}
	f.short = shortNames(f.Features)
	f.loading = measure{key: "loading", header: "Loading", values: f.Loadings, format: decimal}
	f.weight = measure{key: "weight", header: "Weight", values: f.align(f.FeatureWeights()), format: significant}
	f.frequency = measure{key: "selection_frequency", header: "Selection frequency", format: percent}
	if f.Reduction == nil {
		f.importance = measure{key: "importance", header: "Importance", values: f.align(f.Inputs, f.Importance), format: significant}
		f.further = []measure{{key: "direction", values: f.align(f.Inputs, f.Directions)}}
	}
	if f.Reduction == nil && m.fit.Sparse {
		f.kept = measure{key: "selected", header: "Kept", values: f.align(f.Inputs, results.Chosen(f.Weights, f.Directions)), format: yesOrNo}
		f.kept.values.Apply(func(_, _ int, chosen float64) float64 { return indicator(finite(chosen) && chosen != 0) }, f.kept.values)
	}
	if m.bootstrap != nil {
		resampled := m.bootstrap.Views[v]
		f.loading.lower, f.loading.upper = resampled.Lower, resampled.Upper
		f.weight.lower, f.weight.upper = resampled.WeightsLower, resampled.WeightsUpper
		f.frequency.values = resampled.Frequency
		f.ratio = measure{key: "bootstrap_ratio", header: "Bootstrap ratio", values: resampled.Ratios, format: significant}
	}
	for _, t := range m.tests {
		if t.Views == nil {
			continue
		}
		tested, suffix := t.Views[v], ""
		if len(m.tests) > 1 {
			suffix = "_" + t.step
		}
		f.pValues = append(f.pValues, measure{key: "feature_p_value" + suffix, header: m.header("Family-wise p", t), values: tested.FeaturePValues, format: pValue})
		f.further = append(f.further, measure{key: "cross_loading" + suffix, values: tested.CrossLoadings},
			measure{key: "loading_p_value" + suffix, values: tested.LoadingPValues}, measure{key: "loading_q_value" + suffix, values: tested.LoadingQValues})
	}
	for _, e := range m.evaluations {
		for _, predicted := range e.Predicted {
			if predicted.Name == f.Name && predicted.Q2 != nil && f.Reduction == nil {
				q2 := f.align(predicted.Features, mat.NewDense(len(predicted.Q2), 1, predicted.Q2))
				f.q2 = append(f.q2, results.Column{Header: "q2_" + e.step, Numbers: q2.RawMatrix().Data})
			}
		}
	}
	return f
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func yesOrNo(indicator float64) string { return []string{"no", "yes"}[int(indicator)] }

// align copies a table of some of the features, which are in the file's order, into one of them all. Nil stays nil.
func (f *viewFeatures) align(names []string, x *mat.Dense) *mat.Dense {
	if x == nil {
		return nil
	}
	_, k := x.Dims()
	aligned := mat.NewDense(len(f.Features), k, slices.Repeat([]float64{math.NaN()}, len(f.Features)*k))
	rows := make(map[string]int, len(names))
	for row, name := range names {
		rows[name] = row
	}
	for j, name := range f.Features {
		if row, known := rows[name]; known {
			aligned.SetRow(j, x.RawRowView(row))
		}
	}
	return aligned
}

// rank chooses the measure that leads. A loading sees only straight lines, so under a nonlinear model it would favour noise.
func (f *viewFeatures) rank(x matrix.Matrix) {
	switch {
	case f.kept.values != nil:
		f.lead = f.weight
	case f.importance.values != nil:
		f.lead = f.importance
	case f.Weights == nil:
		f.dependence = measure{key: "dependence", header: "Dependence", values: readout.Dependence(x, f.Scores), format: decimal}
		f.lead = f.dependence
	default:
		f.lead = f.loading
	}
	for d := range f.Loadings.RawMatrix().Cols {
		sizes, loadings := sizesOf(f.lead.values, d), sizesOf(f.Loadings, d)
		for j := 0; j < len(sizes) && f.kept.values != nil; j++ {
			sizes[j] *= f.kept.values.At(j, d)
		}
		order := lists.Range(len(sizes))
		slices.SortFunc(order, func(a, b int) int {
			return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(loadings[b], loadings[a]), a-b)
		})
		f.order = append(f.order, order)
		f.leaders = append(f.leaders, len(slices.DeleteFunc(sizes, func(size float64) bool { return size == 0 })))
	}
}

// sizesOf takes what is unknown as 0.
func sizesOf(values *mat.Dense, d int) []float64 {
	return lists.Map(mat.Col(nil, d, values), func(v float64) float64 {
		if !finite(v) {
			return 0
		}
		return math.Abs(v)
	})
}

// leading returns up to so many of a dimension's leading features.
func (f *viewFeatures) leading(d, count int) []int { return f.order[d][:min(count, f.leaders[d])] }

// shown are the measures of the page's table.
func (f *viewFeatures) shown() []measure {
	all := slices.Concat([]measure{f.kept, f.importance, f.dependence, f.weight, f.ratio, f.loading, f.frequency}, f.pValues)
	return slices.DeleteFunc(all, func(m measure) bool { return m.values == nil })
}

func featuresFile(model, view string) string { return fmt.Sprintf("features_%s_%s.csv", model, view) }

// file has a row per feature, in the order of dimension 1.
func (f *viewFeatures) file(model string) results.File {
	rows := f.order[0]
	columns := []results.Column{{Header: "feature", Text: lists.Pick(f.Features, rows)}}
	for d, order := range f.order {
		add := func(key string, values *mat.Dense) {
			if values != nil {
				columns = append(columns, results.Column{Header: fmt.Sprintf("%s_dim%d", key, d+1), Numbers: lists.Pick(mat.Col(nil, d, values), rows)})
			}
		}
		ranks := make([]float64, len(order))
		for rank, j := range order {
			ranks[j] = float64(rank + 1)
		}
		columns = append(columns, results.Column{Header: fmt.Sprint("rank_dim", d+1), Numbers: lists.Pick(ranks, rows)})
		for _, m := range slices.Concat(f.shown(), f.further) {
			add(m.key, m.values)
			add(m.key+"_lower", m.lower)
			add(m.key+"_upper", m.upper)
		}
	}
	for _, q2 := range f.q2 {
		columns = append(columns, results.Column{Header: q2.Header, Numbers: lists.Pick(q2.Numbers, rows)})
	}
	return results.Columns(featuresFile(model, f.Name), columns)
}
