package dataset

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// WithCohort returns the data set with another's samples as its held-out rows. Views and features are matched by name, and some features may be lacking.
// It refuses a cohort that repeats training samples, or shares a group with them. The relations are then those of the
// held-out rows: their own or, if labels repeat there in the column of the training rows' blocks, those.
func (d *Dataset) WithCohort(other *Dataset, matchIDs string) (*Dataset, error) {
	if other.Holdout != nil {
		return nil, errors.New("all of its samples are tested, so it can have no `holdout`; remove that key")
	}
	joint := *d
	joint.Views = slices.Clone(d.Views)
	joint.Holdout = &Rows{IDs: other.Train.IDs, X: make([]matrix.Matrix, len(d.Views)), Samples: other.Train.Samples}
	for from, view := range other.Views {
		v := slices.Index(d.ViewNames(), view.Name)
		if v < 0 {
			return nil, fmt.Errorf("the model has no view %q; %s", view.Name, suggest.Hint(view.Name, d.ViewNames()))
		}
		x, lacking, err := other.valuesOf(from, d.Views[v].Features)
		if err != nil {
			return nil, err
		}
		joint.Views[v].holdoutFile = view.File
		joint.Views[v].listed = view.listed
		joint.Views[v].Lacking = lacking
		joint.Holdout.setView(v, x, other.Train.lacks[from])
	}
	joint.Relations = d.knownIn(joint.Holdout)
	if err := joint.checkNew(other.Views[0].File, other.byPosition, matchIDs); err != nil {
		return nil, err
	}
	blocks := joint.BlocksOf(joint.Holdout)
	if other.Blocks != "" || blocks == nil || slices.Max(blocks)+1 == len(blocks) {
		joint.Relations = other.Relations
	}
	joint.Time = other.Time
	joint.Independent = other.Independent
	return &joint, nil
}

// valuesOf has some features of a view's training rows, and lists those that it lacks. It must have at least one.
func (d *Dataset) valuesOf(view int, features []string) (_ matrix.Matrix, lacking []int, _ error) {
	if made := d.Views[view].fromSamples; made != nil {
		f, err := made.table(d.Train.Samples, d.Train.Len(), features)
		if err != nil {
			return nil, nil, err
		}
		return mat.NewDense(d.Train.Len(), len(features), f.Values), nil, nil
	}
	if d.Views[view].listed {
		if err := table.CheckNumbered(d.Views[view].File, d.Views[view].Features, features); err != nil {
			return nil, nil, err
		}
	}
	columns, err := table.FindFeatures(d.Views[view].Features, features)
	lacking = lackingIn(err, features, d.Views[view].listed)
	if lacking != nil {
		columns, err = table.FindFeatures(d.Views[view].Features, lists.Pick(features, others(len(features), lacking)))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", d.Views[view].File, err)
	}
	return widen(matrix.Columns(d.Train.X[view], columns), len(features), lacking), lacking, nil
}

// knownIn returns as much of the relations as other rows have the columns for.
func (r Relations) knownIn(rows *Rows) Relations {
	known := slices.DeleteFunc(r.columns(), func(name string) bool {
		return rows.Samples == nil || !slices.ContainsFunc(rows.Samples.Columns, func(c *table.Column) bool { return table.Fold(c.Name) == table.Fold(name) })
	})
	if len(known) == 0 {
		return Relations{}
	}
	return Relations{Blocks: known[0], Groups: known[len(known)-1], origins: r.origins}
}
