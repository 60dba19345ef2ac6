package compare

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// listed is how many of a file's changes are spelled out, besides the largest.
const listed = 5

// pair compares one file of both folders.
type pair struct {
	dirs      [2]string
	name      string
	tolerance float64

	numbers, changes int
	undefined        bool
	lines            []string
	largest          float64
	largestLine      string
}

// readBoth parses the file in each folder.
func readBoth[T any](p *pair, parse func([]byte) (T, error)) (both [2]T, err error) {
	for side, dir := range p.dirs {
		name := filepath.Join(dir, p.name)
		content, err := os.ReadFile(name)
		if err != nil {
			return both, err
		}
		if both[side], err = parse(content); err != nil {
			return both, damaged(name, err)
		}
	}
	return both, nil
}

// number allows the tolerance times the larger of floor and the values' sizes.
// Two whole numbers are counts, folds or ranks, which rounding does not move.
func (p *pair) number(a, b, floor float64, place func() string) {
	p.numbers++
	if math.IsNaN(a) && math.IsNaN(b) {
		p.undefined = true
		return
	}
	change, size := math.Abs(a-b), max(floor, math.Abs(a), math.Abs(b))
	whole := a == math.Trunc(a) && b == math.Trunc(b) && size < 1e9
	if a == b || !whole && !math.IsInf(change, 0) && change <= p.tolerance*size {
		return
	}
	line := func() string { return fmt.Sprintf("%s: %v -> %v", place(), a, b) }
	if change > p.largest {
		p.largest, p.largestLine = change, line()
	}
	p.changed(line)
}

func (p *pair) changed(line func() string) {
	if p.changes++; p.changes <= listed {
		p.lines = append(p.lines, line())
	}
}

func (p *pair) onlyIn(side int, place string) {
	p.changed(func() string { return place + ": only in " + p.dirs[side] })
}

func (p *pair) String() string {
	title := fmt.Sprintf("%s: %d changed", p.name, p.changes)
	lines := append([]string{title}, p.lines...)
	if p.changes > listed {
		lines = append(lines, fmt.Sprintf("and %d more", p.changes-listed))
	}
	if p.largest > 0 {
		lines[0] += fmt.Sprintf(", by up to %.3g", p.largest)
		if p.changes > listed {
			lines = append(lines, "largest: "+p.largestLine)
		}
	}
	return strings.Join(lines, "\n  ")
}
