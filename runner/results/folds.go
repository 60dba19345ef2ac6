package results

import (
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/resample"
)

// Folds records which fold tested each sample.
type Folds struct {
	IDs []string
	// Repeats has a fold, or [resample.Untested], for each sample in each repeat. Folds are numbered on through the repeats.
	Repeats [][]int
}

func (f Folds) file(name string) File {
	return csvFile(name, func(w *csvWriter) {
		w.text("id", "fold")
		w.text(numbered("fold_repeat", 2, len(f.Repeats)-1)...)
		w.endRow()
		for i, id := range f.IDs {
			w.text(id)
			for _, repeat := range f.Repeats {
				if repeat[i] == resample.Untested {
					w.text("")
				} else {
					w.text(strconv.Itoa(repeat[i]))
				}
			}
			w.endRow()
		}
	})
}

// CrossValidation is that of a fit with fixed settings.
type CrossValidation struct {
	Folds Folds
	// Correlations are the test folds' means, per dimension.
	Correlations []float64
	Pairs        []Pair
	// Predictions is nil without an outcome, and if these rows also chose the settings.
	Predictions *Predictions
}

// Nested is the cross-validation of a whole search.
type Nested struct {
	Folds   Folds
	Winners []OuterFold
	// Pairs are the outer folds' mean test correlations.
	Pairs []Pair
	// Predictions is nil without an outcome.
	Predictions *Predictions
}

// OuterFold is one fold's winner, and how it fared on that fold's test rows.
type OuterFold struct {
	Params       map[string]any `json:"best_params"`
	Score        float64        `json:"score"`
	Correlations []Nullable     `json:"correlations"`
}

// Correlations are means over the folds whose winners have that dimension.
func (n *Nested) Correlations() (means []float64) {
	for d := 0; ; d++ {
		var values []float64
		for _, fold := range n.Winners {
			if d < len(fold.Correlations) {
				values = append(values, float64(fold.Correlations[d]))
			}
		}
		if values == nil {
			return means
		}
		means = append(means, stat.Mean(values, nil))
	}
}

// Score is the mean over folds.
func (n *Nested) Score() (mean float64) {
	for _, fold := range n.Winners {
		mean += fold.Score / float64(len(n.Winners))
	}
	return mean
}
