// Package dataset joins tables into views of the same samples, and sets
// held-out rows apart.
package dataset

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"lukechampine.com/blake3"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Spec describes a data set. Its paths are ready to open.
type Spec struct {
	Views   []ViewSpec
	Samples *table.Source
	// Annotations are tables about the features of some views.
	Annotations []ViewSpec
	// Where keeps the samples that meet all its conditions.
	Where []Condition
	// Blocks names the column of Samples that groups related samples.
	Blocks string
	// Time and Independent are as in [Relations].
	Time        string
	Independent bool
	// Groupings are the columns whose groups the steps keep together. Without Blocks, the first gives the blocks.
	Groupings []Grouping
	// Outcomes are those of all steps. A random holdout takes its share of each of their classes.
	Outcomes []Outcome
	// Join is [Inner] to keep the samples that all files have, or [Outer] for those that any view has.
	// Otherwise a sample that a file lacks is an error.
	Join string
	// MatchIDs is "loose" to match ids regardless of case, punctuation and R's
	// leading X, or "exact". Otherwise ids that only match loosely are an error.
	MatchIDs string
	// AllowSharedFeatures permits a feature with the same name and values in two views.
	AllowSharedFeatures bool
	Holdout             *Holdout
	// OnlyTested says that no model learns from these samples, so a view may be as rare as it likes.
	OnlyTested bool

	heldOut bool // The files are a holdout's, which need not have every value of Where.
}

// ViewSpec names a view and says where it is.
type ViewSpec struct {
	Name string
	table.Source
	// Beside has further tables of the same samples, whose features follow.
	Beside []table.Source
	// FromSamples, if not nil, takes the place of a file.
	FromSamples *SampleView
}

// Holdout chooses the held-out rows in one of three ways: a Fraction, the rows
// whose Column has Value, or further files.
type Holdout struct {
	Fraction      float64
	Column, Value string
	Views         []ViewSpec
	Samples       *table.Source
}

// Dataset is a loaded data set.
type Dataset struct {
	Views []View
	// Holdout is nil if no rows are held out.
	Train, Holdout *Rows
	Relations
	// Dropped has the ids of the samples that the join left out.
	Dropped []string
	// Notes say how the files were read, for the log. Warnings belong with the results.
	Notes, Warnings []string

	byPosition bool // The training rows have no ids of their own.
}

// View describes one view. File is a base name, for messages.
type View struct {
	Name, File string
	Features   []string
	// Constant names the features that do not vary in the training rows.
	Constant []string
	// Annotations is nil, or has a row for each feature.
	Annotations *table.Frame

	// Lacking lists the features that a new cohort's rows do not have. Their columns there hold a constant.
	Lacking []int

	holdoutFile string // If the held-out rows have a file of their own.
	listed      bool   // If it was read from several tables.
	transposed  bool
	fromSamples *SampleView
}

// Rows holds samples: a matrix per view, with NaN for missing values.
type Rows struct {
	// IDs are "1", "2", ... if the files have none.
	IDs []string
	// X is nil for a view that all held-out rows lack. A single row that lacks one is all NaN.
	X []matrix.Matrix
	// Samples is nil if there is no samples table.
	Samples *table.Frame

	// lacks marks those rows, for each view that has any.
	lacks map[int][]bool
}

// Len returns the number of rows, which is 0 for nil.
func (r *Rows) Len() int {
	if r == nil {
		return 0
	}
	return len(r.IDs)
}

// Has reports whether there are rows, and they have a view.
func (r *Rows) Has(view int) bool { return r != nil && r.X[view] != nil }

// Present lists the views that the rows have.
func (r *Rows) Present() []int {
	return slices.DeleteFunc(lists.Range(len(r.X)), func(view int) bool { return !r.Has(view) })
}

// Take returns a copy of one or more rows, or r itself if rows is nil.
func (r *Rows) Take(rows []int) *Rows {
	if r == nil || rows == nil {
		return r
	}
	taken := &Rows{IDs: lists.Pick(r.IDs, rows), X: make([]matrix.Matrix, len(r.X)), Samples: r.Samples.Take(rows)}
	for _, v := range r.Present() {
		taken.setView(v, matrix.Rows(r.X[v], rows), lists.Pick(r.lacks[v], rows))
	}
	return taken
}

// With returns the same samples with other values, and another table.
func (r *Rows) With(views []*mat.Dense, samples *table.Frame) *Rows {
	return &Rows{IDs: r.IDs, X: lists.Map(views, func(x *mat.Dense) matrix.Matrix { return x }), Samples: samples, lacks: r.lacks}
}

// Codes numbers the labels in a column of the samples table.
func (r *Rows) Codes(column string) ([]int, error) {
	labels, err := completeLabels(r.Samples, column, r.IDs)
	if err != nil {
		return nil, err
	}
	codes, _ := labels.Groups()
	return codes, nil
}

// ViewNames returns the views' names in order.
func (d *Dataset) ViewNames() []string {
	names := make([]string, len(d.Views))
	for v, view := range d.Views {
		names[v] = view.Name
	}
	return names
}

// Hash identifies a view's name, features, ids and values as parsed, so a
// file that is saved another way hashes the same. A sparse view does not, since it rounds differently.
func (d *Dataset) Hash(rows *Rows, view int) [32]byte {
	hash := blake3.New(32, nil)           // SHA-256 would take a sixth of a tall fit's time.
	w := bufio.NewWriterSize(hash, 1<<16) // Writing to a hash cannot fail.
	_, _ = fmt.Fprintf(w, "%q %q", d.Views[view].Name, d.Views[view].Features)
	var record []byte
	for i := range rows.Len() {
		record = binary.LittleEndian.AppendUint64(record[:0], uint64(len(rows.IDs[i])))
		record = append(record, rows.IDs[i]...)
		_, _ = w.Write(record)
		if rows.Lacks(i, view) {
			_, _ = w.WriteString("absent")
			continue
		}
		row := matrix.RowOf(rows.X[view], i)
		if matrix.IsSparse(rows.X[view]) {
			record, _ = binary.Append(binary.LittleEndian.AppendUint64(record[:0], uint64(len(row.Columns))), binary.LittleEndian, row.Columns)
			_, _ = w.Write(record)
		}
		_, _ = w.Write(numeric.Bytes(canonical(row.Values)))
	}
	_ = w.Flush()
	return [32]byte(hash.Sum(nil))
}

// canonical returns values with one spelling of zero and one of NaN, in a copy if any must change.
func canonical(values []float64) []float64 {
	const infinity, missing = 0x7ff0000000000000, 0x7ff8000000000001
	spelt := values
	for j, value := range values {
		// Without the sign, and less one, zero and NaN are the largest bit patterns.
		bits := math.Float64bits(value)
		if bits<<1-1 < infinity<<1 || bits == 0 || bits == missing {
			continue
		}
		if &spelt[0] == &values[0] {
			spelt = slices.Clone(values)
		}
		if spelt[j] = 0; value != 0 {
			spelt[j] = math.Float64frombits(missing)
		}
	}
	return spelt
}

// Missing counts the missing values in the training and held-out rows that have a view.
func (d *Dataset) Missing(view int) int {
	count := 0
	for _, rows := range []*Rows{d.Train, d.Holdout} {
		for i := 0; i < rows.Len() && rows.Has(view) && !matrix.IsSparse(rows.X[view]); i++ {
			for _, value := range matrix.RowOf(rows.X[view], i).Values {
				if math.IsNaN(value) && !rows.Lacks(i, view) {
					count++
				}
			}
		}
	}
	return count
}

// CheckComplete reports a view's first missing value, if it has any.
func (d *Dataset) CheckComplete(view int) error {
	file := d.Views[view].File
	where := "in column"
	if d.Views[view].transposed {
		where = "for feature"
	}
	for _, rows := range []*Rows{d.Train, d.Holdout} {
		complete := !rows.Has(view) || matrix.Finite(rows.X[view])
		for i := 0; !complete && i < rows.Len(); i++ {
			for j, value := range matrix.RowOf(rows.X[view], i).Values {
				if math.IsNaN(value) && !rows.Lacks(i, view) {
					return fmt.Errorf("%s: sample %q has no value %s %q (%d missing in view %q); fill the gaps with `impute` in a preprocess step",
						file, rows.IDs[i], where, d.Views[view].Features[j], d.Missing(view), d.Views[view].Name)
				}
			}
		}
		if other := d.Views[view].holdoutFile; other != "" {
			file = other
		}
	}
	return nil
}
