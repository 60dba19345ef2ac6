package prep

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func init() {
	registerOperation(85, &CenterWithin{})
	registerStage("center_within", &CenterWithin{})
}

// CenterWithin is the operation center_within: each row less the mean of the rows that share its label (Westerhuis
// et al., 2010). A new subject or study is centred on its own rows, so it learns nothing, and is its own stage.
type CenterWithin struct {
	Column string `key:"column" required:"true" help:"the column of samples that labels subjects or studies" cbor:"column"`
	Scale  bool   `key:"scale" help:"also divide by the standard deviation of the label's rows" cbor:"scale"`
}

// Name implements [Operation].
func (*CenterWithin) Name() string { return "center_within" }

// Help implements [Operation].
func (*CenterWithin) Help() string {
	return "subtract the mean of each subject's or study's own rows, for paired designs and new studies"
}

// Traits implements [Operation].
func (op *CenterWithin) Traits() Traits {
	traits := Traits{
		Words:   "centred within each " + op.Column,
		Missing: Passes, AnyValue: true, KeepsFeatures: true, AppliesToDropped: true, Erases: origin,
	}
	if op.Scale {
		traits.Words = "standardised within each " + op.Column
		traits.Erases |= Variances
	}
	return traits
}

func (op *CenterWithin) reads() *Covariates {
	column := []string{op.Column}
	return &Covariates{Columns: column, Categorical: column, grouping: true}
}

func (op *CenterWithin) learn(input) (Stage, error) { return op, nil }

func (op *CenterWithin) effect() effect {
	return effect{sameColumns: true, byColumn: true, within: op.Column}
}

func (op *CenterWithin) width(in int) (int, bool) { return in, op.Column != "" }

// apply passes over gaps. As after a regression, a guess at one becomes 0.
func (op *CenterWithin) apply(in input) (matrix.Matrix, error) {
	groups, err := groupsOf(in.samples, op.Column)
	if err != nil {
		return nil, err
	}
	scaling := centring
	if op.Scale {
		scaling = standardScaling
	}
	x := in.observed()
	n, p := x.Dims()
	out := mat.NewDense(n, p, nil)
	for _, rows := range groups {
		own := numeric.Rows(x, rows)
		centred, _ := scaling(own).apply(input{x: own}) // It takes any value.
		for at, row := range rows {
			out.SetRow(row, matrix.RowOf(centred, at).Values)
		}
	}
	for i, j := range in.guessed() {
		out.Set(i, j, 0)
	}
	return out, nil
}

// groupsOf lists the rows of each label in a column.
func groupsOf(samples *table.Frame, name string) ([][]int, error) {
	column, err := samples.LabelsAsWritten(name)
	if err != nil {
		return nil, err
	}
	codes, _ := levelsOf(column)
	return resample.Members(codes), nil
}

// checkGroups reports a sample without a label, or alone with its label.
func checkGroups(samples *table.Frame, name string, ids []string) error {
	column, err := samples.Labels(name)
	if err != nil {
		return err
	}
	row := slices.Index(column.Text, "")
	if row >= 0 {
		return fmt.Errorf("%s: sample %q has no %s, which center_within needs; fill it in, or leave the sample out", samples.File, ids[row], column.Name)
	}
	groups, _ := groupsOf(samples, name)
	var lone []string
	for _, rows := range groups {
		if len(rows) == 1 {
			lone = append(lone, fmt.Sprintf("%q of %s %q", ids[rows[0]], column.Name, column.Text[rows[0]]))
		}
	}
	if lone != nil {
		return fmt.Errorf("%s: center_within needs two samples of each %s, and would leave nothing of those that are alone (%s); add the others, or leave these out",
			samples.File, column.Name, suggest.List(lone, 10))
	}
	return nil
}
