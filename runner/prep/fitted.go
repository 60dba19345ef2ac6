package prep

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

// Fitted is a learnt recipe, with one stage for each operation.
type Fitted []Stage

// Fits reports whether a stored recipe can be applied to so many features.
func (f Fitted) Fits(features int) bool {
	fits := features > 0
	for _, stage := range f {
		if !fits {
			return false
		}
		features, fits = stage.width(features)
	}
	return fits
}

// Apply preprocesses any rows. It returns x itself if there is nothing to do. Sparse rows stay so for as long as the stages allow.
func (f Fitted) Apply(x matrix.Matrix, samples *table.Frame) (matrix.Matrix, error) {
	return f.Resume(0, x, x, samples, false)
}

// Resume goes on with rows that so many stages have been applied to. raw has the features that entered the first.
// If the rows are spare, it may overwrite them.
func (f Fitted) Resume(done int, rows, raw matrix.Matrix, samples *table.Frame, spare bool) (_ matrix.Matrix, err error) {
	given := rows
	for i := done; i < len(f); i++ {
		in := input{spare: spare || rows != given, samples: samples, raw: raw, done: f[:i]}
		if rows, err = f[i].apply(in.with(rows, f[i].effect().sparse)); err != nil {
			return nil, f[:i].trace(err, raw)
		}
	}
	return rows, nil
}

// trace makes a [BadValue] among the columns that f makes of x name its feature.
func (f Fitted) trace(err error, x matrix.Matrix) error {
	bad, ok := errors.AsType[*BadValue](err)
	if !ok {
		return err
	}
	origins := f.Origins(matrix.Width(x))
	if origins == nil {
		bad.Feature = -1
	} else {
		bad.Feature = origins[bad.Feature]
	}
	return err
}

// Elementwise reports whether each value that comes out depends on one value
// of one feature alone.
func (f Fitted) Elementwise() bool {
	return !slices.ContainsFunc(f, func(s Stage) bool { return !s.effect().elementwise })
}

func (f Fitted) confounds() (all Confounds) {
	for _, stage := range f {
		all = append(all, stage.effect().confounds...)
	}
	return all
}

// Columns names those of the samples table that Apply needs.
func (f Fitted) Columns() (names []string) {
	for _, stage := range f {
		names = lists.AppendNew(names, stage.effect().columns()...)
	}
	return lists.AppendNew(names, f.groupings()...)
}

func (e effect) columns() []string {
	return append(slices.Concat(e.confounds, e.preserved).names(), e.reads...)
}

// groupings names the columns in whose groups the rows are centred.
func (f Fitted) groupings() (names []string) {
	for _, stage := range f {
		within := stage.effect().within
		if within != "" {
			names = append(names, within)
		}
	}
	return names
}

// CheckSamples reports new samples that the recipe would leave nothing of, or could not place.
func (f Fitted) CheckSamples(samples *table.Frame, ids []string) error {
	for _, stage := range f {
		if !stage.effect().batches {
			continue
		}
		if err := checkLabelled(samples, stage.effect().columns(), ids); err != nil {
			return err
		}
	}
	for _, name := range f.groupings() {
		if err := checkGroups(samples, name, ids); err != nil {
			return err
		}
	}
	return nil
}

// Warnings names the levels of confounds that these samples have and the training rows lacked.
func (f Fitted) Warnings(samples *table.Frame) (warnings []string) {
	for _, stage := range f {
		for _, confound := range stage.effect().confounds {
			levels := confound.unseen(samples)
			if levels == nil {
				continue
			}
			operation, treatment := "regress_out", "are scored and predicted as an average of the known levels"
			if stage.effect().batches {
				operation, treatment = "combat", "pass unchanged"
			}
			warning := fmt.Sprintf("%s: the training rows have no %s %s, so such rows %s, and only correlations are adjusted for the new levels",
				operation, confound.Name, suggest.List(levels, 5), treatment)
			if confound.Factors == nil {
				warning += fmt.Sprintf("; `center_within: %s` would centre each level on its own rows", confound.Name)
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// Unseen has a list of codes for each confound with levels that these samples have and the training rows lacked.
// Each such level has its own code, and the known ones share 0. Apply cannot remove their effects.
func (f Fitted) Unseen(samples *table.Frame) (codes [][]int) {
	for _, confound := range f.confounds() {
		if confound.unseen(samples) != nil {
			codes = append(codes, confound.unseenCodes(samples))
		}
	}
	return codes
}

// OnlyConfounds leaves out the stages that read nothing about the samples. It can no longer be applied.
func (f Fitted) OnlyConfounds() Fitted {
	return slices.DeleteFunc(slices.Clone(f), func(s Stage) bool { return s.effect().confounds == nil && s.effect().within == "" })
}

// Design has the confounds of some rows that the recipe has been applied to, as numbers. It is nil if there are none.
func (f Fitted) Design(samples *table.Frame, raw matrix.Matrix) (*mat.Dense, error) {
	return f.confounds().encode(input{samples: samples, raw: raw})
}

// Imputed lists the samples that lack a confound. Apply cannot remove its effect from them.
func (f Fitted) Imputed(samples *table.Frame) []int {
	return lacking(samples, f.Columns())
}
