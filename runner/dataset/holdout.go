package dataset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fewestRows is the least for which a correlation is not always ±1.
const fewestRows = 3

// holdOut sets d's training and held-out rows.
func (d *Dataset) holdOut(ctx context.Context, spec Spec, all *joined, seed uint64, jobs int) error {
	h := spec.Holdout
	var held []bool
	var err error
	switch {
	case len(h.Views) > 0:
		return d.holdOutFiles(ctx, spec, all, jobs)
	case h.Column != "":
		held, err = rowsWithValue(all, h.Column, h.Value)
	case h.Fraction > 0 && h.Fraction < 1 && d.Time != "" && d.Groups == "":
		held = lastRows(d.TimeOf(all.samples()), h.Fraction)
	case h.Fraction > 0 && h.Fraction < 1:
		samples := all.samples()
		groups := d.GroupsOf(samples)
		if groups == nil {
			groups = lists.Range(samples.Len())
		}
		held = drawGroups(groups, classesOf(spec.Outcomes, samples), h.Fraction, seed)
	default:
		err = errors.New("give a `fraction` between 0 and 1, a `column` and `value`, or `views`")
	}
	if err != nil {
		return err
	}
	var train, test []int
	for i, out := range held {
		if out {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	if err := checkSizes(len(train), len(test)); err != nil {
		return err
	}
	parts := all.split(train, test)
	d.Train, d.Holdout = parts[0], parts[1]
	if err := d.checkViews(); err != nil || h.Column == "" {
		return err
	}
	return d.checkApart(all.byPosition)
}

func checkSizes(train, held int) error {
	if min(train, held) < fewestRows {
		return fmt.Errorf("it leaves %d training and %d held-out samples, and at least %d of each are needed", train, held, fewestRows)
	}
	return nil
}

func rowsWithValue(all *joined, name, value string) ([]bool, error) {
	frame := all.frame()
	column, err := completeLabels(frame, name, all.ids)
	if err != nil {
		return nil, err
	}
	wanted, err := findLabel(frame, column, value)
	if err != nil {
		return nil, err
	}
	return lists.Map(column.Text, func(label string) bool { return label == wanted }), nil
}

// holdOutFiles reads held-out rows from files of their own.
func (d *Dataset) holdOutFiles(ctx context.Context, spec Spec, all *joined, jobs int) error {
	given := slices.Clone(spec.Holdout.Views)
	for _, view := range spec.Views {
		if view.FromSamples != nil && !slices.ContainsFunc(given, func(held ViewSpec) bool { return held.Name == view.Name }) {
			given = append(given, view)
		}
	}
	views, indices, err := d.inViewOrder(given)
	if err != nil {
		return err
	}
	wants := lists.Map(indices, func(v int) sniff.Want { return sniff.Want{Features: d.Views[v].Features, ID: all.files[v].IDName} })
	samplesID := all.files[len(all.files)-1].IDName
	files, err := readFiles(ctx, views, wants, spec.Where, spec.Holdout.Samples, samplesID, jobs)
	if err != nil {
		return err
	}
	if spec.Holdout.Samples == nil && spec.Samples != nil {
		samples := all.wholeSamples
		if samples.Source.DeclinesID() || !samples.HasIDs() || !slices.ContainsFunc(files, file.HasIDs) {
			return fmt.Errorf("without ids, its samples cannot be looked up in %s; give it `samples` of its own", samples.File)
		}
		files = append(files, samples)
	}
	spec.heldOut = true
	held, err := join(files, views, wants, spec)
	if err != nil {
		return err
	}
	if err := checkSizes(len(all.ids), len(held.ids)); err != nil {
		return err
	}
	d.record(held)
	d.Train = all.split(lists.Range(len(all.ids)))[0]
	if err := d.checkViews(); err != nil {
		return err
	}
	rows := held.split(lists.Range(len(held.ids)))[0]
	d.Holdout = &Rows{IDs: rows.IDs, X: make([]matrix.Matrix, len(d.Views)), Samples: rows.Samples}
	for at, v := range indices {
		d.Holdout.setView(v, rows.X[at], rows.lacks[at])
		d.Views[v].holdoutFile = held.files[at].File
	}
	return d.checkNew(files[0].File, held.byPosition, spec.MatchIDs)
}

// checkNew refuses held-out rows from other files that repeat training samples.
func (d *Dataset) checkNew(file string, byPosition bool, matchIDs string) error {
	if d.byPosition || byPosition {
		return d.checkApart(true)
	}
	if err := d.checkNewIDs(file, matchIDs); err != nil {
		return err
	}
	return d.checkApart(d.Train.Len() >= manyRows && d.allDistinct(d.Train))
}

// checkNewIDs refuses a held-out file with the ids of training samples.
func (d *Dataset) checkNewIDs(file, matchIDs string) error {
	const advice = "remove them from one side or, if they are other samples"
	training := lists.Positions(d.Train.IDs)
	repeated := slices.DeleteFunc(slices.Clone(d.Holdout.IDs), func(id string) bool { _, ok := training[id]; return !ok })
	if len(repeated) > 0 {
		return fmt.Errorf("%s repeats training samples (%s); %s, give them other ids", file, suggest.List(repeated, 5), advice)
	}
	pairs := nearMatches(d.Holdout.IDs, d.Train.IDs)
	if pairs != nil && matchIDs != "exact" {
		return fmt.Errorf("%s repeats training samples in another spelling (%s); %s, set `match_ids: exact`", file, suggest.List(pairs, 3), advice)
	}
	return nil
}

// Among this many training rows that all differ, a held-out twin is no coincidence.
const manyRows = 20

func (d *Dataset) allDistinct(r *Rows) bool {
	seen := make(map[string]bool, r.Len())
	digest := d.digests(r)
	for i := range r.Len() {
		seen[digest(i)] = true
	}
	return len(seen) == r.Len()
}

// inViewOrder sorts some of the views, and returns their indices too.
func (d *Dataset) inViewOrder(views []ViewSpec) (sorted []ViewSpec, indices []int, err error) {
	names := d.ViewNames()
	index := func(view ViewSpec) int { return slices.Index(names, view.Name) }
	sorted = slices.SortedFunc(slices.Values(views), func(a, b ViewSpec) int { return index(a) - index(b) })
	if index(sorted[0]) < 0 {
		return nil, nil, fmt.Errorf("the data set has no view %q; %s", sorted[0].Name, suggest.Hint(sorted[0].Name, names))
	}
	return sorted, lists.Map(sorted, index), nil
}

// checkApart refuses a stated holdout that shares a group with the training
// rows or, with compareRows, a whole row.
func (d *Dataset) checkApart(compareRows bool) error {
	if compareRows {
		if held, train := firstShared(d.Train.Len(), d.Holdout.Len(), d.digests(d.Train), d.digests(d.Holdout)); held >= 0 {
			return fmt.Errorf("held-out row %s is identical to training row %s in every view; remove one of them",
				d.Holdout.IDs[held], d.Train.IDs[train])
		}
	}
	for _, column := range d.columns() {
		if err := d.checkUnrelated(column); err != nil {
			return err
		}
	}
	return nil
}

// firstShared returns the first held-out row with the key of a training row, and that row; or -1.
func firstShared(trainRows, heldRows int, trainKey, heldKey func(int) string) (held, train int) {
	known := make(map[string]int, trainRows)
	for i := range trainRows {
		known[trainKey(i)] = i
	}
	for i := range heldRows {
		if train, ok := known[heldKey(i)]; ok {
			return i, train
		}
	}
	return -1, -1
}

// digests identifies each of some rows by its values in the views and features that the held-out rows have.
func (d *Dataset) digests(r *Rows) func(row int) string {
	return func(row int) string {
		hash := sha256.New()
		for _, v := range d.Holdout.Present() {
			cells := make([]float64, len(d.Views[v].Features))
			matrix.RowOf(r.X[v], row).Expand(cells)
			for _, j := range d.Views[v].Lacking {
				cells[j] = 0
			}
			hash.Write(numeric.Bytes(canonical(cells)))
		}
		return string(hash.Sum(nil))
	}
}
