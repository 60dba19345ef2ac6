package audit

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// object is a map in a workflow.
type object = map[string]any

// parts is the number of equal stretches of rows in a world. No subject, and no site of new-sites, spans two.
const parts = 6

// world is a design's data. Only the ingredient factor relates its views once confounds are removed, and nothing relates the outcome to them.
type world struct {
	design
	random *rand.Rand
	rows   int
	views  []*view
	// samples holds each column's cells.
	samples map[string][]string
	// visits is the number of consecutive rows that a subject has.
	visits int
	// classes is 0 if the outcome is a number, or if there is none.
	classes   int
	confounds []string
	// gapCode is what the files have in place of a missing value, if anything.
	gapCode string
}

type view struct {
	name   string
	x      [][]float64
	traits trait
	// absent lists the rows that lack the view. Their values are never saved.
	absent []int
}

func (d design) draw(rows int) *world {
	w := &world{design: d, random: numeric.NewRand(d.seed, "data", 0), rows: rows, visits: 1, samples: map[string][]string{}}
	w.addView()
	w.addView()
	for _, i := range d.ingredients {
		if i.add != nil {
			i.add(w)
		}
	}
	return w
}

func (w *world) addView() {
	w.views = append(w.views, &view{name: string(rune('a' + len(w.views))), x: w.noise(w.rows, 6+w.random.IntN(4))})
}

func (w *world) noise(rows, columns int) [][]float64 {
	return lists.Map(lists.Range(rows), func(int) []float64 {
		return lists.Map(lists.Range(columns), func(int) float64 { return w.random.NormFloat64() })
	})
}

func (w *world) part(row int) int { return row * parts / w.rows }

// inParts returns the rows of the parts from first up to, but not including, end.
func (w *world) inParts(first, end int) []int {
	return lists.Range(w.rows)[first*w.rows/parts : end*w.rows/parts]
}

func (w *world) setColumn(name string, cell func(row int) string) {
	w.samples[name] = lists.Map(lists.Range(w.rows), cell)
}

// viewsWith names the views that have a trait.
func (w *world) viewsWith(t trait) (names []string) {
	for _, v := range w.views {
		if v.traits&t != 0 {
			names = append(names, v.name)
		}
	}
	return names
}

func (w *world) clone() *world {
	c := *w
	c.views = lists.Map(w.views, func(v *view) *view {
		return &view{name: v.name, x: lists.Map(v.x, slices.Clone), traits: v.traits, absent: slices.Clone(v.absent)}
	})
	c.samples = map[string][]string{}
	for name, cells := range w.samples {
		c.samples[name] = slices.Clone(cells)
	}
	return &c
}

func (v *view) width() int { return len(v.x[0]) }

func (v *view) lacks(row int) bool { return slices.Contains(v.absent, row) }

func (v *view) change(to func(row, feature int, x float64) float64) {
	for i, row := range v.x {
		for j, x := range row {
			row[j] = to(i, j, x)
		}
	}
}

func id(row int) string { return fmt.Sprint("s", row) }

func number(x float64) string { return strconv.FormatFloat(x, 'g', 8, 64) }

const samplesFile = "samples.csv"

// save writes some rows into a folder inside dir, and returns their data set for a workflow in dir.
func (w *world) save(dir, folder string, rows []int) (object, error) {
	columns := slices.Sorted(maps.Keys(w.samples))
	files := map[string][]byte{
		samplesFile: csvOf(columns, rows, func(row, j int) string { return w.samples[columns[j]][row] }),
	}
	views, annotations := object{}, object{}
	for _, v := range w.views {
		features := lists.Map(lists.Range(v.width()), func(j int) string { return fmt.Sprint(v.name, j) })
		written := rows
		if !w.hasAny("empty-rows") {
			written = slices.DeleteFunc(slices.Clone(rows), v.lacks)
		}
		files[v.name+".csv"] = csvOf(features, written, func(row, j int) string {
			if v.lacks(row) {
				return ""
			}
			if math.IsNaN(v.x[row][j]) {
				return w.gapCode
			}
			return number(v.x[row][j])
		})
		table := object{"path": folder + "/" + v.name + ".csv"}
		switch {
		case w.gapCode != "" && v.traits&gaps != 0:
			table["missing"] = []string{w.gapCode}
		case v.traits&counts != 0:
			// In a short file, a real count such as 97 may pass for a code.
			table["missing"] = []string{}
		}
		views[v.name] = table
		if w.estimator.grouped {
			name := v.name + "-groups.csv"
			files[name] = groupsOf(features)
			annotations[v.name] = folder + "/" + name
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o750); err != nil {
		return nil, err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, folder, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	data := object{"views": views, "samples": folder + "/" + samplesFile}
	if w.estimator.grouped {
		data["annotations"] = annotations
	}
	return data, nil
}

// groupsOf deals the features out among three groups.
func groupsOf(features []string) []byte {
	text := []byte("feature,group\n")
	for j, feature := range features {
		text = fmt.Appendf(text, "%s,g%d\n", feature, j%3)
	}
	return text
}

func csvOf(columns []string, rows []int, cell func(row, column int) string) []byte {
	text := []byte("id," + strings.Join(columns, ","))
	for _, row := range rows {
		text = append(append(text, '\n'), id(row)...)
		for j := range columns {
			text = append(append(text, ','), cell(row, j)...)
		}
	}
	return append(text, '\n')
}

const flowFile = "study.yaml"

func (w *world) saveFlow(dir string, data, steps object) error {
	text, err := yaml.Marshal(object{"version": 1, "seed": w.seed, "data": data, "steps": steps})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, flowFile), text, 0o600)
}
