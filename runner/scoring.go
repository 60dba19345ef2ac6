package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// Scoring is new rows for a saved model.
type Scoring struct {
	Model     *model.Model
	Estimator *catalog.Estimator
	// Views are any of the model's, by name or index.
	Views   []dataset.ViewSpec
	Samples *table.Source
	// Join and MatchIDs are as in a workflow.
	Join, MatchIDs string
	// OriginalUnits has a predicted view in the units of its file.
	OriginalUnits bool
	// Loadings has Transform write them too.
	Loadings bool
	// Guard needs only the inputs other than Views and Samples.
	Guard output.Guard
	Jobs  int
	Log   zerolog.Logger

	// changed names the plugins that have been warned of.
	changed []string
}

// Written is what a command made of new rows.
type Written struct {
	Folder string                       `json:"folder"`
	Paths  []string                     `json:"-"`
	Tables map[string]results.TableInfo `json:"tables"`
	// Correlations and Pairs are those of the scores that Transform wrote. They need two views.
	Correlations []results.Nullable `json:"correlations"`
	Pairs        []results.Pair     `json:"pairwise_correlations"`
}

// Transform scores the rows, and writes the files into out only once all views are done.
func (s Scoring) Transform(ctx context.Context, out string) (*Written, error) {
	rows, scored, err := s.score(ctx)
	if err != nil {
		return nil, err
	}
	files := results.FactorTable("factors.csv", rows.IDs, scored.Factors)
	for _, view := range scored.Views {
		files = append(files, view.Tables(rows.IDs)...)
	}
	if s.Loadings {
		files = append(files, scored.LoadingTables()...)
	}
	// Another model's files must not stand beside these scores.
	outdated := []string{"factors.csv"}
	for _, view := range s.Views {
		outdated = append(outdated, "deviation_"+view.Name+".csv", "loadings_"+view.Name+".csv")
	}
	written, err := s.save(ctx, out, files, outdated...)
	if err == nil {
		written.Correlations, written.Pairs = scored.Correlations()
	}
	return written, err
}

// Predict writes the rows' predicted outcome or, if target names one, their predicted view.
func (s Scoring) Predict(ctx context.Context, target, out string) (*Written, error) {
	switch {
	case s.Model.Views[0].Readout == nil:
		return nil, errors.New("this model was saved by an earlier ccaflow, without what predictions need; run its workflow again to refit it")
	case target != "":
		return s.predictView(ctx, target, out)
	case s.Model.Outcome == nil:
		return nil, errors.New(`this model has no outcome; add "outcome" to its step and refit it, or name a view to predict with --target`)
	}
	rows, scored, err := s.score(ctx)
	if err != nil {
		return nil, err
	}
	outcome := s.Model.Outcome
	truth, err := (&readout.Target{Name: outcome.Name, Classes: outcome.Classes, Survival: outcome.Survival}).In(rows.Samples, rows.IDs)
	if err != nil {
		return nil, err
	}
	predictions, warnings := fit.PredictNew(outcome.Readout, scored.Scores, truth, s.blocksOf(rows, truth), rows.IDs, s.Model.ViewNames())
	s.warn(warnings)
	if predictions.Accuracy != nil {
		s.Log.Info().Msgf("prediction of %s: %s", outcome.Name, predictions.Words())
	}
	return s.save(ctx, out, predictions.Tables(""), "confusion.csv")
}

// blocksOf numbers the new rows by the column that related the model's own. It is nil without one, and if there is no accuracy to measure.
func (s Scoring) blocksOf(rows *dataset.Rows, truth *readout.Target) []int {
	column := s.Model.Outcome.Blocks
	if column == "" || len(truth.Known()) == 0 {
		return nil
	}
	blocks, err := rows.Codes(column)
	if err != nil {
		s.Log.Warn().Msgf("the intervals take the new samples as unrelated, although the model's own were related by %q: %v", column, err)
		return nil
	}
	return blocks
}

func (s Scoring) predictView(ctx context.Context, target, out string) (*Written, error) {
	view, err := tune.FindView(target, s.Model.ViewNames())
	if err != nil {
		return nil, fmt.Errorf("--target: %w", err)
	}
	rows, scored, err := s.score(ctx)
	if err != nil {
		return nil, err
	}
	if len(scored.Views) == 1 && scored.Scores[view] != nil {
		return nil, fmt.Errorf("%s is predicted from the other views; give one of them with --view", target)
	}
	predicted := scored.PredictView(view)
	files := predicted.Tables(rows.IDs)
	if s.OriginalUnits {
		original, err := scored.InOriginalUnits(view, predicted, rows.Samples)
		if err != nil {
			return nil, fmt.Errorf("--units original: %w; without that flag, %s is predicted in its preprocessed units", err, predicted.Name)
		}
		files[0] = original.Tables(rows.IDs)[0]
	}
	return s.save(ctx, out, files, "q2_"+predicted.Name+".csv")
}

// score reads the rows and applies the model to them.
func (s *Scoring) score(ctx context.Context) (_ *dataset.Rows, scored *fit.Scored, err error) {
	indices, err := s.match()
	if err != nil {
		return nil, nil, err
	}
	features := lists.Map(indices, func(view int) []string { return s.Model.Views[view].Features })
	data, err := dataset.ReadSome(ctx, dataset.Spec{Views: s.Views, Samples: s.Samples, Join: s.Join, MatchIDs: s.MatchIDs}, features, s.Jobs)
	advice, _ := errors.AsType[dataset.Advice](err)
	if advice.Join || advice.Loose {
		return nil, nil, fmt.Errorf("%w (this command takes `join` as --join, and `match_ids` as --match-ids)", err)
	}
	if sniff.IsDoubtOn(err, "missing") {
		return nil, nil, fmt.Errorf("%w (this command takes a file's keys as in --view 'NAME={path: FILE, missing: [...]}')", err)
	}
	if err != nil {
		return nil, nil, err
	}
	logReading(s.Log, data)

	plugins := host.New(host.Options{Jobs: 1, Log: s.Log})
	defer func() { err = errors.Join(err, plugins.Close()) }()
	if scored, err = fit.Score(ctx, engine.On(plugins), s.Estimator, s.Model, data, data.Train); err != nil {
		return nil, nil, err
	}
	s.warn(scored.Warnings)
	return data.Train, scored, nil
}

func (s Scoring) warn(warnings []string) {
	for _, warning := range warnings {
		s.Log.Warn().Msg(warning)
	}
}

// NotePlugin warns, once, if a plugin's code is not what it was at the fit. That is "" for a built-in family.
func (s *Scoring) NotePlugin(family *catalog.Family, code string) {
	if code != "" && code != family.ThirdPartyIdentity() && !slices.Contains(s.changed, family.Name) {
		s.changed = append(s.changed, family.Name)
		s.Log.Warn().Msgf("the plugin %q has changed since this model was fitted, so its results may differ; restore the plugin, or fit again", family.Name)
	}
}

// match puts the views in the model's order and spelling, and returns their indices.
func (s *Scoring) match() (indices []int, err error) {
	names := s.Model.ViewNames()
	given := make([]*dataset.ViewSpec, len(names))
	for _, view := range s.Views {
		i, err := tune.FindView(view.Name, names)
		if err != nil {
			return nil, err
		}
		if given[i] != nil {
			return nil, fmt.Errorf("the view %s is given twice", names[i])
		}
		confounds := s.Model.Views[i].Recipe.Columns()
		if confounds != nil && s.Samples == nil {
			return nil, fmt.Errorf("the model adjusts the view %[2]s for %[1]s; give the new rows' values with --samples FILE", suggest.List(confounds, 5), names[i])
		}
		if view.FromSamples != nil && s.Samples == nil {
			return nil, fmt.Errorf("the view %s is made from columns of the samples; give their table with --samples FILE", names[i])
		}
		view.Name = names[i]
		given[i] = &view
	}
	s.Views = nil
	for i, view := range given {
		if view != nil {
			s.Views, indices = append(s.Views, *view), append(indices, i)
		}
	}
	return indices, nil
}

func (s Scoring) save(ctx context.Context, out string, files []results.File, outdated ...string) (*Written, error) {
	guard := s.Guard
	guard.Inputs = slices.Concat(guard.Inputs, slices.Concat(lists.Map(s.Views, dataset.ViewSpec.Files)...))
	if s.Samples != nil {
		guard.Inputs = append(guard.Inputs, s.Samples.Files()...)
	}
	paths, err := output.Save(ctx, out, guard, s.Log, files, outdated...)
	if err != nil {
		return nil, err
	}
	tables, err := results.Tables(files)
	return &Written{Folder: out, Paths: paths, Tables: tables}, err
}
