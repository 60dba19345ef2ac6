package calibration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// population describes views whose features are unit noise plus the effects below.
// Only its factors relate the views, once confounds are accounted for.
type population struct {
	rows, views, features int

	// factors are the canonical correlations. Factor d loads equally on features
	// d·support to (d+1)·support − 1 of every view, so a sparse model can absorb it.
	factors []float64
	support int

	// binary makes the factors ±1 in place of Gaussian. A nonlinear model needs this for a null
	// second dimension: the square of a Gaussian factor is itself shared by the views.
	binary bool
	// spread, if set, is the ratio of the noise's standard deviations in the first factor's two groups.
	spread float64

	// nuisance is the size of a view's own factor, which loads on its second feature and the next two.
	nuisance float64

	// confounds counts Gaussian columns that affect every feature of every view.
	confounds int
	// familySize, if set, groups consecutive rows. A family shares an effect on each feature as
	// large as the noise, drawn independently for each view.
	familySize int
	// unrelated leaves that effect out.
	unrelated bool
}

// draw returns one data set's views, and its confounds if it has any.
func (p population) draw(random *rand.Rand) (views []*mat.Dense, confounds *mat.Dense) {
	var factors *mat.Dense
	if len(p.factors) > 0 {
		factors = gaussian(random, p.rows, len(p.factors))
		if p.binary {
			factors.Apply(func(_, _ int, z float64) float64 { return math.Copysign(1, z) }, factors)
		}
	}
	if p.confounds > 0 {
		confounds = gaussian(random, p.rows, p.confounds)
	}
	for range p.views {
		view := gaussian(random, p.rows, p.features)
		view.Apply(func(i, j int, noise float64) float64 {
			if p.spread > 0 {
				noise *= p.noiseScale(factors.At(i, 0))
			}
			if p.isReal(j) {
				return noise + p.loading(j/p.support)*factors.At(i, j/p.support)
			}
			return noise
		}, view)
		for i := 0; i < p.rows && p.nuisance > 0; i++ {
			floats.AddConst(p.nuisance*random.NormFloat64(), view.RawRowView(i)[1:4])
		}
		if p.familySize > 0 && !p.unrelated {
			effects := gaussian(random, p.rows/p.familySize, p.features)
			view.Apply(func(i, j int, x float64) float64 { return x + effects.At(i/p.familySize, j) }, view)
		}
		if confounds != nil {
			var effects mat.Dense
			effects.Mul(confounds, gaussian(random, p.confounds, p.features))
			view.Add(view, &effects)
		}
		views = append(views, view)
	}
	return views, confounds
}

// isReal says whether any factor loads on a feature.
func (p population) isReal(feature int) bool {
	return feature < len(p.factors)*p.support
}

// loading solves r = s·a² / (s·a² + 1) for a, s being the support.
func (p population) loading(factor int) float64 {
	r := p.factors[factor]
	return math.Sqrt(r / (1 - r) / float64(p.support))
}

// noiseScale keeps the variance over both groups at 1.
func (p population) noiseScale(factor float64) float64 {
	narrow := math.Sqrt(2 / (1 + p.spread*p.spread))
	if factor > 0 {
		return narrow * p.spread
	}
	return narrow
}

func gaussian(random *rand.Rand, rows, columns int) *mat.Dense {
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return mat.NewDense(rows, columns, values)
}

// write draws a data set into dir, and returns its entry in a workflow there.
func (p population) write(dir, name string, random *rand.Rand) (object, error) {
	views, confounds := p.draw(random)
	tables, paths := map[string][]byte{}, object{}
	for v, view := range views {
		path := name + "-" + viewName(v) + ".csv"
		tables[path], paths[viewName(v)] = csvOf(numbered("feature", p.features), view), path
	}
	entry := object{"views": paths}
	if header, samples := p.samples(confounds); samples != nil {
		path := name + "-samples.csv"
		tables[path], entry["samples"] = csvOf(header, samples), path
	}
	for path, content := range tables {
		if err := os.WriteFile(filepath.Join(dir, path), content, 0o600); err != nil {
			return nil, err
		}
	}
	return entry, nil
}

// samples returns the confounds and each row's family, or nil if there are neither.
func (p population) samples(confounds *mat.Dense) (header []string, values *mat.Dense) {
	header = p.confoundColumns()
	if p.familySize == 0 {
		return header, confounds
	}
	values = mat.NewDense(p.rows, p.confounds+1, nil)
	values.Apply(func(i, j int, _ float64) float64 {
		if j < p.confounds {
			return confounds.At(i, j)
		}
		return float64(i / p.familySize)
	}, values)
	return append(header, familyColumn), values
}

const familyColumn = "family"

func (p population) confoundColumns() []string { return numbered("confound", p.confounds) }

func viewName(view int) string { return fmt.Sprint("view", view) }

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

func csvOf(header []string, values *mat.Dense) []byte {
	text := []byte("id")
	for _, name := range header {
		text = append(append(text, ','), name...)
	}
	for i := range values.RawMatrix().Rows {
		text = fmt.Appendf(text, "\ns%d", i)
		for _, x := range values.RawRowView(i) {
			text = strconv.AppendFloat(append(text, ','), x, 'g', 8, 64)
		}
	}
	return append(text, '\n')
}
