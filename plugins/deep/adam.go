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
	parameters, mean, square []float64
	steps                    float64
	// These correct the averages' bias at the current step.
	stepSize, squareScale float64
}

func newAdam(parameters []float64) adam {
	return adam{parameters: parameters, mean: make([]float64, len(parameters)), square: make([]float64, len(parameters))}
}

// advance starts a step, in which each parameter is to be updated once.
func (a *adam) advance(rate float64) {
	a.steps++
	a.stepSize = rate / (1 - math.Pow(meanDecay, a.steps))
	a.squareScale = 1 / (1 - math.Pow(squareDecay, a.steps))
}

// update moves the parameters from at on, as far as the gradient goes.
func (a *adam) update(at int, gradient []float64) {
	end := at + len(gradient)
	parameters, means, squares := a.parameters[at:end], a.mean[at:end], a.square[at:end]
	stepSize, squareScale := a.stepSize, a.squareScale
	for j, g := range gradient {
		mean := meanDecay*means[j] + (1-meanDecay)*g
		square := squareDecay*squares[j] + (1-squareDecay)*g*g
		if math.Abs(mean) < negligible {
			mean = 0
		}
		if square < negligible {
			square = 0
		}
		means[j], squares[j] = mean, square
		parameters[j] -= stepSize * mean / (math.Sqrt(square*squareScale) + epsilon)
	}
}
