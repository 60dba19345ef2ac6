package results

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
)

// Factored reports whether the model has factors, each of which may belong to only some views.
func (f *Fit) Factored() bool { return f.Views[0].Shares != nil }

// LeastShare is that of a view's variance from which a factor counts as belonging to the view. It is 1%, or for
// few samples twice the share that an unrelated factor explains by chance, which is one over their number.
func (v FitView) LeastShare() float64 { return max(0.01, 2/float64(absent.Count(v.Scores))) }

// Has reports whether dimension d belongs to the view, as all do but a factor model's.
func (v FitView) Has(d int) bool { return v.Shares == nil || v.Shares[d] >= v.LeastShare() }

// ViewsOf names the views to which dimension d belongs.
func (f *Fit) ViewsOf(d int) []string {
	names := []string{}
	for _, v := range f.Views {
		if v.Has(d) {
			names = append(names, v.Name)
		}
	}
	return names
}

// Belonging completes "the factor".
func (f *Fit) Belonging(d int) string {
	switch views := f.ViewsOf(d); len(views) {
	case 0:
		return "explains next to nothing in any view"
	case 1:
		return "belongs to " + views[0] + " alone"
	default:
		return "belongs to " + english.WordSeries(views, "and")
	}
}

// FirstUnshared is the first dimension, from 0, that belongs to fewer than two views and has one behind it that belongs to more. Otherwise it is -1.
func (f *Fit) FirstUnshared() int {
	first := -1
	for d := range f.Views[0].Shares {
		shared := len(f.ViewsOf(d)) > 1
		if shared && first >= 0 {
			return first
		}
		if !shared && first < 0 {
			first = d
		}
	}
	return -1
}

// FactorsJSON has the keys that only a factor model writes. Its maps are by view.
type FactorsJSON struct {
	FactorShares map[string][]float64 `json:"factor_shares"`
	TotalShare   map[string]float64   `json:"total_share"`
	// FactorViews has, for each factor, the views to which it belongs.
	FactorViews [][]string `json:"factor_views"`
}

func (f *Fit) factorsJSON() *FactorsJSON {
	if !f.Factored() {
		return nil
	}
	content := &FactorsJSON{FactorShares: map[string][]float64{}, TotalShare: map[string]float64{}}
	for _, v := range f.Views {
		content.FactorShares[v.Name] = v.Shares
		content.TotalShare[v.Name] = v.TotalShare
	}
	for d := range f.Views[0].Shares {
		content.FactorViews = append(content.FactorViews, f.ViewsOf(d))
	}
	return content
}

func (f *Fit) factorSummary() (lines []string) {
	if !f.Factored() {
		return nil
	}
	for _, v := range f.Views {
		lines = append(lines, Line("shares of "+v.Name, "%.3f", v.Shares))
	}
	for d := range f.Views[0].Shares {
		if len(f.ViewsOf(d)) == 1 {
			lines = append(lines, fmt.Sprintf("factor %d %s", d+1, f.Belonging(d)))
		}
	}
	return lines
}

// FactorTable is the file of some samples' joint factors, or nothing if there are none.
func FactorTable(name string, ids []string, factors *mat.Dense) []File {
	if factors == nil {
		return nil
	}
	return []File{Table(name, "id", ids, numbered("dim", 1, factors.RawMatrix().Cols), factors)}
}
