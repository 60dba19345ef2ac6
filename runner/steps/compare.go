package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var compareType = &workflow.StepType{
	Name: "compare", Ports: []workflow.Port{{Key: "input", Takes: workflow.FittedModel, Many: true}}, Gives: workflow.Results, Distributed: true,
	Settings: func(seed uint64) any { return &Compare{RandomState: seed} },
	Result:   results.ComparisonJSON{},
}

// Compare ranks models by their scores on the same folds, with each search repeated inside them.
type Compare struct {
	CV          workflow.CV `key:"cv" help:"the number of folds, or how to make them; by default 5"`
	Scoring     string      `key:"scoring" choices:"mean_correlation,first_correlation,sum_correlation,neg_ey_loss,balanced_accuracy,auc,q2,concordance" help:"what is compared on test rows; by default as for a search, or first_correlation if dimensions differ"`
	RandomState uint64      `key:"random_state" help:"seed of the folds; by default the workflow's"`

	node *step.Node
	// named is set if the inputs were written, and ownFolds if cv was.
	named, ownFolds bool
	rankings        []*ranking `digest:"models, folds and searches"`
}

// ranking is that of the models of one data set.
type ranking struct {
	models  []*step.Node
	folds   []resample.Fold
	scoring string
	// inner has each model's search inside each fold, or nil for stated settings.
	inner [][]*tune.Plan
	// words say how the rows are split, and warnings what is wrong with that.
	words    string
	warnings []string
}

// Read reads the custom keys.
func (c *Compare) Read(r workflow.Reader) {
	c.named = r.Has("input")
	c.ownFolds = r.Has("cv")
	r.Folds("cv", &c.CV)
}

// Bind implements [step.Step].
func (c *Compare) Bind(n *step.Node, problems *step.Problems) {
	c.node = n
	if problems.Any() {
		return
	}
	models := n.Parents
	if !c.named {
		// A fit of a search's winner is the same model.
		models = slices.DeleteFunc(slices.Clone(models), func(m *step.Node) bool { return m.Model.Search != nil && m.Model.Search != m })
	}
	if len(models) < 2 {
		problems.Add("input", errors.New("a comparison needs two or more fits or searches"))
		return
	}
	for _, m := range models {
		at := slices.IndexFunc(c.rankings, func(f *ranking) bool { return f.models[0].Data == m.Data })
		if at < 0 {
			at, c.rankings = len(c.rankings), append(c.rankings, &ranking{})
		}
		c.rankings[at].models = append(c.rankings[at].models, m)
	}
	for _, f := range c.rankings {
		problems.Add("scoring", f.chooseScoring(c.Scoring))
		if !problems.Any() {
			problems.Add("cv", f.layOut(c.CV, c.ownFolds, c.RandomState))
		}
		for _, m := range f.models {
			f.warnings = lists.AppendNew(f.warnings, checkRelatedInFolds(m, problems)...)
		}
	}
}

// outcomeOf is all that tells a model's outcome from another.
func outcomeOf(m *step.Node) string {
	if target := m.Source.Data.Target; target != nil {
		return fmt.Sprint(target.Name, target.Classes, target.Survival)
	}
	return ""
}

// oddOne returns a model whose outcome is not the first's, or nil.
func (f *ranking) oddOne() *step.Node {
	if at := slices.IndexFunc(f.models, func(m *step.Node) bool { return outcomeOf(m) != outcomeOf(f.models[0]) }); at >= 0 {
		return f.models[at]
	}
	return nil
}

func (f *ranking) chooseScoring(written string) (err error) {
	target := f.models[0].Source.Data.Target
	if odd := f.oddOne(); odd != nil && (written == "" || tune.Settings{Scoring: written}.ScoresOutcome()) {
		return fmt.Errorf("%q and %q do not have the same outcome, so they share no score; give them one, or set scoring: first_correlation", f.models[0].Name, odd.Name)
	}
	differs := func(m *step.Node) bool {
		return !slices.Equal(dimensionsOf(m), dimensionsOf(f.models[0])[:1])
	}
	if written == "" && target == nil && slices.ContainsFunc(f.models, differs) {
		written = "first_correlation" // A mean would favour fewer dimensions.
	}
	f.scoring, err = scoringFor(written, target, len(f.models[0].Source.Recipes))
	return err
}

// inherit has folds that were not written follow the models' column of folds, or their order of rows.
// The folds that test a model count before those that tune it.
func (f *ranking) inherit(cv workflow.CV) (workflow.CV, error) {
	for _, m := range f.models {
		column := ""
		for _, own := range []*workflow.CV{m.Model.TestCV, m.Model.CV} {
			if own != nil {
				column = cmp.Or(column, own.Column)
				cv.Shuffle = cv.Shuffle && own.Shuffle
			}
		}
		cv.Column = cmp.Or(cv.Column, column)
		if column != "" && table.Fold(column) != table.Fold(cv.Column) {
			return cv, fmt.Errorf("the models' folds follow %q and %q, so they cannot share folds; choose with cv: {column: COLUMN}", cv.Column, column)
		}
	}
	return cv, nil
}

// layOut draws the folds, and lays each search out inside them.
func (f *ranking) layOut(cv workflow.CV, written bool, seed uint64) (err error) {
	data := f.models[0].Source.Data
	if f.oddOne() != nil {
		data, _ = data.WithTarget(nil) // No outcome, no error.
	}
	if !written {
		if cv, err = f.inherit(cv); err != nil {
			return err
		}
	}
	if f.folds, err = split(data, cv, seed, nil); err != nil {
		return err
	}
	if err := checkScorable(f.scoring, data.Target, f.folds); err != nil {
		return err
	}
	f.words = foldWords(data, cv)
	f.warnings = classWarnings(data.Target, f.folds)
	f.inner = make([][]*tune.Plan, len(f.models))
	for i, m := range f.models {
		if search := m.Model.Search; search != nil {
			if f.inner[i], _, err = search.Settings.(*Search).planInside(f.folds); err != nil {
				return fmt.Errorf("the search %q, inside a fold: %w", search.Name, err)
			}
		}
	}
	return nil
}

// Names lists the ranking and the overlaps.
func (*Compare) Names([]string) []string { return []string{"comparison.csv", "overlap.csv"} }

// Memory implements [step.Large].
func (c *Compare) Memory() local.Need {
	var shared, batch float64
	for _, own := range c.rankings {
		for _, model := range own.models {
			f := largestFootprint(model)
			shared = max(shared, f.model())
			batch = max(batch, f.resample())
		}
	}
	return needOf(shared, batch, smallerData)
}

// Blank implements [step.Step].
func (c *Compare) Blank() results.Result { return &results.Comparison{} }

// Describe implements [step.Step]. It includes names, because the ranking shows them.
func (c *Compare) Describe(d cache.Description) (cache.Description, error) {
	for _, f := range c.rankings {
		for _, m := range f.models {
			own, err := describeModel(nil, m)
			if err != nil {
				return nil, err
			}
			d = d.With("step "+m.Name, digest.Of(m.Data.Name, own.Key().String()))
		}
	}
	return d, nil
}

// Run implements [step.Step].
func (c *Compare) Run(ctx context.Context, env step.Env) (results.Result, error) {
	result := &results.Comparison{}
	var selections []results.Selection
	for _, f := range c.rankings {
		ranking := results.Ranking{Data: f.models[0].Data.Name, Scoring: f.scoring, Folds: f.words}
		result.Warnings = lists.AppendNew(result.Warnings, f.warnings...)
		var failures []string
		for i, node := range f.models {
			m, err := fittedModel(ctx, node, env)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", node.Name, err)
			}
			var assessed tune.Assessment
			if f.inner[i] == nil {
				assessed, err = tune.Assess(ctx, m.Session, m.Pipeline, f.folds, f.scoring)
			} else {
				assessed, err = tune.AssessSearch(ctx, m.Session, f.inner[i], f.folds, f.scoring)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", node.Name, err)
			}
			if assessed.Failure != "" {
				result.Warnings = append(result.Warnings, fmt.Sprintf("%s failed in a fold, and ranks last: %s", node.Name, assessed.Failure))
				failures = append(failures, node.Name+": "+assessed.Failure)
			}
			selection := m.Fit.Selection(node.Name, lists.Map(m.Pipeline.Recipes, prep.Recipe.Projects))
			if selection.Features != nil {
				selections = append(selections, selection)
			}
			ranking.Models = append(ranking.Models, results.Ranked{Model: node.Name, Scores: assessed.Scores, Mean: stat.Mean(assessed.Scores, nil), Features: m.Fit.FeaturesKept()})
		}
		if len(failures) == len(f.models) {
			return nil, fmt.Errorf("no model of %q could be fitted on every fold; %s", ranking.Data, failures[0])
		}
		rank(ranking.Models, f.folds)
		result.Rankings = append(result.Rankings, ranking)
	}
	result.Overlaps = results.Overlaps(selections)
	return result, nil
}

// rank sorts the models, best first, and compares each with the best.
func rank(models []results.Ranked, folds []resample.Fold) {
	for i, place := range tune.Rank(lists.Map(models, func(m results.Ranked) float64 { return m.Mean })) {
		models[i].Rank = place
	}
	slices.SortStableFunc(models, func(a, b results.Ranked) int { return a.Rank - b.Rank })
	for i := range models {
		m := &models[i]
		m.Difference, m.Lower, m.Upper = tune.Difference(m.Scores, models[0].Scores, folds)
	}
}

// Show implements [step.Shown].
func (c *Compare) Show(shown *report.Step) {
	for _, f := range c.rankings {
		shown.Settings = append(shown.Settings, fmt.Sprintf("%s: %s by %s", f.models[0].Data.Name, f.scoring, f.words))
	}
}

// foldsOf implements [foldUser], for the winner of a ranking only.
func (c *Compare) foldsOf(model *step.Node) usedFolds {
	for i, ranking := range c.node.Result.(*results.Comparison).Rankings {
		if ranking.Models[0].Model == model.Name {
			return usedFolds{folds: c.rankings[i].folds, words: c.rankings[i].words}
		}
	}
	return usedFolds{}
}
