// Package chart draws the report's figures with gonum/plot. Its strings are
// users' text: any length, any script, never markup. Values that are not
// finite are left out.
package chart

// Colouring tells samples apart by their Groups, which index Labels, or else by their
// Shades. A group of -1 or a shade of NaN is grey. The zero value leaves them all alike.
type Colouring struct {
	Name   string
	Groups []int
	Labels []string
	Shades []float64
	// OfViews takes other colours than those of samples.
	OfViews bool
}

// Scatter has a point per sample.
type Scatter struct {
	Title, XLabel, YLabel string
	X, Y                  []float64
	// HeldOut, if not nil, marks the points that get a shape of their own, and Others names the rest.
	HeldOut []bool
	Others  string
	Colours Colouring
	// Hints, if not nil, name the points in the drawing's [Spot]s.
	Hints []string
}

// Circle places features by their correlations with two dimensions. The first are named, as far as there is room.
type Circle struct {
	XLabel, YLabel string
	X, Y           []float64
	// Hints, if not nil, name the points in the drawing's [Spot]s.
	Names, Hints []string
	Colours      Colouring
}

// Clustered is a heat map of standardised features (rows) by samples (columns), each ordered by clustering.
type Clustered struct {
	Rows   []string
	Values [][]float64
	// RowColours mark the rows, Annotations the columns, and Hints name the columns.
	RowColours  Colouring
	Annotations []Colouring
	Hints       []string
}

// Links joins features, which are listed group by group, by their correlations.
type Links struct {
	Names   []string
	Colours Colouring
	Edges   []Edge
}

// Edge joins two of [Links.Names].
type Edge struct {
	From, To    int
	Correlation float64
}

// MostLabels is the number of groups that can be told apart.
const MostLabels = 10

// Bars has a horizontal bar per name, the first at the top.
type Bars struct {
	XLabel, YLabel string
	Names          []string
	Values         []float64
	// Lower and Upper, if not nil, are the ends of intervals.
	Lower, Upper []float64
	// Marked, if not nil, sets some bars apart, and MarkLabel says why.
	Marked    []bool
	MarkLabel string
	// Cover lists further values for the axis to span.
	Cover []float64
	// Dots draws a dot for each value, on an axis that need not reach 0.
	Dots bool
}

// Lines has curves over one numeric or named axis.
type Lines struct {
	XLabel, YLabel string
	LogX           bool
	// Fractions has ticks between whole numbers, even if all x values are whole.
	Fractions bool
	// Ticks, if not nil, name the x values 0, 1, 2, ...
	Ticks  []string
	Curves []Curve
	// Cover lists further y values for the axis to span, so that several plots can share a scale.
	Cover []float64
	// Best, if not nil, is the x and y of a point to ring.
	Best *[2]float64
}

// Curve is one of [Lines]. Curves without a Name are thin and grey, and have no legend.
type Curve struct {
	Name string
	X, Y []float64
	// Lower and Upper, if not nil, bound a band.
	Lower, Upper []float64
	// Dots shows the points themselves.
	Dots bool
}

// HeatMap has a cell per row and column.
type HeatMap struct {
	XLabel, YLabel, ColourLabel string
	Columns, Rows               []string
	// Values holds the rows.
	Values [][]float64
	// Cover lists further values for the colours to span.
	Cover []float64
	// Best, if not nil, is the row and column of a cell to outline.
	Best *[2]int
}

// Histogram sets an observed value against its null values.
type Histogram struct {
	XLabel, YLabel string
	Values         []float64
	Observed       float64
}

// Graph is a directed graph without cycles. Each node comes after its inputs.
type Graph struct{ Nodes []Node }

// Node is a box with two lines of text.
type Node struct {
	Name, Kind string
	// Inputs index the nodes.
	Inputs []int
}
