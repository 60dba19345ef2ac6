package prep

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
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
//
// They are dense, unless they come from large sparse rows and would not stay so. Then they are a [matrix.Wide].
func (r Recipe) OwnFeatures(f Fitted, x matrix.Matrix, samples *table.Frame) (matrix.Matrix, error) {
	return r.OwnFeaturesFrom(Start(x, nil, ForModel), f, samples)
}

// OwnFeaturesFrom is [Recipe.OwnFeatures] for rows that have been through the first of f's stages, which must have kept all features.
func (r Recipe) OwnFeaturesFrom(start *Progress, f Fitted, samples *table.Frame) (matrix.Matrix, error) {
	x, rows, done := start.raw, start.Rows, len(start.Fitted)
	if !f.Reduces() {
		own, err := f.Resume(done, rows, x, samples, false)
		if err != nil {
			return nil, err
		}
		return matrix.Dense(own), nil
	}
	var parts []matrix.Part
	in := input{samples: samples, raw: x, done: f[:done]}
	// leave takes the columns that go no further than the stages done so far.
	leave := func(columns []int) error {
		if len(columns) == 0 {
			return nil
		}
		part, err := r.dropped(in, rows, columns)
		parts = append(parts, part)
		return err
	}
	for i := done; i < len(f); i++ {
		stage := f[i]
		effect := stage.effect()
		if effect.newColumns() || r.onlyFiltersFrom(f, i) {
			break
		}
		err := leave(slices.DeleteFunc(lists.Range(matrix.Width(rows)), func(j int) bool {
			_, kept := slices.BinarySearch(effect.kept, j)
			return kept || effect.sameColumns
		}))
		if err != nil {
			return nil, err
		}
		in.spare = rows != start.Rows
		if rows, err = stage.apply(in.with(rows, effect.sparse)); err != nil {
			return nil, err
		}
		in.done = f[:i+1]
	}
	if err := leave(lists.Range(matrix.Width(rows))); err != nil {
		return nil, err
	}
	return matrix.Join(matrix.Height(x), matrix.Width(x), parts), nil
}

// onlyFiltersFrom reports whether the stages from some place on change no value, so that the features need not be taken apart by them.
func (r Recipe) onlyFiltersFrom(f Fitted, place int) bool {
	for i := place; i < len(f); i++ {
		if _, filter := f[i].(*Selection); !filter || r[i].Traits().AppliesToDropped {
			return false
		}
	}
	return true
}

// dropped is some columns of the rows, after those of the remaining operations that still apply to them.
func (r Recipe) dropped(in input, rows matrix.Matrix, columns []int) (part matrix.Part, err error) {
	later := slices.DeleteFunc(slices.Clone(r[len(in.done):]), func(op Operation) bool { return !op.Traits().AppliesToDropped })
	finish := func(chosen []int, x matrix.Matrix) (matrix.Matrix, error) {
		start := newProgress(append(slices.Clip(in.done), &Selection{chosen}), x, in.raw)
		start.purpose = forLoadings
		finished, err := start.Learn(later, in.samples, true)
		if err != nil {
			return nil, err
		}
		return finished.Rows, nil
	}
	part = matrix.Part{Places: lists.Pick(in.done.Origins(matrix.Width(in.raw)), columns), X: rows}
	if len(columns) < matrix.Width(rows) || len(later) > 0 || !matrix.IsSparse(rows) {
		part.X = matrix.Columns(rows, columns) // Only a copy may be overwritten.
	}
	// combat learns from all features together, so it cannot take them in blocks.
	if !matrix.IsSparse(rows) || len(later.WhileSparse()) == len(later) || slices.ContainsFunc(later, IsA[*Combat]) {
		part.X, err = finish(columns, part.X)
		return part, err
	}
	if _, err := finish(columns[:1], matrix.Columns(part.X, []int{0})); err != nil {
		return part, err
	}
	part.Finish = func(some []int, x *mat.Dense) *mat.Dense {
		finished, _ := finish(lists.Pick(columns, some), x) // Without gaps only the samples can be at fault, and one column has just tried those.
		return matrix.Dense(finished)
	}
	return part, nil
}
