package prep

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Covariates are what an operation reads about the samples, in order to take it out of the features.
type Covariates struct {
	Columns     []string `key:"columns" help:"columns of the samples table; those with text are categorical, and a*b adds an interaction"`
	Categorical []string `key:"categorical" help:"those of the columns whose numbers are labels, such as site 1, 2, 3"`
	Squares     []string `key:"squares" help:"those of the columns whose squares are removed too"`
	Impute      bool     `key:"impute" help:"take a missing number as the training mean, and a missing label as a level of its own"`
	Totals      bool     `key:"totals" help:"also remove the logarithm of each row's total in the view as read, and its square"`

	// grouping says that the only column labels groups, each of which is preprocessed from its own rows.
	grouping bool
	// batches says that the first column is combat's batch, and that the others are preserved.
	batches bool
	// plugin names the operation, if it is a plugin's. What that does with the columns is not known.
	plugin string
}

// Grouping names the column whose groups must stay together in every split, and whose means
// are gone from the features. It is "" for covariates whose effects are learnt on training rows.
func (c *Covariates) Grouping() string {
	if !c.grouping {
		return ""
	}
	return c.Columns[0]
}

// operation is the one that a message should name.
func (c *Covariates) operation() string {
	if c.batches {
		return "combat"
	}
	return cmp.Or(c.plugin, "regress_out")
}

// CheckOutcome refuses to read a column that is to be predicted.
func (c *Covariates) CheckOutcome(samples *table.Frame, outcome string) error {
	names := c.Names(samples)
	switch {
	case !hasName(names, outcome):
		return nil
	case c.plugin != "":
		return fmt.Errorf("%q is read by %s, which could write each test row's own value into its features, so it cannot be predicted; take it out of that operation's columns", outcome, c.plugin)
	case c.batches && !hasName(names[:1], outcome):
		return fmt.Errorf("%q is preserved by combat, which writes each test row's own value into its features, so it cannot be predicted; take it out of `preserve`", outcome)
	}
	return fmt.Errorf("%q is removed as a confound, which takes each test row's own value, so it cannot be predicted; take it out of the confounds", outcome)
}

// CheckSamples reports a confound that is not in the table, that a sample lacks, or whose labels are unclear.
func (c *Covariates) CheckSamples(samples *table.Frame, ids []string) error {
	if c.grouping {
		return checkGroups(samples, c.Columns[0], ids)
	}
	columns, categorical, err := c.find(samples)
	if err != nil {
		return err
	}
	if _, err := c.findSquared(samples, columns, categorical); err != nil {
		return err
	}
	if c.batches {
		if err := checkLabelled(samples, c.Names(samples), ids); err != nil {
			return err
		}
	}
	for _, column := range columns {
		row := slices.Index(column.Text, "")
		if row >= 0 && c.plugin != "" {
			return fmt.Errorf("%s: sample %q has no value for %q, which %s reads; fill it in or leave the sample out", samples.File, ids[row], column.Name, c.plugin)
		}
		if row >= 0 && !c.Impute {
			return fmt.Errorf("%s: sample %q has no value for the confound %q; fill it in or leave the sample out, or use regress_out with impute: true", samples.File, ids[row], column.Name)
		}
		twins := twoSpellings(column)
		if twins != nil && !slices.Contains(categorical, column) {
			return fmt.Errorf("%s: the confound %q has both %q and %q; spell them alike or, if they are two labels, use %s with categorical: [%[2]q]",
				samples.File, column.Name, twins[0], twins[1], c.operation())
		}
	}
	return nil
}

// Warnings names the confounds that are taken as quantities but may be labels, and doubtful levels.
func (c *Covariates) Warnings(samples *table.Frame) []string {
	var warnings []string
	columns, categorical, _ := c.find(samples) // CheckSamples has passed.
	// A user who has named some labels knows of the option. A batch is a label unasked.
	unaware := c.Categorical == nil || c.batches && len(c.Categorical) == 1
	for _, column := range columns {
		if unaware && !slices.Contains(categorical, column) && looksLikeCodes(column.Numbers) {
			warnings = append(warnings, fmt.Sprintf("the confound %q is taken as a quantity with one slope; if its numbers are labels, "+
				"such as sites, use %s with categorical: [%[1]q]", column.Name, c.operation()))
		}
		if column.Numbers != nil && !slices.Contains(categorical, column) {
			continue
		}
		twins := column.Twins()
		if twins != nil {
			warnings = append(warnings, fmt.Sprintf("the confound %q has %q and %q as two levels; spell them alike if they are one", column.Name, twins[0], twins[1]))
		}
		lone := loneLevels(column)
		if lone != nil && !c.batches {
			warnings = append(warnings, fmt.Sprintf("the confound %q has levels with a single sample (%s), of which the regression leaves nothing; "+
				"check their spelling, or merge them with other levels", column.Name, suggest.List(lone, 5)))
		}
	}
	return warnings
}

// HasLevels reports whether one of the columns is coded as labels when learnt from these samples.
func (c *Covariates) HasLevels(samples *table.Frame, name string) bool {
	column, err := samples.LabelsAsWritten(name)
	categorical, _ := findLabels(samples, c.Categorical)
	return err == nil && (column.Numbers == nil || slices.Contains(categorical, column))
}

// Sizes has the number of design columns for each confound, or for an interaction the most that it can have. A grouping has none.
func (c *Covariates) Sizes(samples *table.Frame) (sizes []int) {
	if c.grouping {
		return nil
	}
	names := c.Names(samples)
	sizes = slices.Repeat([]int{1}, len(names)+len(c.Squares))
	for i, name := range names {
		if c.HasLevels(samples, name) {
			column, _ := samples.LabelsAsWritten(name) // HasLevels has found it.
			_, labels := levelsOf(column)
			sizes[i] = len(labels)
		}
	}
	for _, positions := range c.interactions(samples) {
		size := 1
		for _, factor := range lists.Pick(sizes, positions) {
			size *= factor
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// Imputed lists the samples that lack one of the columns.
func (c *Covariates) Imputed(samples *table.Frame) []int { return lacking(samples, c.Names(samples)) }

func lacking(samples *table.Frame, names []string) (rows []int) {
	columns, _ := findLabels(samples, names) // Whoever codes them reports a mistake.
	for _, column := range columns {
		for row, cell := range column.Text {
			if cell == "" {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// Design returns the centred covariates as numbers, one row per sample. raw has the view as it was read.
func (c *Covariates) Design(samples *table.Frame, raw matrix.Matrix) (*mat.Dense, error) {
	in := input{samples: samples, raw: raw}
	confounds, err := c.coding(in)
	if err != nil {
		return nil, err
	}
	return confounds.design(in)
}

func (c *Covariates) coding(in input) (Confounds, error) {
	samples := in.samples
	columns, categorical, err := c.find(samples)
	if err != nil {
		return nil, err
	}
	squared, err := c.findSquared(samples, columns, categorical)
	if err != nil {
		return nil, err
	}
	confounds := make(Confounds, len(columns))
	for i, column := range columns {
		confounds[i] = learnConfound(column, slices.Contains(categorical, column), c.Impute)
		if slices.Contains(squared, column) {
			confounds = append(confounds, confounds[i].squared(column))
		}
	}
	for _, positions := range c.interactions(samples) {
		interaction, err := learnInteraction(lists.Pick(confounds, positions), in)
		if err != nil {
			return nil, err
		}
		confounds = append(confounds, interaction)
	}
	if !c.Totals {
		return confounds, nil
	}
	totals, err := learnTotals(in.raw)
	return append(confounds, totals...), err
}

// findSquared looks up the columns to square, which must be quantities among the confounds.
func (c *Covariates) findSquared(samples *table.Frame, columns, categorical []*table.Column) ([]*table.Column, error) {
	squared, err := findLabels(samples, c.Squares)
	for _, column := range squared {
		if !slices.Contains(columns, column) {
			return nil, fmt.Errorf("squares names %q, which is not in columns; add it there", column.Name)
		}
		if column.Numbers == nil || slices.Contains(categorical, column) {
			return nil, fmt.Errorf("squares names %q, which holds labels; only numbers have squares", column.Name)
		}
	}
	return squared, err
}

// find looks the columns up. Only a categorical one may mix numbers and words.
func (c *Covariates) find(samples *table.Frame) (columns, categorical []*table.Column, err error) {
	names := c.Names(samples)
	columns, err = findLabels(samples, names)
	if err != nil {
		return nil, nil, err
	}
	categorical, err = findLabels(samples, c.Categorical)
	if err != nil {
		return nil, nil, err
	}
	key := "columns"
	if c.batches {
		key = "preserve"
	}
	for _, column := range categorical {
		if !slices.Contains(columns, column) {
			return nil, nil, fmt.Errorf("categorical names %q, which is not in %s; add it there", column.Name, key)
		}
	}
	for i, column := range columns {
		if _, err := samples.Column(names[i]); err != nil && !slices.Contains(categorical, column) {
			return nil, nil, err
		}
	}
	return columns, categorical, nil
}

func findLabels(samples *table.Frame, names []string) ([]*table.Column, error) {
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		column, err := samples.LabelsAsWritten(name)
		if err != nil {
			return nil, err
		}
		columns[i] = column
	}
	return columns, nil
}
