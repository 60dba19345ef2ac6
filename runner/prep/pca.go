package prep

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func init() {
	registerOperation(110, &PCA{})
	registerStage("projection", &Projection{})
}

// PCA is the operation pca.
type PCA struct {
	Components float64 `key:"components" required:"true" above:"0" help:"their number or, under 1, the share of variance to keep"`
}

// Name implements [Operation].
func (*PCA) Name() string { return "pca" }

// Help implements [Operation].
func (*PCA) Help() string { return "replace the features by their leading principal components" }

// Traits implements [Operation].
func (op *PCA) Traits() Traits {
	words := fmt.Sprintf("reduced to %g principal components", op.Components)
	if op.Components < 1 {
		words = fmt.Sprintf("reduced to the principal components that hold %.4g%% of their variance", 100*op.Components)
	}
	return Traits{
		Words: words, Option: "number of principal components",
		Missing: Blocks, Linear: true, AnyValue: true, Erases: origin,
	}
}

// Check refuses what is neither a count nor a share.
func (op *PCA) Check() error {
	if op.Components > 1 && op.Components != math.Trunc(op.Components) {
		return fmt.Errorf("components must be a whole number, or a share of variance under 1, not %v", op.Components)
	}
	return nil
}

func (op *PCA) learn(in input) (Stage, error) {
	stage, _, err := Start(in.x, nil, ForModel).learn(op, in)
	return stage, err
}

// learnFrom takes as axes the leading columns of V, where x - means = U S V'.
func (op *PCA) learnFrom(basis *principalAxes, purpose Purpose) (Stage, *mat.Dense, error) {
	rank := basis.Rank()
	if rank == 0 {
		return nil, nil, errAllConstant
	}
	count := int(min(op.Components, float64(rank)))
	if op.Components < 1 {
		explained := floats.CumSum(make([]float64, rank), basis.Variances())
		count = 1
		for explained[count-1] < op.Components*explained[rank-1] {
			count++
		}
	}
	if purpose == ForResample {
		return &implicitProjection{basis.Basis, basis.choose(0, count)}, basis.Scores(basis.choose(0, count)), nil
	}
	axes, signs := basis.leading(count)
	stage := &Projection{Means: basis.Means, Axes: axes}
	if purpose == ForModel {
		return stage, nil, nil
	}
	scores := basis.Scores(basis.choose(0, count))
	numeric.ScaleColumns(scores, signs)
	return stage, scores, nil
}

// implicitProjection is a [Projection] whose axes are not formed, and so have any sign. It cannot be stored.
type implicitProjection struct {
	basis *numeric.Basis
	// chosen has the coordinates of the axes.
	chosen *mat.Dense
}

func (*implicitProjection) effect() effect { return effect{prefix: "PC"} }

func (p *implicitProjection) width(in int) (int, bool) {
	return p.chosen.RawMatrix().Cols, len(p.basis.Means) == in
}

func (p *implicitProjection) apply(in input) (matrix.Matrix, error) {
	return numeric.Mul(p.basis.Coordinates(in.x), p.chosen), nil
}

// principalAxes works out each axis once. An axis has the same bits whichever others come with it.
type principalAxes struct {
	*numeric.Basis
	mutex sync.Mutex
	// axes are the leading ones so far, each times its sign.
	axes  *mat.Dense
	signs []float64
}

func newPrincipalAxes(x *mat.Dense) (*principalAxes, error) {
	basis, err := numeric.NewBasis(x, true)
	return &principalAxes{Basis: basis}, err
}

// choose has the coordinates of the directions from first up to end.
func (p *principalAxes) choose(first, end int) *mat.Dense {
	chosen := mat.NewDense(p.Rank(), end-first, nil)
	for d := first; d < end; d++ {
		chosen.Set(d, d-first, 1)
	}
	return chosen
}

func (p *principalAxes) leading(count int) (axes *mat.Dense, signs []float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if count < len(p.signs) {
		return numeric.Columns(p.axes, lists.Range(count)), p.signs[:count]
	}
	if count > len(p.signs) {
		further := p.Expand(p.choose(len(p.signs), count))
		signs = numeric.Signs(further)
		numeric.ScaleColumns(further, signs)
		p.axes = resample.SideBySide(p.axes, further)
		p.signs = slices.Concat(p.signs, signs)
	}
	return p.axes, p.signs
}

func (op *PCA) shortfalls(learnt Stage, view string) []string {
	_, count := learnt.(*Projection).Axes.Dims()
	if float64(count) >= op.Components {
		return nil
	}
	return []string{fmt.Sprintf("view %s has only %d principal components, not %v", view, count, op.Components)}
}

// Projection maps a row to (x - Means) Axes.
type Projection struct {
	Means []float64  `cbor:"means"`
	Axes  *mat.Dense `cbor:"axes"`
}

func (*Projection) effect() effect { return effect{prefix: "PC"} }

func (p *Projection) width(in int) (int, bool) {
	if p.Axes == nil {
		return 0, false
	}
	_, count := p.Axes.Dims()
	return count, len(p.Means) == in && hasShape(p.Axes, in, count)
}

func (p *Projection) apply(in input) (matrix.Matrix, error) {
	return numeric.CenteredMul(in.x, p.Means, p.Axes), nil
}

// hasShape also counts the data, since a stored matrix can claim any shape.
func hasShape(x *mat.Dense, rows, columns int) bool {
	raw := x.RawMatrix()
	return columns > 0 && raw.Rows == rows && raw.Cols == columns && len(raw.Data)/columns == rows
}
