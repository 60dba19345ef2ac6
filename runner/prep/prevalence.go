package prep

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() {
	registerOperation(93, &DropRare{})
	registerOperation(96, &DropMissing{})
}

// DropRare is the operation drop_rare.
type DropRare struct {
	MinPrevalence float64 `key:"min_prevalence" default:"0.1" min:"0" max:"1" help:"the least share of rows in which a feature must be non-zero"`
}

// Name implements [Operation].
func (*DropRare) Name() string { return "drop_rare" }

// Help implements [Operation].
func (*DropRare) Help() string { return "leave out the features that are seldom non-zero" }

// Traits implements [Operation]. It does not count as linear, since a test may
// shift rows before linear operations, and no zero would be left to count.
func (op *DropRare) Traits() Traits {
	return Traits{
		Words: fmt.Sprintf("dropped if non-zero in under %.4g%% of samples", 100*op.MinPrevalence), Option: "least prevalence",
		Missing: Passes, KeepsFeatures: true, Sparse: true, Needs: Zeros,
	}
}

func (op *DropRare) learn(in input) (Stage, error) {
	kept, err := prevalent(in, op.MinPrevalence)
	return &Selection{kept}, err
}

// prevalent lists the columns that are non-zero in at least a share of the rows. A gap counts as zero, filled or not.
func prevalent(in input, least float64) ([]int, error) {
	x := in.rows()
	if in.sparse == nil {
		x = withNaN(in.x, in.gaps())
	}
	prevalence := shares(x, func(v float64) bool { return v != 0 && !math.IsNaN(v) })
	kept := slices.DeleteFunc(lists.Range(len(prevalence)), func(j int) bool { return prevalence[j] < least })
	if len(kept) == 0 {
		return nil, fmt.Errorf("no feature is left, since the commonest is non-zero in a share of %.3g of the training rows; lower min_prevalence from %.3g",
			slices.Max(prevalence), least)
	}
	return kept, nil
}

// DropMissing is the operation drop_missing.
type DropMissing struct {
	MaxFraction float64 `key:"max_fraction" default:"0.5" min:"0" max:"1" help:"the largest share of rows in which a feature may be missing"`
}

// Name implements [Operation].
func (*DropMissing) Name() string { return "drop_missing" }

// Help implements [Operation].
func (*DropMissing) Help() string { return "leave out the features that are often missing" }

// Traits implements [Operation].
func (op *DropMissing) Traits() Traits {
	return Traits{
		Words: fmt.Sprintf("dropped if missing in over %.4g%% of samples", 100*op.MaxFraction), Option: "largest share of missing values",
		Missing: Passes, Linear: true, KeepsFeatures: true, Sparse: true, Needs: Gaps,
	}
}

func (op *DropMissing) learn(in input) (Stage, error) {
	missing := shares(in.rows(), math.IsNaN)
	kept := slices.DeleteFunc(lists.Range(len(missing)), func(j int) bool { return missing[j] > op.MaxFraction })
	if len(kept) == 0 {
		return nil, fmt.Errorf("no feature is left, since the most complete is missing in a share of %.3g of the training rows; raise max_fraction from %v",
			slices.Min(missing), op.MaxFraction)
	}
	return &Selection{kept}, nil
}

// shares gives, for each column, the share of rows whose value counts.
func shares(x matrix.Matrix, counts func(float64) bool) []float64 {
	n, p := x.Dims()
	totals := make([]float64, p)
	fills := 0.0
	for _, row := range matrix.EachRow(x) {
		// A fill that counts does so in every column, but for those whose listed value does not.
		ofFill, step := len(row.Values) < p && counts(row.Fill), 1.0
		if ofFill {
			fills, step = fills+1, -1
		}
		for at, v := range row.Values {
			if counts(v) != ofFill {
				totals[row.Column(at)] += step
			}
		}
	}
	// One division rounds 3 of 30 to the very number that 0.1 is read as.
	return lists.Map(totals, func(total float64) float64 { return (fills + total) / float64(n) })
}
