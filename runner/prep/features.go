package prep

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Origins returns, for each column that comes out, which of p features it is.
// It is nil if a stage, such as pca's, makes new columns.
func (f Fitted) Origins(p int) []int {
	origins := lists.Range(p)
	for _, stage := range f {
		effect := stage.effect()
		if effect.newColumns() {
			return nil
		}
		if effect.kept != nil {
			origins = lists.Pick(origins, effect.kept)
		}
	}
	return origins
}

// Scaling says that each column is one of the features times a factor, plus a constant.
type Scaling struct {
	Columns []int
	Factors []float64
}

// Scaling describes what the recipe does to p complete features, or is nil if
// it does more. It is nil too for factors that hint at values too extreme to square.
func (f Fitted) Scaling(p int) *Scaling {
	s := &Scaling{lists.Range(p), slices.Repeat([]float64{1}, p)}
	for _, stage := range f {
		effect := stage.effect()
		if !effect.scaling {
			return nil
		}
		if effect.kept != nil {
			s.Columns = lists.Pick(s.Columns, effect.kept)
			s.Factors = lists.Pick(s.Factors, effect.kept)
		}
		if effect.factors != nil {
			floats.Mul(s.Factors, effect.factors)
		}
	}
	if slices.Max(s.Factors) > 1e100 {
		return nil
	}
	return s
}

// Names returns the names of the columns that come out.
func (f Fitted) Names(features []string) []string {
	for _, stage := range f {
		effect := stage.effect()
		if effect.kept != nil {
			features = lists.Pick(features, effect.kept)
		}
		if effect.names != nil {
			features = effect.names
		} else if effect.newColumns() {
			count, _ := stage.width(len(features))
			features = make([]string, count)
			for j := range features {
				features[j] = effect.prefix + strconv.Itoa(j+1)
			}
		}
	}
	return features
}

// Reduces reports whether a stage may drop or replace columns, as filters and pca do.
func (f Fitted) Reduces() bool {
	return slices.ContainsFunc(f, func(s Stage) bool { return !s.effect().sameColumns })
}

// OwnFeatures returns all the features of the rows that f was learnt on, for
// their loadings. One that a filter or pca takes out stays as it stood then,
// except that later operations with [Traits.AppliesToDropped] still impute it
// and free it of confounds.
func (r Recipe) OwnFeatures(f Fitted, x *mat.Dense, samples *table.Frame) (*mat.Dense, error) {
	if !f.Reduces() {
		return f.Apply(x, samples)
	}
	n, p := x.Dims()
	own := mat.NewDense(n, p, nil)
	in := input{x: x, samples: samples, raw: x}
	// finish fills in the columns that go no further than the stages done so far.
	finish := func(columns []int) error {
		if len(columns) == 0 {
			return nil
		}
		later := slices.DeleteFunc(slices.Clone(r[len(in.done):]), func(op Operation) bool { return !op.Traits().AppliesToDropped })
		chosen := append(slices.Clip(in.done), &Selection{columns})
		start := newProgress(chosen, numeric.Columns(in.x, columns), in.raw)
		start.purpose = forLoadings
		finished, err := start.Learn(later, samples, true)
		if err != nil {
			return err
		}
		origins := chosen.Origins(p)
		for i := range n {
			row := own.RawRowView(i)
			for at, v := range finished.Rows.RawRowView(i) {
				row[origins[at]] = v
			}
		}
		return nil
	}
	for i, stage := range f {
		effect := stage.effect()
		if effect.newColumns() {
			break
		}
		dropped := slices.DeleteFunc(lists.Range(in.x.RawMatrix().Cols), func(j int) bool {
			_, kept := slices.BinarySearch(effect.kept, j)
			return kept || effect.sameColumns
		})
		err := finish(dropped)
		if err != nil {
			return nil, err
		}
		in.spare = in.x != x
		in.x, err = stage.apply(in)
		if err != nil {
			return nil, err
		}
		in.done = f[:i+1]
	}
	return own, finish(lists.Range(in.x.RawMatrix().Cols))
}
