package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Load reads a data set's files, up to jobs at a time, joins them, and sets the
// held-out rows apart. The problems of all files are reported together.
func Load(ctx context.Context, spec Spec, seed uint64, jobs int) (*Dataset, error) {
	wants := make([]sniff.Want, len(spec.Views))
	files, err := readFiles(ctx, spec.Views, wants, spec.Where, spec.Samples, "", jobs)
	if err != nil {
		return nil, err
	}
	all, err := join(files, spec.Views, wants, spec)
	if err != nil {
		return nil, err
	}
	d := newDataset(spec.Views, all)
	if d.Relations, err = relate(spec.Blocks, spec.Groupings, all.samples()); err != nil {
		return nil, err
	}
	d.Time = spec.Time
	d.Independent = spec.Independent
	if err := d.checkTime(all.samples()); err != nil {
		return nil, err
	}
	if spec.Holdout == nil {
		d.Train = all.split(lists.Range(len(all.ids)))[0]
	} else if err := d.holdOut(ctx, spec, all, seed, jobs); err != nil {
		return nil, fmt.Errorf("`holdout`: %w", err)
	}
	if err := d.checkTime(d.Holdout); err != nil {
		return nil, err
	}
	if d.Train.Len() < fewestRows {
		return nil, fmt.Errorf("%s gives %d samples, and at least %d are needed", files[0].File, d.Train.Len(), fewestRows)
	}
	if err := d.checkViews(); err != nil && !spec.OnlyTested {
		return nil, err
	}
	if err := d.checkFeatures(spec.AllowSharedFeatures); err != nil {
		return nil, err
	}
	for _, annotations := range spec.Annotations {
		if err := d.annotate(ctx, annotations); err != nil {
			return nil, fmt.Errorf("`annotations`: %w", err)
		}
	}
	return d, nil
}

func newDataset(views []ViewSpec, all *joined) *Dataset {
	d := &Dataset{byPosition: all.byPosition}
	d.record(all)
	for v, view := range views {
		d.Views = append(d.Views, View{Name: view.Name, File: all.files[v].File, Features: all.files[v].Names, listed: view.Beside != nil, transposed: view.Transpose, fromSamples: view.FromSamples})
	}
	return d
}

// samples are all the joined rows, without their views.
func (j *joined) samples() *Rows { return &Rows{IDs: j.ids, Samples: j.frame()} }

// record keeps what a join has to tell.
func (d *Dataset) record(j *joined) {
	d.Dropped = append(d.Dropped, j.dropped...)
	for _, note := range j.notes {
		if !slices.Contains(d.Notes, note) {
			d.Notes = append(d.Notes, note)
		}
	}
	d.Warnings = append(d.Warnings, j.warnings...)
}

// ReadNew reads and joins further rows of known views. Columns are matched to
// the features by name, in any order, and others are ignored. The rows are in Train.
func ReadNew(ctx context.Context, spec Spec, features [][]string, jobs int) (*Dataset, error) {
	views := spec.Views
	if len(features) != len(views) {
		return nil, fmt.Errorf("got %d files for %d views", len(views), len(features))
	}
	wants := make([]sniff.Want, len(views))
	for v := range wants {
		wants[v].Features = features[v]
	}
	files, err := readFiles(ctx, views, wants, spec.Where, spec.Samples, "", jobs)
	if err != nil {
		return nil, err
	}
	if len(files) == 1 {
		files[0].SettleIDsAlone()
	}
	all, err := join(files, views, wants, spec)
	if err != nil {
		return nil, err
	}
	d := newDataset(views, all)
	d.Train = all.split(lists.Range(len(all.ids)))[0]
	return d, nil
}

// readFiles reads the views that have files, then the samples table if there is one.
func readFiles(ctx context.Context, views []ViewSpec, viewWants []sniff.Want, where []Condition, samples *table.Source, samplesID string, jobs int) ([]file, error) {
	if len(views) == 0 {
		return nil, errors.New("the data set has no views")
	}
	var sources []table.Source
	var wants []sniff.Want
	for v, view := range views {
		want := viewWants[v]
		want.Some = view.Beside != nil
		for _, condition := range where {
			want.Aside = append(want.Aside, condition.Column)
		}
		for _, source := range view.Sources() {
			sources, wants = append(sources, source), append(wants, want)
		}
	}
	if samples != nil {
		sources, wants = append(sources, *samples), append(wants, sniff.Want{Frame: true, ID: samplesID})
	}
	files := make([]file, len(sources))
	problems := make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(max(jobs, 1))
	for k := range files {
		group.Go(func() error {
			files[k].Table, problems[k] = sniff.Read(ctx, sources[k], wants[k])
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return files, joinDistinct(problems)
}

// completeLabels returns a column of labels in which every sample has one.
func completeLabels(frame *table.Frame, name string, ids []string) (*table.Column, error) {
	column, err := frame.Labels(name)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(column.Text, ""); i >= 0 {
		return nil, fmt.Errorf("%s: sample %q has no label in column %q; every sample needs one", frame.File, ids[i], column.Name)
	}
	return column, nil
}
