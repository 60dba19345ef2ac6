package steps

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var reportType = &workflow.StepType{
	Name: "report", Ports: []workflow.Port{{Key: "input", Takes: workflow.Results, Many: true}},
	Settings: func(uint64) any { return &Report{} },
	Result:   struct{}{},
}

// Report shows its inputs and all that they descend from.
type Report struct {
	Title     string              `key:"title" help:"the report's heading"`
	ColorBy   string              `key:"color_by" help:"the column of samples that colours the score plots; by default the outcome, or the first of associate"`
	Associate []workflow.Variable `key:"associate" help:"columns of samples, or the time and event of survival, to relate to each dimension's test scores"`
	LabelBy   string              `key:"label_by" help:"the column of samples, or id, that names samples; by default they go by row number"`
	Formats   []string            `key:"formats" choices:"svg,pdf,png" help:"the formats of the figures' files; svg is always written"`

	shown []*step.Node
	// study lacks only the steps.
	study report.Study `digest:"*"`
	// columns has those of associate, by data set.
	columns map[string][]sampleColumn
}

// Bind implements [step.Step].
func (r *Report) Bind(n *step.Node, problems *step.Problems) {
	r.shown = n.Ancestors()
	n.Needs = r.shown
	r.study = report.Study{
		Title: cmp.Or(r.Title, n.Flow.Name), Seed: n.Flow.Seed, Formats: r.Formats,
		Version: n.Build.Version, Build: n.Build.Identity, Platform: runtime.Version() + " for " + runtime.GOARCH,
	}
	var sets []*step.Data
	for _, shown := range r.shown {
		if shown.Data != nil && r.dataIndex(shown) < 0 {
			r.study.Data = append(r.study.Data, describeData(shown.Data.Name, shown.Source.Data))
			sets = append(sets, shown.Source.Data)
		}
	}
	r.bindColumns(sets, problems)
	r.bindCohorts()
	for _, shown := range r.shown {
		if isModel(shown) && r.columns[shown.Data.Name] != nil && !problems.Any() {
			problems.Add("associate", checkRelated(shown.Data, shown.Source, shown.Source.Data.Target))
			shuffles := shuffler{source: shown.Source, exchange: shown.Data.Exchange}
			problems.Add("associate", checkStationary(shown.Source, shuffles.exchangeOf(shown.Source.Data.Train)))
		}
	}
}

// bindCohorts adds the data sets that only evaluate steps use.
func (r *Report) bindCohorts() {
	for _, n := range r.shown {
		if n.Type != evaluateType.Name {
			continue
		}
		name := n.Ports["data"][0]
		if slices.ContainsFunc(r.study.Data, func(d report.Data) bool { return d.Name == name }) {
			continue
		}
		data := n.Sources[name].Data
		cohort := describeData(name, data)
		cohort.Cohort = true
		if r.LabelBy != "" {
			cohort.Names, _ = sampleNames(data.Dataset, r.LabelBy, cohort.IDs) // Without the column, rows go by number.
		}
		r.study.Data = append(r.study.Data, cohort)
	}
}

func (r *Report) dataIndex(n *step.Node) int {
	return slices.IndexFunc(r.study.Data, func(d report.Data) bool { return d.Name == n.Data.Name })
}

// Names lists the page, its tables and its figures.
func (r *Report) Names([]string) []string {
	names := report.FileNames(lists.Map(r.shown, func(n *step.Node) string { return n.Name }), r.Formats)
	for _, n := range r.shown {
		if isModel(n) {
			names = append(names, report.TableNames(n.Name, n.Source.Data.ViewNames())...)
		}
	}
	return names
}

// Blank implements [step.Step].
func (r *Report) Blank() results.Result { return &results.Report{} }

// Describe implements [step.Step]. It includes names, unlike other steps', because the report shows them.
func (r *Report) Describe(d cache.Description) (cache.Description, error) {
	for _, n := range r.shown {
		d = d.With("step "+n.Name, digest.Of(describeStep(n), n.Digest, r.describeScores(n)))
	}
	return d, nil
}

// Run implements [step.Step].
func (r *Report) Run(ctx context.Context, env step.Env) (results.Result, error) {
	study := r.study
	result := &results.Report{}
	for _, n := range r.shown {
		shown := describeStep(n)
		shown.Result = n.Result
		if isModel(n) {
			shown.Features = func(view int) (matrix.Matrix, error) { return ownFeatures(n, view) }
			if err := r.addScores(ctx, env, n, &shown); err != nil {
				return nil, fmt.Errorf("%s: %w", n.Name, err)
			}
		}
		for _, warning := range shown.Warnings {
			result.Warnings = append(result.Warnings, n.Name+": "+warning)
		}
		study.Steps = append(study.Steps, shown)
	}
	return result, env.Runner.Do(ctx, func() (err error) {
		result.Contents, err = report.Build(study)
		return err
	})
}

func isModel(n *step.Node) bool { return n.Type == fitType.Name || n.Type == searchType.Name }

func ownFeatures(n *step.Node, view int) (matrix.Matrix, error) {
	views, err := n.Source.Data.Preprocess(chosen(n).Recipes)
	if err != nil {
		return nil, err
	}
	return views[view].MarkedFeatures()
}

func describeData(name string, data *step.Data) report.Data {
	shown := report.Data{
		Name: name, Samples: data.Train.Len(), HeldOut: data.Holdout.Len(), Warnings: data.Warnings,
		Blocks: data.Blocks, Time: data.Time, Independent: data.Independent, IDs: data.Train.IDs, Dropped: data.Dropped,
	}
	if data.Holdout != nil {
		shown.IDs = slices.Concat(shown.IDs, data.Holdout.IDs)
	}
	if data.Train.Incomplete() || data.Holdout.Incomplete() {
		shown.Patterns = countPatterns(data.Dataset)
	}
	for i, view := range data.Views {
		shown.Views = append(shown.Views, report.ViewSummary{
			Name: view.Name, Features: len(view.Features), Missing: data.Missing(i), Hash: data.TrainHashes[i].String(),
		})
		if data.Holdout.Has(i) {
			shown.Views[i].HoldoutHash = data.HoldoutHashes[i].String()
		}
	}
	return shown
}

func countPatterns(data *dataset.Dataset) (patterns []report.Pattern) {
	known := map[string]int{}
	patternOf := func(rows *dataset.Rows, row int) *report.Pattern {
		has := lists.Map(lists.Range(len(data.Views)), func(view int) bool { return !rows.Lacks(row, view) })
		key := fmt.Sprint(has)
		if _, seen := known[key]; !seen {
			known[key] = len(patterns)
			patterns = append(patterns, report.Pattern{Has: has})
		}
		return &patterns[known[key]]
	}
	for row := range data.Train.Len() {
		patternOf(data.Train, row).Samples++
	}
	for row := range data.Holdout.Len() {
		patternOf(data.Holdout, row).HeldOut++
	}
	slices.SortStableFunc(patterns, func(a, b report.Pattern) int { return b.Samples + b.HeldOut - a.Samples - a.HeldOut })
	return patterns
}
