package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// core stands for many features that lie above a soft threshold l with known signs s. Their weights are
// X't - ls, which is linear. So their score is Kt - lb, with K = XX' and b = Xs, and takes no pass over them.
type core struct {
	x design
	// signs is 0 for other features, and members is its size.
	signs, members []float64
	count          float64
	k              design
	b              []float64

	// kt is Kt for the latest t. lastT and lastLevel are the last t and l, times their weights' scale.
	kt, lastT []float64
	lastLevel float64
}

func newCore(x design) *core {
	n, p := x.length(), x.features()
	return &core{
		x: x, signs: make([]float64, p), members: make([]float64, p), k: design{columns: mat.NewDense(n, n, nil)},
		b: make([]float64, n), kt: make([]float64, n), lastT: make([]float64, n),
	}
}

// absorb takes in the features whose products exceed a ceiling in size, and lets the others go. It returns those, in place.
func (c *core) absorb(features []int, g []float64, ceiling float64) (rest []int, restG []float64, changed bool) {
	var joining, leaving, turned []int
	var turns []float64
	rest, restG = features[:0], g[:0]
	for at, j := range features {
		sign := 0.0
		if math.Abs(g[at]) > ceiling {
			sign = math.Copysign(1, g[at])
		} else {
			rest, restG = append(rest, j), append(restG, g[at])
		}
		switch {
		case sign == c.signs[j]:
			continue
		case sign == 0:
			leaving = append(leaving, j)
		case c.signs[j] == 0:
			joining = append(joining, j)
		}
		turned, turns = append(turned, j), append(turns, sign-c.signs[j])
		c.signs[j], c.members[j] = sign, math.Abs(sign)
	}
	numeric.AddRows(c.b, c.x.columns, turned, turns)
	c.addProducts(1, joining)
	c.addProducts(-1, leaving)
	return rest, restG, turned != nil
}

func (c *core) addProducts(sign float64, features []int) {
	if features != nil {
		products := numeric.Scatter(c.x.columns, nil, c.x.columns, nil, features)
		numeric.Axpy(c.k.columns.RawMatrix().Data, sign, products.RawMatrix().Data)
		c.count += sign * float64(len(features))
	}
}

// sizes are the moments of the members' |x_j't|.
func (c *core) sizes(t []float64) moments {
	c.k.project(c.kt, t)
	return moments{c.count, numeric.Dot(c.b, t), numeric.Dot(c.kt, t)}
}

// move sets z to the score of the weights, times a scale, for the t of [core.sizes].
// It returns the squared distance of those from the last ones.
func (c *core) move(z, t []float64, level, scale float64) (squared float64) {
	floats.ScaleTo(z, scale, c.kt)
	numeric.Axpy(z, -scale*level, c.b)
	numeric.Axpy(c.lastT, -scale, t)
	squared = c.sizes(c.lastT).above(c.lastLevel - scale*level).squares
	floats.ScaleTo(c.lastT, scale, t)
	c.lastLevel = scale * level
	return squared
}
