package step

import (
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/related"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Data is a loaded data set with its content hashes.
type Data struct {
	*fit.Data
	// TrainHashes and HoldoutHashes have an entry per view.
	TrainHashes, HoldoutHashes []cache.Digest
	// MemoryLimit is the run's, in bytes.
	MemoryLimit int64
	// known holds the evidence of related rows, and the widths of sparse views.
	known *fit.Memo
}

// NewData hashes a data set, up to jobs tables at a time.
func NewData(set *dataset.Dataset, jobs int) *Data {
	return &Data{Data: fit.NewData(set), TrainHashes: hashViews(set, set.Train, jobs), HoldoutHashes: hashViews(set, set.Holdout, jobs), known: &fit.Memo{}}
}

// hashViews leaves the hash of an absent view zero, and gives nil for no rows.
func hashViews(set *dataset.Dataset, rows *dataset.Rows, jobs int) []cache.Digest {
	if rows == nil {
		return nil
	}
	var hashing errgroup.Group
	hashing.SetLimit(max(jobs, 1))
	hashes := make([]cache.Digest, len(set.Views))
	for _, view := range rows.Present() {
		hashing.Go(func() error {
			hashes[view] = set.Hash(rows, view)
			return nil
		})
	}
	_ = hashing.Wait()
	return hashes
}

// Identity is what stands for the data in the key of a step that holds them. [Source.Describe] has the rest.
func (d *Data) Identity() any { return d.TrainHashes }

// Bytes is roughly the memory of the views, with the names of their rows and columns and the table of samples.
func (d *Data) Bytes() (total int64) {
	// A cell is text, and the collector leaves room for garbage in proportion to those.
	const name, cell = 32, 96
	rows := d.Train.Len()
	if d.Holdout != nil {
		rows += d.Holdout.Len()
	}
	for view, x := range d.Train.X {
		total += matrix.Bytes(x) + name*int64(len(d.Views[view].Features))
		if d.Holdout.Has(view) {
			total += matrix.Bytes(d.Holdout.X[view])
		}
	}
	columns := 1
	if d.Train.Samples != nil {
		columns += len(d.Train.Samples.Columns)
	}
	return total + int64(rows*columns)*cell
}

// SparseWidth counts the columns that are left of a sparse view where its recipe makes it dense. Folds may keep a few more or less.
func (d *Data) SparseWidth(view int, recipe prep.Recipe) int {
	start, width := recipe.WhileSparse(), len(d.Views[view].Features)
	// top_variance says how many it keeps, so the rows are needed only if there is none.
	for _, op := range start {
		if top, ok := op.(*prep.TopVariance); ok {
			width = min(width, top.Count)
		}
	}
	if width < len(d.Views[view].Features) {
		return width
	}
	return fit.Memoize(d.known, fmt.Sprint(view, start), func() int {
		own := d.Train.Own(view)
		if _, rows, err := start.Learn(own.X[view], nil, nil); err == nil {
			return matrix.Width(rows)
		}
		return 1 // The recipe's step reports its error.
	})
}

// WithTarget returns the data set with an outcome.
func (d *Data) WithTarget(target *readout.Target) (*Data, error) {
	data, err := d.Data.WithTarget(target, d.Dataset)
	return d.with(data), err
}

func (d Data) with(data *fit.Data) *Data {
	d.Data = data
	return &d
}

// Annotated returns the data set for a model that takes annotations.
func (d *Data) Annotated() *Data {
	return d.with(d.Data.Annotated())
}

// WithCohort returns the data set with another's samples as its held-out rows.
func (d *Data) WithCohort(other *Data, matchIDs string) (*Data, error) {
	set, err := d.Dataset.WithCohort(other.Dataset, matchIDs)
	if err != nil {
		return nil, err
	}
	data, err := d.Data.WithTarget(d.Target, set)
	joined := d.with(data)
	joined.HoldoutHashes = hashViews(set, set.Holdout, 1)
	return joined, err
}

// Source is a data set with a recipe for each view. The recipe is not applied
// once and for all: every fold learns it again on its own training rows.
type Source struct {
	Data    *Data
	Recipes []prep.Recipe
}

// Then returns the source with more operations after its own.
func (s Source) Then(ops []prep.Op) Source {
	recipes := make([]prep.Recipe, len(s.Recipes))
	for i, view := range s.Data.Views {
		recipes[i] = s.Recipes[i].Then(prep.RecipeFor(view.Name, ops))
	}
	return Source{s.Data, recipes}
}

// Related returns the evidence, or nil, that the training rows are not independent. outcome names the column that is predicted, or is "".
func (s Source) Related(outcome []string) *related.Evidence {
	key := fmt.Sprintf("%q %q", s.Recipes, outcome)
	return fit.Memoize(s.Data.known, key, func() *related.Evidence { return related.Find(s.Data.Dataset, s.Recipes, outcome...) })
}

const viewLabel = "view "

// Describe adds the training rows, any outcome and annotations, and the recipes.
func (s Source) Describe(d cache.Description) cache.Description {
	d = d.With("views", fmt.Sprintf("%q", s.Data.ViewNames()))
	for i, view := range s.Data.Views {
		d = d.With(viewLabel+view.Name, s.Data.TrainHashes[i]).With("recipe of "+view.Name, s.Recipes[i])
		if s.Data.Annotations != nil {
			d = d.With("annotations of "+view.Name, annotationsDigest(view.Annotations))
		}
	}
	return s.describeConfounds(describeTarget(d, "outcome", s.Data.Target), "confound ", s.Data.Train)
}

// DescribeHoldout adds the held-out rows, for the few results that see them. With an outcome, the intervals of
// their accuracy go by blocks, and a saved model names that column for the sake of later rows.
func (s Source) DescribeHoldout(d cache.Description) cache.Description {
	if s.Data.Target != nil {
		d = d.With("blocks", digest.Of(s.Data.Blocks, s.Data.ResamplingUnits(s.Data.Holdout)))
	}
	if s.Data.Holdout == nil {
		return d
	}
	d = describeTarget(d, "held-out outcome", s.Data.HoldoutTarget)
	for _, view := range s.Data.Views {
		if view.Lacking != nil {
			d = d.With("lacking features of "+view.Name, digest.Of(view.Lacking))
		}
	}
	return s.describeConfounds(d.With("holdout", s.Data.HoldoutHashes), "held-out confound ", s.Data.Holdout)
}

func annotationsDigest(annotations *table.Frame) string {
	if annotations == nil {
		return "none"
	}
	return digest.Of(lists.Map(annotations.Columns, func(c *table.Column) [2][32]byte { return [2][32]byte{c.Hash(true), c.Hash(false)} }))
}

func describeTarget(d cache.Description, label string, target *readout.Target) cache.Description {
	if target == nil {
		return d
	}
	return d.With(label, digest.Of(target))
}

// describeConfounds adds only the columns in use, so that relabelling another refits nothing.
func (s Source) describeConfounds(d cache.Description, prefix string, rows *dataset.Rows) cache.Description {
	for _, op := range fit.Covariates(s.Recipes) {
		for _, name := range op.Names(s.Data.Train.Samples) {
			column, err := rows.Samples.LabelsAsWritten(name)
			if err == nil {
				d = d.With(prefix+name, cache.Digest(column.Hash(op.HasLevels(s.Data.Train.Samples, name))))
			}
		}
	}
	return d
}

// Subject says what a line of the step's description is about, in the user's
// terms. File names are no part of a key, but they explain one best.
func (n *Node) Subject(label string) string {
	if name, ok := strings.CutPrefix(label, viewLabel); ok {
		for _, view := range n.Source.Data.Views {
			if view.Name == name {
				return view.File
			}
		}
	}
	if n.Model != nil && n.Model.Settings.Strategy.Random {
		return strings.Replace(label, "param_grid.", "param_distributions.", 1)
	}
	return label
}
