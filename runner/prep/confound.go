package prep

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Confounds turn columns of a samples table into a design matrix.
type Confounds []Confound

// Confound is the coding of one column, learnt on training rows. A number
// gives one design column, (x - Means[0]) * Factor, so that its units cannot
// hide another confound. A label gives one per level, in sorted order: its
// indicator minus that level's entry of Means.
type Confound struct {
	Name   string    `cbor:"name"`
	Levels []string  `cbor:"levels,omitempty"`
	Means  []float64 `cbor:"means"`
	Factor float64   `cbor:"factor,omitempty"`
	// AsWritten is false in models that were saved with their levels respelt as numbers.
	AsWritten bool `cbor:"as_written,omitempty"`
	// Impute takes a missing number as the mean, and a missing label as the level "".
	Impute bool `cbor:"impute,omitempty"`
	// Square, if not nil, makes the design column the standardised square of what it would be.
	Square *Affine `cbor:"square,omitempty"`
	// OfView says that it is no column of the table, but the figure of each row that [viewFigure] gives for its name.
	OfView bool `cbor:"of_view,omitempty"`
	// Factors make it an interaction. Levels are then the combinations of their labels or, if one is a number, nil.
	Factors Confounds `cbor:"factors,omitempty"`
}

// valid reports whether stored codings are safe to use.
func (c Confounds) valid() bool {
	return !slices.ContainsFunc(c, func(confound Confound) bool { return !confound.valid() })
}

func (c Confound) valid() bool {
	if c.Square != nil && (len(c.Square.Shift) != 1 || len(c.Square.Factor) != 1) || !c.Factors.valid() || c.Factors != nil && len(c.Factors) < 2 {
		return false
	}
	columns := max(len(c.Levels), 1)
	if c.multiplies() {
		for _, factor := range c.Factors {
			columns = min(columns*len(factor.Means), len(c.Means)+1) // It must not overflow.
		}
	}
	return len(c.Means) == columns
}

// names lists the columns of the samples table that are read. An interaction's are confounds in their own right.
func (c Confounds) names() (names []string) {
	for _, confound := range c {
		if !confound.OfView && confound.Factors == nil {
			names = lists.AppendNew(names, confound.Name)
		}
	}
	return names
}

func learnConfound(column *table.Column, categorical, impute bool) Confound {
	n := len(column.Text)
	if column.Numbers != nil && !categorical {
		scaling := standardScaling(mat.NewDense(n, 1, column.Numbers))
		return Confound{Name: column.Name, Means: scaling.Shift, Factor: scaling.Factor[0], Impute: impute}
	}
	codes, labels := levelsOf(column)
	confound := Confound{Name: column.Name, Levels: slices.Sorted(slices.Values(labels)), AsWritten: true, Impute: impute}
	confound.Means = make([]float64, len(confound.Levels))
	known := table.MatchLabels(labels, confound.Levels)
	for _, code := range codes {
		confound.Means[known[code]]++
	}
	for i := range confound.Means {
		confound.Means[i] /= float64(n)
	}
	return confound
}

// squared returns the coding of a number's square. Beside the number itself, the
// square of its standard score spans the same, and is better conditioned.
func (c Confound) squared(column *table.Column) Confound {
	squares := mat.NewDense(len(column.Numbers), 1, nil)
	c.encode(squares, column)
	squares.MulElem(squares, squares)
	c.Square = standardScaling(squares)
	return c
}

// levelsOf is [table.Column.Groups], with missing cells as the last level, "".
func levelsOf(column *table.Column) (codes []int, labels []string) {
	codes, labels = column.Groups()
	if !slices.Contains(codes, -1) {
		return codes, labels
	}
	for i, code := range codes {
		if code < 0 {
			codes[i] = len(labels)
		}
	}
	return codes, append(labels, "")
}

// levelName is a label as messages give it.
func levelName(label string) string {
	if label == "" {
		return "left empty"
	}
	return strconv.Quote(label)
}

// column finds the confound in a table.
func (c Confound) column(samples *table.Frame) (*table.Column, error) {
	if c.Factors != nil {
		return c.Factors.combinations(c.Name, samples)
	}
	if c.Levels == nil {
		return samples.Column(c.Name)
	}
	return samples.LabelsAsWritten(c.Name)
}

// groups numbers a column's labels, and finds each among the training levels; -1 if it is not there.
func (c Confound) groups(column *table.Column) (codes []int, labels []string, known []int) {
	if !c.AsWritten {
		column = respelt(column)
	}
	codes, labels = levelsOf(column)
	return codes, labels, table.MatchLabels(labels, c.Levels)
}

// respelt spells labels as the levels are spelt in a model without [Confound.AsWritten].
func respelt(column *table.Column) *table.Column {
	labels := slices.Clone(column.Text)
	for i, label := range labels {
		if label != "" && column.Numbers != nil && math.Abs(column.Numbers[i]) < 1<<53 {
			labels[i] = strconv.FormatFloat(column.Numbers[i]+0, 'f', -1, 64) // -0 + 0 is 0.
			continue
		}
		v, err := strconv.ParseFloat(label, 64)
		if err == nil && math.Abs(v) < 1e15 {
			labels[i] = strconv.FormatFloat(v, 'f', -1, 64)
		}
	}
	return &table.Column{Text: labels}
}

// read is [Confound.column] for any confound, a view's totals too.
func (c Confound) read(in input) (*table.Column, error) {
	if c.OfView {
		return viewFigure(c.Name, in.raw)
	}
	return c.column(in.samples)
}

// design is centred in the same groups as the features have been. A slope on the
// confounds as they stand would leave a part of their effect (Frisch and Waugh, 1933).
func (c Confounds) design(in input) (*mat.Dense, error) {
	design, err := c.encode(in)
	if err != nil {
		return nil, err
	}
	for _, name := range in.done.groupings() {
		groups, err := groupsOf(in.samples, name)
		if err != nil {
			return nil, err
		}
		design = resample.Demean(design, groups)
	}
	return design, nil
}

// width counts the design's columns.
func (c Confounds) width() (columns int) {
	for _, confound := range c {
		columns += len(confound.Means)
	}
	return columns
}

// checked is [Confound.read] for a column that is to be coded.
func (c Confound) checked(in input) (*table.Column, error) {
	column, err := c.read(in)
	if err != nil {
		return nil, err
	}
	if !c.Impute && slices.Contains(column.Text, "") {
		return nil, fmt.Errorf("%s: the confound %q has missing values; fill them in, leave those samples out, or fit with impute: true in regress_out", in.samples.File, column.Name)
	}
	if c.Levels == nil && column.Numbers == nil {
		return nil, fmt.Errorf("%s: the confound %q has text, but had only numbers in training", in.samples.File, column.Name)
	}
	return column, nil
}

// encode returns nil if there are no confounds.
func (c Confounds) encode(in input) (design *mat.Dense, _ error) {
	at := 0
	for _, confound := range c {
		own, err := confound.coded(in)
		if err != nil {
			return nil, err
		}
		n, _ := own.Dims()
		if design == nil {
			design = mat.NewDense(n, c.width(), nil)
		}
		design.Slice(0, n, at, at+len(confound.Means)).(*mat.Dense).Copy(own)
		at += len(confound.Means)
	}
	return design, nil
}

// coded has the confound's own design columns.
func (c Confound) coded(in input) (*mat.Dense, error) {
	if c.multiplies() {
		products, err := c.Factors.products(in)
		if err != nil {
			return nil, err
		}
		return numeric.Centered(products, c.Means), nil
	}
	column, err := c.checked(in)
	if err != nil {
		return nil, err
	}
	own := mat.NewDense(len(column.Text), len(c.Means), nil)
	c.encode(own, column)
	return own, nil
}

// encode leaves the row of an unseen level at zero, the training average.
func (c Confound) encode(dst *mat.Dense, column *table.Column) {
	if c.Levels == nil {
		for i, v := range column.Numbers {
			dst.Set(i, 0, c.number(v))
		}
		return
	}
	codes, _, known := c.groups(column)
	for i, code := range codes {
		level := known[code]
		if level >= 0 {
			row := dst.RawRowView(i)
			numeric.Axpy(row, -1, c.Means)
			row[level]++
		}
	}
}

func (c Confound) number(v float64) float64 {
	z := 0.0
	if !math.IsNaN(v) {
		z = (v - c.Means[0]) * c.Factor
	}
	if c.Square == nil {
		return z
	}
	return (z*z - c.Square.Shift[0]) * c.Square.Factor[0]
}

// unseen lists, in quotes, the levels that these samples have and the training rows lacked.
func (c Confound) unseen(samples *table.Frame) []string {
	if c.Levels == nil {
		return nil
	}
	column, err := c.column(samples)
	if err != nil {
		return nil
	}
	var unseen []string
	_, levels, known := c.groups(column)
	for i, index := range known {
		if index < 0 {
			unseen = append(unseen, levelName(levels[i]))
		}
	}
	return unseen
}

// unseenCodes is for a confound that has unseen levels; see [Fitted.Unseen].
func (c Confound) unseenCodes(samples *table.Frame) []int {
	column, _ := c.column(samples)
	codes, _, known := c.groups(column)
	own := make([]int, len(known))
	count := 0
	for code, level := range known {
		if level < 0 {
			count++
			own[code] = count
		}
	}
	return lists.Pick(own, codes)
}

// loneLevels lists, in quotes, the labels that a single sample has.
func loneLevels(column *table.Column) (lone []string) {
	codes, labels := levelsOf(column)
	counts := make([]int, len(labels))
	for _, code := range codes {
		counts[code]++
	}
	for code, count := range counts {
		if count == 1 {
			lone = append(lone, levelName(labels[code]))
		}
	}
	return lone
}

// twoSpellings returns two cells that are one level or two, depending on whether they are read as numbers, or nil.
func twoSpellings(column *table.Column) []string {
	if column.Numbers == nil {
		return column.Twins()
	}
	// Numbers that seldom repeat are a quantity, whose spelling does not matter.
	if len(distinctNumbers(column.Numbers)) > len(column.Numbers)/3 {
		return nil
	}
	return column.EqualNumbers()
}

// distinctNumbers sorts the values that are not missing, each once.
func distinctNumbers(numbers []float64) []float64 {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(numbers)), math.IsNaN))
}

// looksLikeCodes reports repeated whole numbers that count up from about 0, with few gaps.
func looksLikeCodes(numbers []float64) bool {
	distinct := distinctNumbers(numbers)
	levels := len(distinct)
	if levels < 3 || levels > len(numbers)/3 || slices.ContainsFunc(distinct, func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	return distinct[0] >= 0 && distinct[0] <= 3 && distinct[levels-1] <= float64(2*levels)
}
