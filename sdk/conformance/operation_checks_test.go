package conformance

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// faultyCentre subtracts the training means, except that it breaks the check that it is named after.
type faultyCentre struct {
	breaks string
	calls  int
}

func (f *faultyCentre) Spec() sdk.OperationSpec {
	spec := sdk.OperationSpec{Name: "Centre", Params: []sdk.Param{{Name: "columns", Type: sdk.Confounds, Required: true}}}
	if f.breaks == "gaps" {
		spec.Gaps = sdk.PassesGaps
	}
	return spec
}

func (f *faultyCentre) Learn(_ context.Context, req sdk.LearnRequest) (sdk.Transformer, error) {
	means := numeric.Means(req.X)
	switch f.calls++; {
	case f.breaks == "never" || len(req.Samples) != 1:
		return nil, errors.New("never")
	case f.breaks == "finite values of the right shape", f.breaks == "a constant column" && req.X.At(0, 2) == req.X.At(1, 2):
		means[0] = math.NaN()
	case f.breaks == "same rows, same state":
		means[0] += float64(f.calls)
	}
	return &centred{means, f.breaks}, nil
}

func (f *faultyCentre) Load(state []byte) (sdk.Transformer, error) {
	loaded := &centred{breaks: f.breaks}
	if err := sdk.UnmarshalState(state, &loaded.means); err != nil {
		return nil, err
	}
	if f.breaks == "a saved state gives the training rows" {
		clear(loaded.means)
	}
	return loaded, nil
}

type centred struct {
	means  []float64
	breaks string
}

func (c *centred) MarshalBinary() ([]byte, error) { return sdk.MarshalState(c.means) }

func (c *centred) Transform(rows sdk.Rows) (*mat.Dense, error) {
	out := numeric.Centered(rows.X, c.means)
	switch c.breaks {
	case "inputs stay untouched":
		rows.X.Copy(out)
	case "a row comes out the same alone":
		numeric.CenterScores(out)
	case "new rows leave no trace":
		c.means = numeric.Means(rows.X)
	}
	return out, nil
}

func TestEachCheckOfOperationsCanFail(t *testing.T) {
	TestOperation(t, &faultyCentre{}, nil)
	for _, check := range OperationChecks {
		for _, fault := range []string{check.Name, "never"} {
			if check.Run(t.Context(), OperationInProcess(&faultyCentre{breaks: fault}), nil) == nil {
				t.Errorf("%q misses the fault %q", check.Name, fault)
			}
		}
	}
}
