package prep

import (
	"errors"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Fitted is a learnt recipe. Saved models hold it, so its field names are a file format.
type Fitted []Stage

// Stage is one learnt operation. Exactly one field is set.
type Stage struct {
	Affine     *Affine     `cbor:"affine,omitempty"`
	Fill       *Fill       `cbor:"fill,omitempty"`
	Log1p      *Log1p      `cbor:"log1p,omitempty"`
	CLR        *CLR        `cbor:"clr,omitempty"`
	Curves     *Curves     `cbor:"curves,omitempty"`
	Residual   *Residual   `cbor:"residual,omitempty"`
	Selection  *Selection  `cbor:"selection,omitempty"`
	Projection *Projection `cbor:"projection,omitempty"`
}

// mapping is what each kind of stage can do.
type mapping interface {
	apply(x *mat.Dense, samples *table.Frame) (*mat.Dense, error)
	// width returns the number of columns that come out, and whether the stage fits so many coming in.
	width(in int) (out int, fits bool)
}

// mapping is nil unless exactly one field is set.
func (s Stage) mapping() (found mapping) {
	for _, m := range []mapping{s.Affine, s.Fill, s.Log1p, s.CLR, s.Curves, s.Residual, s.Selection, s.Projection} {
		if !reflect.ValueOf(m).IsNil() {
			if found != nil {
				return nil
			}
			found = m
		}
	}
	return found
}

// Fits reports whether a stored recipe can be applied to so many features.
func (f Fitted) Fits(features int) bool {
	fits := features > 0
	for _, stage := range f {
		if !fits || stage.mapping() == nil {
			return false
		}
		features, fits = stage.mapping().width(features)
	}
	return fits
}

// Apply preprocesses any rows. It returns x itself if there is nothing to do.
func (f Fitted) Apply(x *mat.Dense, samples *table.Frame) (out *mat.Dense, err error) {
	out = x
	for i, stage := range f {
		if out, err = stage.mapping().apply(out, samples); err != nil {
			return nil, f[:i].trace(err, x)
		}
	}
	return out, nil
}

// trace makes a [BadValue] among the columns that f makes of x name its feature.
func (f Fitted) trace(err error, x *mat.Dense) error {
	if bad, ok := errors.AsType[*BadValue](err); ok {
		if origins := f.Origins(x.RawMatrix().Cols); origins != nil {
			bad.Feature = origins[bad.Feature]
		} else {
			bad.Feature = -1
		}
	}
	return err
}

// Elementwise reports whether each value that comes out depends on one value
// of one feature alone.
func (f Fitted) Elementwise() bool {
	return !slices.ContainsFunc(f, func(s Stage) bool { return s.Residual != nil || s.CLR != nil || s.Projection != nil })
}

// Confounds names the columns of the samples table that Apply needs.
func (f Fitted) Confounds() (names []string) {
	for _, stage := range f {
		if stage.Residual != nil {
			for _, confound := range stage.Residual.Confounds {
				names = append(names, confound.Name)
			}
		}
	}
	return names
}

// Warnings describes what Apply has to make do with in these samples.
func (f Fitted) Warnings(samples *table.Frame) []string {
	var found []string
	for _, stage := range f {
		if stage.Residual != nil {
			found = append(found, stage.Residual.unseenLevels(samples)...)
		}
	}
	return found
}

// Unseen has an indicator column for each level of a confound that these
// samples have and the training rows lacked. Apply cannot remove their effects.
func (f Fitted) Unseen(samples *table.Frame) []*mat.Dense {
	var indicators []*mat.Dense
	for _, stage := range f {
		if stage.Residual != nil {
			for _, confound := range stage.Residual.Confounds {
				indicators = append(indicators, confound.unseenIndicators(samples))
			}
		}
	}
	return indicators
}
