package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// adviceOnGaps ends the error of a word among numbers.
const adviceOnGaps = "if it stands for a gap, list it under `missing`"

// gapMarks are the entries of a source's `missing`.
type gapMarks struct {
	// texts are all of them, folded.
	texts   []string
	numbers []float64
}

func newGapMarks(entries []string) gapMarks {
	marks := gapMarks{texts: lists.Map(entries, Fold)}
	for _, text := range marks.texts {
		number, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "\u2212", "-").Replace(text), 64)
		if err == nil {
			// A file of single precision holds -999.9 as another number.
			marks.numbers = lists.AppendNew(marks.numbers, number, float64(float32(number)))
		}
	}
	return marks
}

func (m gapMarks) hasText(cell []byte) bool {
	return len(m.texts) > 0 && slices.Contains(m.texts, Fold(string(cell)))
}

func (m gapMarks) hasNumber(value float64) bool { return slices.Contains(m.numbers, value) }

// blank turns the marked numbers into NaN.
func (m gapMarks) blank(values []float64) {
	if len(m.numbers) == 0 {
		return
	}
	for i, value := range values {
		if m.hasNumber(value) {
			values[i] = math.NaN()
		}
	}
}

// HideGaps returns a copy of rows with NA for the words under `missing`, from which to tell what the columns are.
// The rows themselves keep them, since an id or a name may be spelt like one.
func (g *Grid) HideGaps(rows []Row) []Row {
	m := g.notation.gaps
	if len(m.texts) == 0 && !g.notation.keepsInfinite {
		return rows
	}
	return lists.Map(rows, func(r Row) Row {
		r.Cells = lists.Map(r.Cells, func(cell []byte) []byte {
			if IsWord(cell) && (m.hasText(cell) || g.notation.keepsInfinite && infinite.Match(cell)) {
				return []byte("NA")
			}
			return cell
		})
		return r
	})
}
