package sdk

import (
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Annotations describe the columns of one view, in their order. After a filter they have only the features that it kept.
// They are shared between fits, and must not be changed.
type Annotations struct {
	Features []string
	// Columns are those of the view's table of annotations, if the data set has one.
	Columns []Annotation
}

// Annotation is one fact about every feature, such as its pathway, or in [Rows] about every sample.
type Annotation struct {
	Name string
	// Text has the cells as written, and "" where one is missing.
	Text []string
	// Numbers has NaN where a cell is missing. It is nil unless every cell is a number or missing.
	Numbers []float64
}

// Column finds a column by its name.
func (a *Annotations) Column(name string) (Annotation, bool) {
	at := slices.IndexFunc(a.Columns, func(c Annotation) bool { return c.Name == name })
	if at < 0 {
		return Annotation{}, false
	}
	return a.Columns[at], true
}

// Unannotated stands for so many features of which nothing is known, and numbers them from 1.
func Unannotated(features int) *Annotations {
	a := &Annotations{}
	for j := range features {
		a.Features = append(a.Features, strconv.Itoa(j+1))
	}
	return a
}

func decodeAnnotations(all []*wire.Annotations) (decoded []*Annotations) {
	for _, sent := range all {
		decoded = append(decoded, &Annotations{Features: sent.Features, Columns: decodeColumns(sent.Columns)})
	}
	return decoded
}

func decodeColumns(sent []*wire.Annotation) (columns []Annotation) {
	for _, column := range sent {
		columns = append(columns, Annotation{column.Name, column.Text, column.Numbers})
	}
	return columns
}
