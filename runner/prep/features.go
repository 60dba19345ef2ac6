package prep

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Origins returns, for each column that comes out, which of p features it is.
// It is nil after pca.
func (f Fitted) Origins(p int) []int {
	origins := lists.Range(p)
	for _, stage := range f {
		if stage.Projection != nil {
			return nil
		}
		if stage.Selection != nil {
			origins = lists.Pick(origins, stage.Selection.Kept)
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
		switch {
		case stage.Selection != nil:
			s.Columns, s.Factors = lists.Pick(s.Columns, stage.Selection.Kept), lists.Pick(s.Factors, stage.Selection.Kept)
		case stage.Affine != nil && stage.Affine.Factor != nil:
			floats.Mul(s.Factors, stage.Affine.Factor)
		case stage.Affine == nil && stage.Fill == nil:
			return nil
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
		if stage.Selection != nil {
			features = lists.Pick(features, stage.Selection.Kept)
		}
		if stage.Projection != nil {
			features = make([]string, stage.Projection.Axes.RawMatrix().Cols)
			for d := range features {
				features[d] = "PC" + strconv.Itoa(d+1)
			}
		}
	}
	return features
}

// Reduces reports whether the recipe has a filter or pca.
func (f Fitted) Reduces() bool {
	return slices.ContainsFunc(f, func(s Stage) bool { return s.Selection != nil || s.Projection != nil })
}

// OwnFeatures returns all the features of the rows that f was learnt on, for
// their loadings. One that a filter or pca takes out stays as it stood then,
// except that later operations still impute it and free it of confounds.
func (r Recipe) OwnFeatures(f Fitted, x *mat.Dense, samples *table.Frame) (*mat.Dense, error) {
	n, p := x.Dims()
	own := mat.NewDense(n, p, nil)
	leave := func(stage int, columns []int) error {
		if len(columns) == 0 {
			return nil
		}
		later := slices.DeleteFunc(slices.Clone(r[stage:]), func(op Operation) bool { return !is[*Impute](op) && !is[*RegressOut](op) })
		_, left, err := later.Learn(Columns(x, columns), samples)
		origins := lists.Pick(f[:stage].Origins(p), columns)
		for i := 0; i < n && err == nil; i++ {
			for at, v := range left.RawRowView(i) {
				own.Set(i, origins[at], v)
			}
		}
		return err
	}
	for i, stage := range f {
		var err error
		if all := lists.Range(x.RawMatrix().Cols); stage.Projection != nil {
			return own, leave(i, all)
		} else if stage.Selection != nil {
			err = leave(i, slices.DeleteFunc(all, func(j int) bool {
				_, kept := slices.BinarySearch(stage.Selection.Kept, j)
				return kept
			}))
		}
		if err == nil {
			x, err = stage.mapping().apply(x, samples)
		}
		if err != nil {
			return nil, err
		}
	}
	return own, leave(len(f), lists.Range(x.RawMatrix().Cols))
}
