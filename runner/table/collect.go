package table

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ccaflow/ccaflow/internal/heap"
)

// numberCollector parses a view's cells straight into its matrix.
type numberCollector struct {
	*Grid
	*Layout
	values []float64
	// consumed is the size of the rows so far.
	consumed int64
	// unsure places the first number whose decimal mark was guessed.
	unsure error
}

func (c *numberCollector) add(r Row) error {
	c.consumed += int64(r.size())
	start := len(c.values)
	if start+len(c.Used) > cap(c.values) {
		if err := c.grow(); err != nil {
			return err
		}
	}
	c.values = c.values[:start+len(c.Used)]
	values := c.values[start:]
	for k, j := range c.Used {
		value, ok := parseDecimal(r.Cells[j], c.notation.mark)
		if !ok {
			var err error
			if value, err = c.parseUnusual(r, j); err != nil {
				return err
			}
		}
		values[k] = value
	}
	return nil
}

// grow makes room for the whole file at the rate so far, once enough of it has
// been seen. Doubling alone would leave up to four times the matrix in memory.
func (c *numberCollector) grow() error {
	needed := len(c.values) + len(c.Used)
	room := 2 * needed
	if share := float64(c.consumed) / float64(max(c.size, 1)); share > 0.02 && share <= 1 {
		room = int(1.1 * float64(needed) / share)
	}
	if err := checkMemory(c.File, room/len(c.Used), len(c.Used), numberSize); err != nil {
		return err
	}
	c.values = append(heap.Make[float64](room)[:0], c.values...)
	return nil
}

func (c *numberCollector) parseUnusual(r Row, j int) (float64, error) {
	value, err := c.notation.measure(r.Cells[j])
	if errors.Is(err, ErrWord) {
		err = fmt.Errorf("%w; %s", err, c.adviseOnWord(r))
	}
	if err != nil {
		return 0, c.errorAt(r.Number, j, c.Names[j], err)
	}
	if c.unsure == nil {
		if err := c.notation.settled(); err != nil {
			c.unsure = c.errorAt(r.Number, j, c.Names[j], err)
		}
	}
	return value, nil
}

func (c *numberCollector) adviseOnWord(r Row) string {
	if c.IsTransposed() {
		return fmt.Sprintf("mend the cell, or leave out the column with `exclude_samples`, or the %s with `exclude`; %s", c.lineNoun(), adviceOnGaps)
	}
	if c.Source.Long != nil || c.Source.square {
		return "mend the cell or, " + adviceOnGaps
	}
	advice := "mend the cell, or leave the column out with `exclude`"
	if c.IDName == "" {
		advice += ", or name it as `id`"
	}
	advice += "; " + adviceOnGaps
	if len(c.values) == len(c.Used) && !IsNumber(r.Cells[c.Used[len(c.Used)-1]]) && !IsNumber(r.Cells[c.Used[0]]) {
		advice += "; if the header is on this line or below, set `skip`"
	}
	return advice
}

func (c *numberCollector) finish(t *Table) error {
	if c.notation.mark == 0 && c.unsure != nil {
		return c.unsure
	}
	c.notation.gaps.blank(c.values)
	t.Values = c.values
	return nil
}

// frameCollector keeps cells as text, and at the end finds the columns of numbers.
type frameCollector struct {
	*Grid
	*Layout
	text [][]string
}

func (c *frameCollector) add(r Row) error {
	for k, j := range c.Used {
		c.addCell(k, r.Cells[j])
	}
	return nil
}

func (c *frameCollector) addCell(k int, cell []byte) {
	text := TextOf(cell)
	if isMissingLabel(text) && c.statedLabels(c.Used[k]) == nil || c.notation.gaps.hasText(cell) {
		text = ""
	}
	c.text[k] = append(c.text[k], text)
}

func (c *frameCollector) finish(t *Table) error {
	t.Frame = &Frame{File: t.File}
	// Each column has its own notation, since labels such as 1.2 may sit beside
	// decimal commas. One that cannot settle its mark takes its neighbours'.
	marks := map[byte]bool{}
	var unsettled []int
	for k := range c.Used {
		numbers := c.notation
		column := c.column(k, t.Lines, &numbers)
		t.Frame.Columns = append(t.Frame.Columns, column)
		if numbers.settled() != nil {
			unsettled = append(unsettled, k)
		} else if column.Numbers != nil && numbers.mark != 0 {
			marks[numbers.mark] = true
		}
	}
	for mark := range marks {
		for _, k := range unsettled {
			if len(marks) == 1 {
				t.Frame.Columns[k] = c.column(k, t.Lines, &notation{mark: mark})
			}
		}
	}
	return nil
}

func (c *frameCollector) column(k int, lines []int, numbers *notation) *Column {
	j := c.Used[k]
	column := &Column{Name: c.Names[j], Text: c.text[k]}
	values := make([]float64, len(lines))
	var stray, unsure error
	numeric, other := 0, 0
	for i, cell := range column.Text {
		var err error
		if values[i], err = numbers.parse([]byte(cell)); err != nil {
			if other++; stray == nil {
				stray = c.errorAt(lines[i], j, column.Name,
					fmt.Errorf("%w, though the column holds numbers; mend the cell or, if they are labels, start each with a letter; %s", err, adviceOnGaps))
			}
		} else if c.notation.gaps.hasNumber(values[i]) {
			values[i], column.Text[i] = math.NaN(), ""
		} else if !IsMissing([]byte(cell)) {
			numeric++
		}
		if unsure == nil && numbers.settled() != nil {
			unsure = c.errorAt(lines[i], j, column.Name, numbers.settled())
		}
	}
	switch stated := c.statedLabels(j); {
	case stated != nil && (stated.Factor || other == 0):
		column.labelDoubt = c.checkSpelling(j, column, lines)
	case other > 0 || numeric == 0:
		column.labelDoubt = c.checkSpelling(j, column, lines)
		if 4*numeric > other {
			column.numberDoubt = stray
		}
	case numbers.settled() != nil:
		column.numberDoubt = unsure
	default:
		column.Numbers = values
		for i, cell := range column.Text {
			if IsMissing([]byte(cell)) {
				column.Text[i] = ""
			}
		}
	}
	return column
}

// checkSpelling reports labels that differ only in such things as case, which may be
// one group (Male, male) or two (Aa, aa).
func (c *frameCollector) checkSpelling(j int, column *Column, lines []int) error {
	firstRow := map[string]int{}
	for i, label := range column.Text {
		folded := strings.TrimSuffix(Fold(label), ".")
		if first, ok := firstRow[folded]; !ok {
			firstRow[folded] = i
		} else if column.Text[first] != label {
			return c.errorAt(lines[i], j, column.Name, fmt.Errorf(
				"%q differs from %q on %s only in case, spacing or a full stop; spell them alike if they are one group, or rename one",
				label, column.Text[first], c.Place(lines[first])))
		}
	}
	return nil
}
