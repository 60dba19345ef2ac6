package sdk

import (
	"context"
	"encoding"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Operation is a step of preprocessing, which a recipe names as FAMILY/NAME. Every fold learns it
// again, on its own training rows of one view. Its methods are called concurrently.
type Operation interface {
	Spec() OperationSpec
	// Learn's error is shown to the user, as that of [Estimator.Fit] is.
	Learn(ctx context.Context, req LearnRequest) (Transformer, error)
	// Load restores what a Transformer's MarshalBinary returned. The bytes may come from a user's file, so it must check them.
	Load(state []byte) (Transformer, error)
}

// OperationSpec declares an operation.
type OperationSpec struct {
	Name string
	// Summary is one sentence on what it does, and Citation is as in a [Spec].
	Summary, Citation string
	// Words, if set, complete "Features were" in a report's methods, as in "divided by their medians".
	Words string
	// Params are its options, of which none is per view. One of the type [Confounds] names
	// the columns of samples that it reads. Permutation tests allow for those, as for any confound.
	Params []Param
	Gaps   Gaps
}

// Gaps says what an operation does with missing values, which are NaN. With the zero value it never meets one.
type Gaps string

const (
	// PassesGaps means that what is missing may stay so.
	PassesGaps Gaps = "passes"
	// FillsGaps means that nothing that comes out is missing.
	FillsGaps Gaps = "fills"
)

// Rows are some samples of one view, as the earlier operations have left them.
type Rows struct {
	X *mat.Dense
	// Samples are the columns that the operation reads, with a cell for each row. None is missing.
	Samples []Annotation
}

// LearnRequest holds the training rows.
type LearnRequest struct {
	Rows
	// Features name the columns of X.
	Features []string
	// Params are checked, with defaults filled in.
	Params Params
}

// Transformer is a learnt operation. It may also implement [Named].
type Transformer interface {
	// Transform returns a row for each that it is given, which depends on that row alone.
	Transform(rows Rows) (*mat.Dense, error)
	encoding.BinaryMarshaler
}

// Named is a [Transformer] that names the columns that come out. Otherwise they are numbered.
type Named interface {
	// Features are distinct. A column that has the name of one that went in stands for that feature.
	Features() []string
}

// Resolve checks the given options, and fills in defaults.
func (s OperationSpec) Resolve(given map[string]any, seed uint64) (Params, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(s.Params, func(p Param) bool { return p.Name == name }) {
			return nil, fmt.Errorf("%s has no option %q", s.Name, name)
		}
	}
	params := Params{}
	for _, p := range s.Params {
		value := given[p.Name]
		if value == nil && p.DefaultsToSeed {
			value = int(seed)
		}
		checked, err := p.Check(value)
		if err != nil {
			return nil, fmt.Errorf("%s %w", p.Name, err)
		}
		params[p.Name] = checked
	}
	return params, nil
}
