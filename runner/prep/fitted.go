package prep

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Fitted is a learnt recipe. Saved models hold it, so its field names are a file format.
type Fitted []Stage

// Stage is one learnt operation. Exactly one field is set.
type Stage struct {
	Affine   *Affine   `cbor:"affine,omitempty"`
	Residual *Residual `cbor:"residual,omitempty"`
}

// Apply preprocesses any rows. It returns x itself if there is nothing to do.
func (f Fitted) Apply(x *mat.Dense, samples *table.Frame) (*mat.Dense, error) {
	for _, stage := range f {
		var err error
		if x, err = stage.apply(x, samples); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// Elementwise reports whether each value that comes out depends on one value
// of one feature alone.
func (f Fitted) Elementwise() bool {
	return !slices.ContainsFunc(f, func(s Stage) bool { return s.Residual != nil })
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

// Surprises describes what Apply has to make do with in these samples.
func (f Fitted) Surprises(samples *table.Frame) []string {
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

func (s Stage) apply(x *mat.Dense, samples *table.Frame) (*mat.Dense, error) {
	switch {
	case s.Affine != nil:
		return s.Affine.apply(x), nil
	case s.Residual != nil:
		return s.Residual.apply(x, samples)
	}
	return nil, errors.New("the recipe has an operation that this version does not know")
}
