package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fitOf is nil for a search without refit.
func fitOf(result results.Result) *results.Fit {
	if search, ok := result.(*results.Search); ok {
		return search.Fit
	}
	return result.(*results.Fit)
}

// foldUser is a step that scores models in folds. The report draws a model's test scores from the same folds.
type foldUser interface {
	// foldsOf has no folds if the step has none for this model.
	foldsOf(model *step.Node) usedFolds
}

type usedFolds struct {
	folds []resample.Fold
	// words say how the rows are split.
	words string
	// ofTest is set if the model's p-values come from these folds.
	ofTest bool
}

// permutationUser is a step that may take the user's own permutations of the training rows. Without them it returns nil.
type permutationUser interface{ userPermutations() [][]int }

// foldsUsedOn returns the folds of the model's first test or, without one, of the first other step that has some.
func (r *Report) foldsUsedOn(model *step.Node) (first usedFolds) {
	for _, other := range r.shown {
		user, ok := other.Settings.(foldUser)
		if !ok {
			continue
		}
		used := user.foldsOf(model)
		if used.ofTest {
			return used
		}
		if first.folds == nil {
			first = used
		}
	}
	return first
}

// scoringFolds are those in which the report itself finds test scores for a fit that has none: the folds of its cv test, of a
// comparison that it won or, if associate needs scores, the usual ones. They are nil otherwise, since they cost several fits.
func (r *Report) scoringFolds(n *step.Node) (folds []resample.Fold, words string) {
	fit, ok := n.Result.(*results.Fit)
	search := n.Model.Search
	if !ok || fit.CV != nil || search != nil && fitOf(search.Result) != nil {
		return nil, ""
	}
	if used := r.foldsUsedOn(n); used.folds != nil {
		return used.folds, used.words
	}
	if r.columns[n.Data.Name] == nil || r.associatesHoldout(n, fit) || associatesFactors(n, fit) {
		return nil, ""
	}
	cv := usualFolds(n.Source.Data, len(fit.Correlations), n.Flow.Seed)
	if cv == nil {
		return nil, ""
	}
	cv.Repeats = 1
	folds, _ = split(n.Source.Data, *cv, n.Flow.Seed, nil) // Without folds, there is a warning.
	return folds, foldWords(n.Source.Data, *cv)
}

// associatesHoldout reports whether the held-out rows have all that associate needs.
func (r *Report) associatesHoldout(n *step.Node, fit *results.Fit) bool {
	lacking := func(c sampleColumn) bool {
		known := c.heldOut.Known()
		return len(known) <= resample.MinTestRows || !c.heldOut.Take(known).Informative()
	}
	// Relatives that only a table of permutations knows may be on both sides of the holdout.
	ungrouped := r.givenPermutations(n) != nil
	return fit.ScoresHoldout() && !ungrouped && !slices.ContainsFunc(r.columns[n.Data.Name], lacking)
}

// associatesFactors reports whether the model has joint factors that no outcome has guided or chosen.
func associatesFactors(n *step.Node, fit *results.Fit) bool {
	return fit.Factors != nil && (n.Source.Data.Target == nil || n.Model.Search == nil && !n.Model.Base.Estimator.TakesOutcome)
}

// givenPermutations are those of a test of the same samples, if nothing else says how the samples are related.
func (r *Report) givenPermutations(n *step.Node) [][]int {
	if n.Source.Data.Blocks != "" || n.Source.Data.Time != "" {
		return nil
	}
	for _, other := range r.shown {
		user, ok := other.Settings.(permutationUser)
		if ok && user.userPermutations() != nil && other.Data.Name == n.Data.Name {
			return user.userPermutations()
		}
	}
	return nil
}

// describeScores is all that [Report.addScores] depends on, besides the step's result and the columns.
func (r *Report) describeScores(n *step.Node) string {
	if !isModel(n) {
		return ""
	}
	folds, words := r.scoringFolds(n)
	data := n.Source.Data
	return digest.Of(folds, words, data.BlocksOf(data.Train), r.givenPermutations(n), data.BlocksOf(data.Holdout),
		data.TimeOf(data.Train), data.TimeOf(data.Holdout), n.Data.Exchange, n.Source.DescribeHoldout(nil).Key().String())
}

// addScores gives a model the test scores that it lacks, and its associations.
func (r *Report) addScores(ctx context.Context, env step.Env, n *step.Node, shown *report.Step) error {
	fit := fitOf(n.Result)
	if fit == nil {
		return nil
	}
	if folds, words := r.scoringFolds(n); folds != nil {
		scored, err := crossValidated(ctx, env, n, folds)
		_, unsuited := errors.AsType[tune.FoldError](err)
		switch {
		case unsuited:
			shown.Warnings = append(shown.Warnings, fmt.Sprint("the model has no cross-validated scores: ", err))
		case err != nil:
			return err
		default:
			fit = scored
			shown.Result = scored
			shown.Folds = words
		}
	}
	search := n.Model.Search
	repeatsSearch := search != nil && search != n && fit.CV == nil && fitOf(search.Result) != nil
	if r.columns[n.Data.Name] == nil || repeatsSearch {
		return nil
	}
	return env.Runner.Do(ctx, func() error { return r.associate(ctx, n, fit, shown) })
}

// crossValidated returns a copy of a fit step's result, as if the step had these folds.
func crossValidated(ctx context.Context, env step.Env, n *step.Node, folds []resample.Fold) (*results.Fit, error) {
	scored := new(*fitOf(n.Result))
	scored.Views = slices.Clone(scored.Views)
	_, err := tune.CrossValidate(ctx, n.Session(env), chosen(n), folds, scored)
	if err == nil && n.Model.Search != nil {
		scored.CV.Predictions = nil // They would flatter the model.
	}
	return scored, err
}

// associate takes joint factors if it may. Otherwise it prefers the held-out rows, which no fit has seen.
func (r *Report) associate(ctx context.Context, n *step.Node, fit *results.Fit, shown *report.Step) (err error) {
	data, columns := n.Source.Data, r.columns[n.Data.Name]
	shuffles := shuffler{source: n.Source, exchange: n.Data.Exchange, seed: n.Flow.Seed}
	test := infer.Associations{
		Columns:  lists.Map(columns, func(c sampleColumn) *readout.Target { return c.train }),
		Exchange: shuffles.exchangeOf(data.Train), Supervised: data.Target != nil,
	}
	test.Exchange.Table = r.givenPermutations(n)
	scores := lists.Map(fit.Views, func(v results.FitView) *mat.Dense { return v.CVScores })
	kind := results.CrossValidatedScores
	switch {
	case associatesFactors(n, fit):
		kind = results.JointFactors
		test.Supervised = false
		scores = []*mat.Dense{fit.Factors}
	case r.associatesHoldout(n, fit):
		kind = results.HeldOutScores
		test = infer.Associations{
			Columns:  lists.Map(columns, func(c sampleColumn) *readout.Target { return c.heldOut }),
			Exchange: shuffles.exchangeOf(data.Holdout),
		}
		scores = lists.Map(fit.Views, func(v results.FitView) *mat.Dense { return v.HoldoutScores })
	}
	if scores[0] == nil {
		shown.Warnings = append(shown.Warnings, "associate needs test scores, and the model has none; give it cv or a holdout")
		return nil
	}
	// A row has the scores of any of its views, and an outer fold's winner may lack the last dimensions.
	tested := slices.Sorted(slices.Values(slices.Concat(absent.Alike(scores)...)))
	scores = lists.Map(scores, func(z *mat.Dense) *mat.Dense { return numeric.Rows(z, tested) })
	whole := slices.DeleteFunc(lists.Range(len(fit.Correlations)), func(d int) bool {
		return slices.ContainsFunc(scores, func(z *mat.Dense) bool { return absent.Count(numeric.Columns(z, []int{d})) < absent.Count(z) })
	})
	shown.Associations, err = test.On(tested).Test(ctx, lists.Map(scores, func(z *mat.Dense) *mat.Dense { return numeric.Columns(z, whole) }))
	for i := range shown.Associations {
		shown.Associations[i].Scores = kind
	}
	return err
}
