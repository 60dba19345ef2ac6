// Package tune chooses among pipelines by cross-validation: it lists the candidates of a search,
// scores them on folds and ranks them. It follows scikit-learn's model_selection.
package tune

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// MaxCandidates is the most that a search may try.
const MaxCandidates = 100_000

// Candidate holds the searched values by name as written: c, c__0 or c__gene.
type Candidate map[string]any

// Space says what each name can be.
type Space map[string]Choice

// Choice is a list of checked values, or a law on the interval from Low up to High.
type Choice struct {
	Values    []any   `json:"values,omitempty"`
	Law       string  `json:"law,omitempty"`
	Low, High float64 `json:",omitempty"`
}

// The laws of a [Choice].
const (
	Uniform    = "uniform"
	LogUniform = "loguniform"
	RandInt    = "randint"
)

// Laws lists them.
var Laws = []string{Uniform, LogUniform, RandInt}

// Extremes returns the least and the greatest value that a law can draw.
func (c Choice) Extremes() (least, most float64) {
	if c.Law == RandInt {
		return c.Low, c.High - 1
	}
	return math.Nextafter(c.Low, c.High), math.Nextafter(c.High, c.Low)
}

// at returns the value that lies a share u, under 1, of the way through the choice.
func (c Choice) at(u float64) any {
	least, most := c.Extremes()
	switch c.Law {
	case RandInt:
		return int(min(most, math.Floor(c.Low+u*(c.High-c.Low))))
	case LogUniform:
		return min(most, max(least, rounded(math.Exp((1-u)*math.Log(c.Low)+u*math.Log(c.High)))))
	case Uniform:
		return min(most, max(least, rounded((1-u)*c.Low+u*c.High)))
	}
	if c.Values == nil {
		return nil
	}
	return c.Values[int(u*float64(len(c.Values)))]
}

// rounded keeps ten digits of a draw. Processors differ in its last ones, and candidates are matched by their text.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 10, 64), 64)
	return x
}

func (s Space) names() []string { return slices.Sorted(maps.Keys(s)) }

// String gives the space much as a workflow does.
func (s Space) String() string {
	var parts []string
	for _, name := range s.names() {
		if c := s[name]; c.Law != "" {
			parts = append(parts, fmt.Sprintf("%s: %s from %v to %v", name, c.Law, c.Low, c.High))
		} else {
			values := make([]string, len(c.Values))
			for i, value := range c.Values {
				values[i] = fmt.Sprint(value)
			}
			parts = append(parts, name+": ["+suggest.List(values, 30)+"]")
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Example returns one of the space's candidates.
func (s Space) Example() Candidate {
	example := Candidate{}
	for name, choice := range s {
		example[name] = choice.at(0)
	}
	return example
}

// Size counts the candidates of the spaces. With a law it is infinite.
func Size(spaces []Space) (total float64) {
	for _, space := range spaces {
		size := 1.0
		for _, choice := range space {
			if choice.Law != "" {
				return math.Inf(1)
			}
			size = min(size*float64(len(choice.Values)), 1e200)
		}
		total += size
	}
	return total
}

// Grid lists the candidates of each space in turn, duplicates kept. Within a
// space, names are sorted and the last changes fastest. An empty space is one
// candidate, the base model.
func Grid(spaces []Space) []Candidate {
	var candidates []Candidate
	for i, space := range spaces {
		names := space.names()
		for index := range int(Size(spaces[i : i+1])) {
			candidate := make(Candidate, len(names))
			for _, name := range slices.Backward(names) {
				values := space[name].Values
				candidate[name] = values[index%len(values)]
				index /= len(values)
			}
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// Sample draws count candidates. If all choices are lists it draws from their
// grid without replacement, and so may give fewer. A longer sample starts with
// a shorter one.
func Sample(spaces []Space, count int, seed uint64) []Candidate {
	random, size := numeric.NewRand(seed, "candidates", 0), Size(spaces)
	var candidates []Candidate
	seen := map[string]bool{}
	for len(candidates) < count && float64(len(candidates)) < size {
		chosen := pickSpace(random, spaces, size)
		candidate, place := Candidate{}, []int{chosen}
		for _, name := range spaces[chosen].names() {
			choice, u := spaces[chosen][name], random.Float64()
			candidate[name], place = choice.at(u), append(place, int(u*float64(len(choice.Values))))
		}
		if key := fmt.Sprint(place); math.IsInf(size, 1) || !seen[key] {
			candidates, seen[key] = append(candidates, candidate), true
		}
	}
	return candidates
}

// pickSpace weighs grids by their sizes, and other spaces equally.
func pickSpace(random *rand.Rand, spaces []Space, size float64) int {
	if math.IsInf(size, 1) {
		return random.IntN(len(spaces))
	}
	left := size * random.Float64()
	for i := range spaces {
		if left -= Size(spaces[i : i+1]); left < 0 {
			return i
		}
	}
	return len(spaces) - 1
}
