package prep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() {
	registerOperation(90, &DropConstant{})
	registerOperation(100, &TopVariance{})
	registerStage("selection", &Selection{})
}

var errAllConstant = errors.New("every feature is constant on the training rows")

// DropConstant is the operation drop_constant.
type DropConstant struct{}

// Name implements [Operation].
func (*DropConstant) Name() string { return "drop_constant" }

// Help implements [Operation].
func (*DropConstant) Help() string { return "leave out the features that do not vary" }

// Traits implements [Operation].
func (*DropConstant) Traits() Traits {
	return Traits{Words: "dropped if constant", Missing: Passes, Linear: true, AnyValue: true, KeepsFeatures: true, Sparse: true}
}

func (*DropConstant) learn(in input) (Stage, error) {
	_, deviations := moments(in.rows())
	kept := slices.DeleteFunc(lists.Range(len(deviations)), func(j int) bool { return deviations[j] == 0 })
	if len(kept) == 0 {
		return nil, errAllConstant
	}
	return &Selection{kept}, nil
}

// TopVariance is the operation top_variance.
type TopVariance struct {
	Count int `key:"count" required:"true" min:"1" help:"the number of features to keep"`
}

// Name implements [Operation].
func (*TopVariance) Name() string { return "top_variance" }

// Help implements [Operation].
func (*TopVariance) Help() string { return "keep the features that vary most" }

// Traits implements [Operation].
func (op *TopVariance) Traits() Traits {
	return Traits{
		Words: fmt.Sprintf("filtered to the %d with the largest variance", op.Count), Option: "number of most variable features",
		Missing: Passes, Linear: true, AnyValue: true, KeepsFeatures: true, Sparse: true, Needs: Variances,
	}
}

func (op *TopVariance) learn(in input) (Stage, error) {
	_, deviations := moments(in.rows())
	kept := lists.Range(len(deviations))
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(deviations[b], deviations[a]) })
	kept = kept[:min(op.Count, len(kept))]
	slices.Sort(kept)
	return &Selection{kept}, nil
}

// Selection keeps some columns, in increasing order.
type Selection struct {
	Kept []int `cbor:"kept"`
}

func (s *Selection) effect() effect {
	return effect{kept: s.Kept, elementwise: true, scaling: true, sparse: true}
}

func (s *Selection) width(in int) (int, bool) {
	return len(s.Kept), len(s.Kept) > 0 && allBelow(s.Kept, in)
}

func (s *Selection) apply(in input) (matrix.Matrix, error) {
	return matrix.Columns(in.rows(), s.Kept), nil
}

func allBelow(columns []int, limit int) bool {
	return !slices.ContainsFunc(columns, func(j int) bool { return j < 0 || j >= limit })
}
