package prep

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() {
	registerOperation(50, &Log1p{})
	registerStage("log1p", &Log1p{})
}

// BadValue is a value that an operation is not defined for.
type BadValue struct {
	// Feature is among those that entered the recipe, or -1 after pca.
	Row, Feature int
	Value        float64
	Advice       string
}

func (b *BadValue) Error() string { return fmt.Sprintf("%v is out of range; %s", b.Value, b.Advice) }

func requireAbove(x matrix.Matrix, limit float64, advice string) error {
	for i, row := range matrix.EachRow(x) {
		if row.Fill > limit && !slices.ContainsFunc(row.Values, func(v float64) bool { return v <= limit }) {
			continue
		}
		if j, v := row.Find(matrix.Width(x), func(v float64) bool { return v <= limit }); j >= 0 {
			return &BadValue{Row: i, Feature: j, Value: v, Advice: advice}
		}
	}
	return nil
}

// logarithms remembers recent values of a logarithm, since counts take few values in any one row, also after scaling.
type logarithms struct {
	of    func(float64) float64
	known [64]struct{ argument, value float64 }
}

func newLogarithms(of func(float64) float64) *logarithms {
	l := &logarithms{of: of}
	for i := range l.known {
		l.known[i].argument = math.NaN()
	}
	return l
}

// take changes all cells of a row.
func (l *logarithms) take(row *matrix.Row) {
	const spreadBits = 0x9e3779b97f4a7c15 // Fibonacci hashing.
	for at, v := range row.Values {
		known := &l.known[math.Float64bits(v)*spreadBits>>58]
		if known.argument != v {
			known.argument, known.value = v, l.of(v)
		}
		row.Values[at] = known.value
	}
	row.Fill = l.of(row.Fill)
}

// Log1p is the operation log1p. It learns nothing, and so is its own stage.
type Log1p struct{}

// Name implements [Operation].
func (*Log1p) Name() string { return "log1p" }

// Help implements [Operation].
func (*Log1p) Help() string { return "take the natural logarithm of 1 plus each value" }

// Traits implements [Operation].
func (*Log1p) Traits() Traits {
	return Traits{Words: "transformed to ln(1 + x)", Missing: Passes, KeepsFeatures: true, Sparse: true, Erases: Ratios}
}

func (op *Log1p) learn(input) (Stage, error) { return op, nil }

func (*Log1p) effect() effect { return effect{sameColumns: true, elementwise: true, sparse: true} }

func (*Log1p) width(in int) (int, bool) { return in, true }

func (*Log1p) apply(in input) (matrix.Matrix, error) {
	if err := requireAbove(in.rows(), -1, "log1p needs values above -1, so put it before any centring or leave this view out of it"); err != nil {
		return nil, err
	}
	return matrix.Change(in.rows(), in.spare, func() matrix.RowChange {
		logs := newLogarithms(math.Log1p)
		return func(_ int, row *matrix.Row) error {
			logs.take(row)
			return nil
		}
	})
}
