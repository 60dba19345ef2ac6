package results

import (
	"fmt"
	"math"
	"slices"
)

// Comparison is models scored on the same folds.
type Comparison struct {
	// Rankings has one for each data set.
	Rankings []Ranking
	Overlaps []Overlap
	Warnings
}

// Ranking has the models of one data set, best first.
type Ranking struct {
	// Folds says in words how the rows were split.
	Data, Scoring, Folds string
	Models               []Ranked
}

// Ranked is one model's place.
type Ranked struct {
	Model string
	Rank  int
	// Scores has one for each fold.
	Scores []float64
	// Difference is the mean's from the best model's, and Lower and Upper bound its 95% interval.
	Mean, Difference, Lower, Upper float64
	// Features counts those that the fit to all rows keeps.
	Features int
}

// Overlap is the Jaccard index of two sparse models: the share of the features that either keeps which both keep.
type Overlap struct {
	Model, Other string
	Jaccard      float64
}

// Selection is the features that a model keeps, each after its view's name.
type Selection struct {
	Model    string
	Features map[[2]string]bool
}

// Selection has no features unless the model is sparse in some view whose inputs are not projected.
func (f *Fit) Selection(model string, projected []bool) Selection {
	s := Selection{Model: model}
	if !f.Sparse || !slices.Contains(projected, false) {
		return s
	}
	s.Features = map[[2]string]bool{}
	for i, view := range f.Views {
		names, _ := view.Selected()
		for _, name := range names {
			if !projected[i] {
				s.Features[[2]string{view.Name, name}] = true
			}
		}
	}
	return s
}

// FeaturesKept counts, over all views, the features that the model uses. A component uses all that went into it.
func (f *Fit) FeaturesKept() (count int) {
	for _, view := range f.Views {
		names := view.Inputs
		if f.Sparse {
			names, _ = view.Selected()
		}
		if view.Reduction != nil && len(names) > 0 {
			names = view.Reduction.Features
		}
		count += len(names)
	}
	return count
}

// Overlaps returns that of each pair.
func Overlaps(selections []Selection) (overlaps []Overlap) {
	for i, own := range selections {
		for _, other := range selections[i+1:] {
			both := 0
			for feature := range own.Features {
				if other.Features[feature] {
					both++
				}
			}
			overlaps = append(overlaps, Overlap{own.Model, other.Model, float64(both) / float64(len(own.Features)+len(other.Features)-both)})
		}
	}
	return overlaps
}

// ComparisonJSON is the result.json of a comparison, by data set.
type ComparisonJSON struct {
	Data map[string]RankingJSON `json:"data"`
}

// RankingJSON has the best model of one data set, and the scores of each by its name.
type RankingJSON struct {
	Best       string                `json:"best"`
	FoldScores map[string][]Nullable `json:"fold_scores"`
	Scoring    string                `json:"scoring"`
}

// Files implements [Result].
func (c *Comparison) Files() []File {
	byData := map[string]RankingJSON{}
	for _, ranking := range c.Rankings {
		scores := map[string][]Nullable{}
		for _, m := range ranking.Models {
			scores[m.Model] = nullables(m.Scores)
		}
		byData[ranking.Data] = RankingJSON{Best: ranking.Models[0].Model, FoldScores: scores, Scoring: ranking.Scoring}
	}
	files := []File{csvFile("comparison.csv", c.writeRankings), ResultFile(ComparisonJSON{byData}, c.Warnings)}
	if c.Overlaps != nil {
		files = append(files, csvFile("overlap.csv", c.writeOverlaps))
	}
	return files
}

func (c *Comparison) writeRankings(w *csvWriter) {
	w.text("model", "data", "rank", "mean_score", "difference", "lower", "upper", "n_features")
	w.endRow()
	for _, ranking := range c.Rankings {
		for _, m := range ranking.Models {
			w.text(m.Model, ranking.Data)
			w.numbers(float64(m.Rank), m.Mean, m.Difference, m.Lower, m.Upper, float64(m.Features))
			w.endRow()
		}
	}
}

func (c *Comparison) writeOverlaps(w *csvWriter) {
	w.text("model", "other", "jaccard")
	w.endRow()
	for _, o := range c.Overlaps {
		w.text(o.Model, o.Other)
		w.numbers(o.Jaccard)
		w.endRow()
	}
}

// Summary implements [Result].
func (c *Comparison) Summary() (lines []string) {
	for _, ranking := range c.Rankings {
		lines = append(lines, fmt.Sprintf("%s on %s, by %s", ranking.Scoring, ranking.Data, ranking.Folds))
		for i, m := range ranking.Models {
			text := fmt.Sprintf("%d. %s %.4f", m.Rank, m.Model, m.Mean)
			switch {
			case math.IsNaN(m.Mean):
				text = fmt.Sprintf("%d. %s has no score", m.Rank, m.Model)
			case i > 0:
				text += fmt.Sprintf(", %+.4f from the best (95%%: %+.4f to %+.4f)", m.Difference, m.Lower, m.Upper)
			}
			lines = append(lines, text)
		}
	}
	return lines
}
