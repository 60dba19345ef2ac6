package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// FewestPermutations is the least number with which a p-value can reach 0.05.
const FewestPermutations = 20

// Scheme is how a test shuffles one set of rows, and what it allows for.
type Scheme struct {
	resample.Exchange
	// recipes are those whose confounds it allows for.
	recipes []prep.Recipe
	// allowance follows from the above, and from the rows.
	allowance `digest:"-"`
}

type allowance struct {
	// plain moves the rows. theil does so with Theil's residuals of the confounds, for refits to all rows.
	plain, theil *resample.Permuter
	// confounding is what the recipes take out of the views, and span the span of its designs.
	confounding
	span resample.Confounds
	// nuisance is what all rows lose. tested is the same for the rows whose confounds are known, which alone add terms.
	nuisance, tested nuisance
	// units has a code for each row, as [resample.Exchange.Units] says. largerUnits lists the rows of each, and is nil if each is one row.
	units       []int
	largerUnits [][]int
	// large lists the views that are [matrix.IsLarge].
	large []int
}

// NewScheme allows for what the recipes read about some rows, in the views that those have. Without recipes it needs no rows.
func NewScheme(exchange resample.Exchange, views int, recipes []prep.Recipe, rows *dataset.Rows) (s *Scheme, err error) {
	s = &Scheme{Exchange: exchange, recipes: recipes}
	if s.confounding, err = newConfounding(recipes, rows, absorbing(exchange)); err != nil {
		return nil, err
	}
	if recipes != nil {
		s.large = slices.DeleteFunc(rows.Present(), func(view int) bool { return !matrix.IsLarge(rows.X[view]) })
	}
	groups := s.groups
	if s.Within() {
		groups = resample.Intersect(s.Blocks, groups)
	}
	if groups != nil {
		groups = resample.Intersect(resample.Intersect(groups, s.gaps.Incomplete), s.Patterns)
	}
	if s.Within() {
		s.Blocks = groups // Rows that are centred together can trade places only with each other.
	}
	s.units = s.Units()
	if members := resample.Members(s.units); len(members) < s.Rows {
		s.largerUnits = members
	}
	if s.span, err = resample.NewConfounds(s.designs...); err != nil {
		return nil, err
	}
	known := resample.Others(s.Rows, s.imputed)
	if len(known)-s.span.Count()-1 < resample.MinTestRows {
		return nil, fmt.Errorf("%d rows and %d confounds leave too little to shuffle", len(known), s.span.Count())
	}
	designs := slices.Concat(s.designs, s.gaps.Designs(s.designs))
	if s.nuisance, err = newNuisance(groups, designs); err != nil {
		return nil, err
	}
	s.tested = s.nuisance
	if s.imputed != nil {
		designs = lists.Map(designs, func(design *mat.Dense) *mat.Dense { return numeric.Rows(design, known) })
		if s.tested, err = newNuisance(lists.Pick(groups, known), designs); err != nil {
			return nil, err
		}
	}
	s.plain = s.Plain(views)
	s.theil, err = s.Permuter(slices.Repeat([]resample.Confounds{s.span}, views))
	return s, err
}

// ConfoundColumns counts those that [NewScheme] would form as numbers, without forming them.
func ConfoundColumns(exchange resample.Exchange, recipes []prep.Recipe, rows *dataset.Rows) (count int) {
	for _, covariates := range fit.Covariates(recipes) {
		within := covariates.Within(rows.Samples, absorbing(exchange))
		for _, size := range within.Sizes(rows.Samples) {
			count += size
		}
	}
	return count
}

// absorbing returns the blocks whose means a test takes out, or nil.
func absorbing(exchange resample.Exchange) []int {
	if !exchange.Within() {
		return nil
	}
	return exchange.Blocks
}

// permuter is the one that gives a method's p-values.
func (s *Scheme) permuter(method Traits) *resample.Permuter {
	if method.onTestRows() {
		return s.plain
	}
	return s.theil
}

// Check refuses a scheme that a method cannot allow for, or that has too few different permutations.
func (s *Scheme) Check(m Method) error {
	method := m.Traits()
	if !method.onTestRows() && s.imputed != nil {
		return fmt.Errorf("%s a confound, and so keep its effect in every view, which the %s test would take for a link; "+
			"use method cv, or leave those samples out", english.Plural(len(s.imputed), "sample lacks", "samples lack"), method.Name)
	}
	if op := slices.Concat(s.recipes...).LeavingEffects(); !method.onTestRows() && op != "" {
		return fmt.Errorf("%s can leave a part of its columns' effects in every view, which the %s test would take for a link; "+
			"use method cv, or regress_out in place of %[1]s", op, method.Name)
	}
	if err := s.checkPatterns(method); err != nil {
		return err
	}
	permuter := s.permuter(method)
	if distinct := permuter.Distinct(); distinct < FewestPermutations {
		advice := "use more rows"
		if s.Blocks != nil {
			advice += ", or try another value of exchange"
		}
		return fmt.Errorf("the rows and blocks allow only %s, and a test needs %d; %s", english.Plural(int(distinct), "different permutation", ""), FewestPermutations, advice)
	}
	// A row that is alone in its block adds no term to a test of differences, so it does no harm by staying.
	if stuck := permuter.Stuck(); 2*stuck > s.Rows && (!method.onTestRows() || !s.Within()) {
		return fmt.Errorf("%d of %d rows can never move, so the test could find nothing; try another value of exchange, or other permutations", stuck, s.Rows)
	}
	return nil
}

// checkPatterns refuses what would move a sample's values to one that lacks the view.
func (s *Scheme) checkPatterns(method Traits) error {
	const advice = "or keep only the complete samples with `join: inner`"
	switch {
	case s.Patterns == nil:
		return nil
	case method.Refits && !method.IgnoresConfounds:
		return fmt.Errorf("some samples lack a view, and the %s test mixes the samples' residuals; use method cv, %s", method.Name, advice)
	case s.Shifts():
		return errors.New("some samples lack a view, so the series cannot be shifted in time; give each sample's values, " + advice)
	}
	for column, order := range s.Table {
		if s.Repeats || !slices.Equal(lists.Pick(s.Patterns, order), s.Patterns) {
			return fmt.Errorf("permutation %d must take each sample once, and only in place of one that lacks the same views; draw them so, %s", column+1, advice)
		}
	}
	return nil
}

// CheckBlocks refuses a test with a floor if it has so few whole blocks that z, which is at most the root of their number, could never be significant.
func (s *Scheme) CheckBlocks() error {
	if blocks := len(resample.Members(s.units)); s.Blocks != nil && s.Whole && normalFloor(math.Sqrt(float64(blocks))) > results.Level {
		return fmt.Errorf("with only %d whole blocks, the test could find nothing; it needs six, or exchange: within to test the differences inside them", blocks)
	}
	return nil
}

// Limit lowers a number of permutations to those that a method can use.
func (s *Scheme) Limit(m Method, permutations int) int {
	return s.permuter(m.Traits()).Limit(permutations)
}

// Confounds counts the independent columns that the scheme allows for.
func (s *Scheme) Confounds() int { return s.span.Count() }

// residuals frees x of the nuisance, and leaves zeros in rows that lack a confound. It may return x itself.
func (s *Scheme) residuals(x *mat.Dense) *mat.Dense {
	return resample.Among(x, s.imputed, s.tested.remove)
}

func (s *Scheme) centredResiduals(x *mat.Dense) *mat.Dense {
	return absent.Units(s.residuals(x))
}

// name is as in [results.Permtest].
func (s *Scheme) name() string {
	switch {
	case s.Table != nil:
		return "table"
	case s.Blocks == nil && s.Time != nil:
		return "time"
	case s.Blocks == nil:
		return "none"
	case s.Whole && s.Inside && !s.Signs:
		return "both"
	case s.Whole:
		return "whole"
	}
	return "within"
}

// betweenBlocks reports whether scores vary mostly between blocks: their variance within blocks is under a quarter of their whole variance.
func (s *Scheme) betweenBlocks(scores []*mat.Dense, d int) bool {
	share := 0.0
	for _, z := range scores {
		inside := mat.Col(nil, d, absent.Zeroed(s.nuisance.demean(standardise(z))))
		share += numeric.Dot(inside, inside) / float64(s.Rows-len(s.nuisance.members)) / float64(len(scores))
	}
	return share < 0.25
}

// warnings say where the shuffles limit a test.
func (s *Scheme) warnings(method Traits, permutations int) (warnings []string) {
	permuter := s.permuter(method)
	if distinct := permuter.Distinct(); distinct < float64(permutations) {
		warnings = append(warnings, fmt.Sprintf("only %.0f different permutations exist, so many of the %d repeat", distinct, permutations))
	}
	alone := len(slices.DeleteFunc(slices.Clone(s.nuisance.members), func(rows []int) bool { return len(rows) > 1 }))
	if method.onTestRows() && alone > 0 {
		how := "in their blocks"
		if s.Patterns != nil {
			how += " with their set of views"
		}
		warnings = append(warnings, fmt.Sprintf("%d of %d rows are alone %s, and add nothing to a test within blocks; exchange: whole would use them", alone, s.Rows, how))
	}
	if blocks := len(resample.Members(s.units)); method.onTestRows() && s.Blocks != nil && s.Whole && blocks < 10 {
		// z is at most the root of their number.
		warnings = append(warnings, fmt.Sprintf("only %d blocks are exchanged whole, so the test has little power", blocks))
	}
	if method.onTestRows() {
		return warnings
	}
	units, noun := s.Rows, "rows"
	if s.Blocks != nil {
		units, noun = len(resample.Members(s.Blocks)), "blocks"
	}
	if count := s.span.Count(); 10*count > units {
		warnings = append(warnings, fmt.Sprintf("with %s for %d %s the test is only approximate, and p-values may be somewhat too small", english.Plural(count, "confound", ""), units, noun))
	}
	return warnings
}
