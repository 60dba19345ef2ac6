package report

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// LinksInWords gives a design as "a with c and b with c (weight 0.5)".
func LinksInWords(links *mat.Dense, views []string) string {
	var pairs []string
	for i, view := range views {
		for l := i + 1; l < len(views); l++ {
			switch weight := links.At(i, l); {
			case weight == 1:
				pairs = append(pairs, view+" with "+views[l])
			case weight > 0:
				pairs = append(pairs, view+" with "+views[l]+" (weight "+readableValue(weight)+")")
			}
		}
	}
	return series(pairs)
}

// isAuto reports whether the setting is the word auto in any view or dimension.
func (p Param) isAuto() bool {
	return slices.Contains(strings.Split(valueInWords(p.ByView), listSeparator), "auto")
}

// links states a design, if the estimator has one, and that the correlations do not follow it.
func (w *writer) links(links *mat.Dense, views []ViewSummary) {
	if links == nil {
		return
	}
	w.say("The design linked %s.", LinksInWords(links, lists.Map(views, func(v ViewSummary) string { return v.Name })))
	if mat.Sum(links) < float64(len(views)*(len(views)-1)) {
		w.say("Correlations, in any search or test too, were averaged over all pairs of views alike, whatever their links.")
	}
}
