package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// CrossValidated computes each z_d from d-dimensional fits to the folds, at the model's own settings. Each
// permutation repeats the search with one dimension, and gives the largest z_1 that it could have found.
type CrossValidated struct{}

// Traits implements [Method].
func (CrossValidated) Traits() Traits { return Traits{Name: "cv", Folds: true} }

// Fits implements [Method].
func (CrossValidated) Fits(t Test, k int) int {
	search := t.Search.WithOneDimension()
	runs := t.Permutations
	if search.Eliminates() {
		runs++
	}
	return k*len(search.Folds) + runs*search.Fits()
}

// Measure implements [Method].
func (CrossValidated) Measure(ctx context.Context, in Input) (*Evidence, error) {
	search := in.Search.WithOneDimension()
	session, release := in.Session.Keeping()
	defer release()
	link, err := newViewLink(ctx, Model{session, in.Pipeline, in.Fit}, in.Training, search)
	if err != nil {
		return nil, err
	}
	// Refits that take the same shuffles can share their products. Plain residuals differ from Theil's by about the confounds' share of the rows.
	if in.Features && link.permuter.KeepsFolds() && 100*in.Training.Confounds() <= in.Training.Rows {
		in.refitting.permuter = link.permuter
	}
	overall, overallWarnings := in.wantsOverall()
	linear, err := newLinearTest(in, link, search, overall)
	if err != nil {
		return nil, err
	}
	fits, fitted, err := observeFolds(ctx, in, link.studyOf(in.Pipeline), linear.observing(), search.Splits())
	if err != nil {
		return nil, err
	}
	whole := fits[fitted-1]
	found := testRows{
		views:    in.Session.Data.ViewNames(),
		observed: lists.Map(lists.Range(len(fits)), func(d int) statistic { return studentised(fits[d].testScores(), d+1, in.Training.units) }),
		size:     meanSize(whole.testScores()), remedy: "use fewer folds, as the test's own cv can, or more rows", floor: normalFloor,
	}
	null, overallTest, err := linear.run(ctx)
	if err == nil && null == nil {
		null, err = permuteSearch(ctx, session, search, link, link.permuter, in.Permutations)
	}
	if err != nil {
		return nil, err
	}
	null.noteFailures(in.Failures)
	found.null = null.nullDistribution
	found.observed[0].All = min(found.observed[0].All, null.ceiling)

	e := found.evidence()
	e.InFolds = link.permuter.KeepsFolds()
	e.Correlations, e.Pairs = whole.correlations(found.views, fitted)
	e.Correlations = append(e.Correlations, slices.Repeat([]float64{math.NaN()}, len(fits)-fitted)...)
	e.Warnings = slices.Concat(failedFolds(fits), e.Warnings, overallWarnings)
	e.Overall = overallTest
	e.Caveats = betweenBlocksCaveats(in.Model, in.Training, in.scores())
	e.Replicated = replicated(whole.testScores(), fitted, in.Training.units)
	if in.Features {
		e.TestScores = whole.outOfFoldScores(in.Model, fitted)
	}
	return e, nil
}

// observeFolds fits the model's own settings to the unshuffled folds: with one dimension, with two, and so on. Folds have
// fewer rows than the model, and may not allow all of its dimensions, so it also counts those that they do.
func observeFolds(ctx context.Context, in Input, study *adjusted, s fit.Session, splits []*fit.Split) (fits []foldFits, fitted int, err error) {
	pipelines := lists.Map(lists.Range(in.dimensions()), func(d int) fit.Pipeline { return in.Pipeline.WithDimensions(d + 1) })
	withTrain := 0
	if in.Features {
		withTrain = len(pipelines)
	}
	if fits, err = study.crossValidate(ctx, s, pipelines, splits, withTrain); err != nil {
		return nil, 0, err
	}
	switch failure := fits[0].failure(); {
	case failure != "" && in.Training.Within():
		return nil, 0, fmt.Errorf("cross-validating the differences within blocks: %s; if a view varies only between blocks, use exchange: whole", failure)
	case failure != "":
		return nil, 0, fmt.Errorf("cross-validating the model: %s", failure)
	}
	fitted = len(fits)
	for fits[fitted-1].failure() != "" {
		fitted--
	}
	if fitted < withTrain {
		again, err := study.crossValidate(ctx, s, pipelines[fitted-1:fitted], splits, fitted)
		if err != nil {
			return nil, 0, err
		}
		fits[fitted-1] = again[0]
	}
	return fits, fitted, nil
}

// normalFloor is 1 - Φ(z/√2). Folds train on each other's test rows, which about doubles the variance of z. A
// permutation null should allow for that, but can be narrower, as when a strong penalty empties most fits or a few rows are noisy.
func normalFloor(z float64) float64 { return distuv.UnitNormal.Survival(z / math.Sqrt2) }

// Describe implements [Method].
func (CrossValidated) Describe(t Test, r *results.Permtest) results.TestWords {
	words := results.TestWords{
		Title: "cross-validated test", Statistic: "the studentised product of the views' scores in the test folds", Citation: results.DiCiccio,
		Design:    []results.Sentence{{Text: "The scores came from " + t.Folds + ", which each permutation repeated with one dimension"}},
		Details:   append(testRowWords(r), results.Sentence{Text: "Each p-value was bounded below by the tail of a normal distribution with variance 2"}),
		Confounds: results.Sentence{Text: "To allow for confounds, residuals were permuted", Citation: results.Freedman, Rest: ", and each fold removed the confounds again"},
	}
	if r.InFolds {
		words.Design = append(words.Design, results.Sentence{Text: "Samples were permuted only among those that shared a test fold in every repeat"})
		words.Confounds = results.Sentence{Text: "To allow for confounds, each fold removed them, and the residuals were permuted"}
	}
	if t.Tuned {
		words.Design = append(words.Design, results.Sentence{Text: "Each permutation also repeated the search, and gave the largest statistic of its candidates"})
	}
	return words
}

// Folds returns the number of folds and of repeats for a test of k dimensions whose model has none: five, or as many
// as leave enough test rows. It returns 0 if the units cannot fill two folds.
func Folds(rows, units, k int) (folds, repeats int) {
	const usual = 5
	folds = min(usual, units, max(2, rows/(k+spareRows)))
	if folds < 2 || rows/2 < 1+spareRows {
		return 0, 0
	}
	return folds, Repeats(rows, units, folds)
}

// Repeats is three, which gives the power of the classical tests. Large studies do without, and so do folds of one unit each, which cannot differ.
func Repeats(rows, units, folds int) int {
	const large = 10_000
	if rows < large && units > folds {
		return 3
	}
	return 1
}

func failedFolds(fits []foldFits) []string {
	var tally fit.Tally
	for d, folds := range fits {
		for f, fold := range folds.scores {
			tally.Add(func() string { return fmt.Sprintf("fold %d, with latent_dimensions %d", f, d+1) }, fold.Failure, nil)
		}
	}
	return tally.Warnings("fits in folds", "and give no evidence")
}
