package results

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
)

// csvWriter writes cells straight into a buffer, since tables can have
// millions of numbers and encoding/csv would need a string for each.
type csvWriter struct {
	*bufio.Writer
	midRow bool
	// probe, if not nil, takes the cells, and nothing is written.
	probe *typeProbe
}

func csvFile(name string, fill func(w *csvWriter)) File {
	return File{name, func(out io.Writer) error {
		w := &csvWriter{Writer: bufio.NewWriterSize(out, 1<<16)}
		w.probe, _ = out.(*typeProbe)
		fill(w)
		return w.Flush() // Reports any earlier write's error too.
	}}
}

func (w *csvWriter) cell() []byte {
	buffer := w.AvailableBuffer()
	if w.midRow {
		buffer = append(buffer, ',')
	}
	w.midRow = true
	return buffer
}

func (w *csvWriter) text(cells ...string) {
	if w.probe != nil {
		w.probe.noteText(cells)
		return
	}
	for _, s := range cells {
		s = neutralise(s)
		// Semicolons and tabs are separators to some spreadsheets.
		if strings.ContainsAny(s, ",;\t\"\r\n") {
			s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
		}
		_, _ = w.Write(append(w.cell(), s...))
	}
}

// numbers writes the shortest text that reads back as the same value.
func (w *csvWriter) numbers(values ...float64) {
	if w.probe != nil {
		w.probe.column += len(values)
		return
	}
	for _, v := range values {
		format := byte('g')
		if v == math.Trunc(v) && math.Abs(v) < 1e15 {
			format = 'f'
		}
		_, _ = w.Write(strconv.AppendFloat(w.cell(), v+0, format, -1, 64)) // -0 + 0 is 0.
	}
}

func (w *csvWriter) endRow() {
	if w.probe != nil {
		w.probe.row, w.probe.column = w.probe.row+1, 0
	}
	_ = w.WriteByte('\n')
	w.midRow = false
}

// neutralise puts an apostrophe before text that a spreadsheet would run as a formula.
func neutralise(s string) string {
	trimmed := strings.TrimLeft(s, " \t\r\n")
	if trimmed == "" || !strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return s
	}
	if v, err := strconv.ParseFloat(s, 64); err == nil && !math.IsInf(v, 0) {
		return s
	}
	return "'" + s
}

// Table is a CSV file with a label before each row of x.
func Table(name, labelHeader string, labels, columns []string, x *mat.Dense) File {
	return csvFile(name, func(w *csvWriter) {
		w.text(labelHeader)
		w.text(columns...)
		w.endRow()
		for i, label := range labels {
			w.text(label)
			w.numbers(x.RawRowView(i)...)
			w.endRow()
		}
	})
}

// Column is one column of [Columns]. It has either Text or Numbers, of which NaN leaves its cell empty.
type Column struct {
	Header  string
	Text    []string
	Numbers []float64
}

// Columns is a CSV file of equally long columns.
func Columns(name string, columns []Column) File {
	return csvFile(name, func(w *csvWriter) {
		for _, c := range columns {
			w.text(c.Header)
		}
		w.endRow()
		for i := range max(len(columns[0].Text), len(columns[0].Numbers)) {
			for _, c := range columns {
				switch {
				case c.Text != nil:
					w.text(c.Text[i])
				case math.IsNaN(c.Numbers[i]):
					w.text("")
				default:
					w.numbers(c.Numbers[i])
				}
			}
			w.endRow()
		}
	})
}

// ViewTable is the file kind_view.csv with a column per dimension, or nothing if x is nil.
func ViewTable(kind, view, labelHeader string, labels []string, x *mat.Dense) []File {
	if x == nil {
		return nil
	}
	_, k := x.Dims()
	return []File{Table(kind+"_"+view+".csv", labelHeader, labels, numbered("dim", 1, k), x)}
}

// ScoreTable is a [ViewTable] of the samples that have a score.
func ScoreTable(kind, view string, ids []string, scores *mat.Dense) []File {
	if scores == nil {
		return nil
	}
	return []File{SampleTable(kind+"_"+view+".csv", ids, numbered("dim", 1, scores.RawMatrix().Cols), scores)}
}

// SampleTable leaves out the samples whose rows are absent.
func SampleTable(name string, ids, columns []string, x *mat.Dense) File {
	present := absent.Present(x)
	switch {
	case present == nil:
		return Table(name, "id", ids, columns, x)
	case len(present) == 0:
		return Table(name, "id", nil, columns, x)
	}
	return Table(name, "id", lists.Pick(ids, present), columns, absent.Own(x))
}

// DeviationTable is the file kind_view.csv, or nothing if there are no deviations.
func DeviationTable(kind, view string, ids []string, deviation []float64) []File {
	if deviation == nil {
		return nil
	}
	return []File{SampleTable(kind+"_"+view+".csv", ids, []string{"deviation"}, mat.NewDense(len(deviation), 1, deviation))}
}

// numbered returns prefix+first, prefix+(first+1), and so on.
func numbered(prefix string, first, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(first+i)
	}
	return names
}
