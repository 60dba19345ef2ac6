package deep

import "math"

const (
	meanDecay   = 0.9
	squareDecay = 0.999
	epsilon     = 1e-8
	// negligible keeps a dead unit's moments from decaying into subnormal
	// numbers, whose arithmetic is many times slower.
	negligible = 1e-200
)

// adam holds the moving averages of the gradient and its square (Kingma and Ba, 2015).
type adam struct {
	mean, square []float64
	steps        float64
}

func newAdam(size int) adam {
	return adam{mean: make([]float64, size), square: make([]float64, size)}
}

func (a *adam) step(parameters, gradient []float64, rate float64) {
	a.steps++
	stepSize := rate / (1 - math.Pow(meanDecay, a.steps))
	squareScale := 1 / (1 - math.Pow(squareDecay, a.steps))
	for j, g := range gradient {
		mean := meanDecay*a.mean[j] + (1-meanDecay)*g
		square := squareDecay*a.square[j] + (1-squareDecay)*g*g
		if math.Abs(mean) < negligible {
			mean = 0
		}
		if square < negligible {
			square = 0
		}
		a.mean[j], a.square[j] = mean, square
		parameters[j] -= stepSize * mean / (math.Sqrt(square*squareScale) + epsilon)
	}
}
