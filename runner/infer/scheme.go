package infer

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
)

// FewestPermutations is the least number with which a p-value can reach 0.05.
const FewestPermutations = 20

// Scheme is how a test shuffles one set of rows.
type Scheme struct {
	resample.Exchange
	Permuter *resample.Permuter
	// designs are the confounds of all views, and confounds their span.
	designs   []*mat.Dense
	confounds resample.Confounds
}

// NewScheme allows for the confounds that some operations remove. With theil it shuffles
// Theil's residuals of them, and otherwise the rows as they are.
func NewScheme(exchange resample.Exchange, views int, ops []*prep.RegressOut, samples *table.Frame, theil bool) (s *Scheme, err error) {
	s = &Scheme{Exchange: exchange}
	for _, op := range ops {
		design, err := op.Design(samples)
		if err != nil {
			return nil, err
		}
		s.designs = append(s.designs, design)
	}
	if s.confounds, err = resample.NewConfounds(s.designs...); err != nil {
		return nil, err
	}
	if s.Rows-s.confounds.Count()-1 < resample.MinTestRows {
		return nil, fmt.Errorf("%d rows and %d confounds leave too little to shuffle", s.Rows, s.confounds.Count())
	}
	byView := make([]resample.Confounds, views)
	if theil {
		byView = slices.Repeat([]resample.Confounds{s.confounds}, views)
	}
	if s.Permuter, err = exchange.Permuter(byView); err != nil {
		return nil, err
	}
	if distinct := s.Permuter.Distinct(); distinct < FewestPermutations {
		return nil, fmt.Errorf("the rows and blocks allow only %.0f different permutations, and a test needs %d; "+
			"use more rows, or try the other value of exchange", distinct, FewestPermutations)
	}
	return s, nil
}

// Confounds counts the independent columns that the scheme allows for.
func (s *Scheme) Confounds() int { return s.confounds.Count() }

// name is as in [results.Permtest].
func (s *Scheme) name() string {
	switch {
	case s.Table != nil:
		return "table"
	case s.Blocks == nil:
		return ""
	case s.Whole:
		return "whole"
	}
	return "within"
}

// warnings say where the shuffles limit a test.
func (s *Scheme) warnings(permutations int) (warnings []string) {
	if distinct := s.Permuter.Distinct(); distinct < float64(permutations) {
		warnings = append(warnings, fmt.Sprintf("only %.0f different permutations exist, so many of the %d repeat", distinct, permutations))
	}
	if stuck := s.Permuter.Stuck(); 2*stuck > s.Rows {
		warnings = append(warnings, fmt.Sprintf("%d of %d rows can never move, so the test has little power; try the other value of exchange", stuck, s.Rows))
	}
	units, noun := s.Rows, "rows"
	if s.Blocks != nil {
		units, noun = len(resample.Members(s.Blocks)), "blocks"
	}
	if count := s.confounds.Count(); 10*count > units {
		warnings = append(warnings, fmt.Sprintf("with %d confounds for %d %s the test is only approximate, and p-values may be somewhat too small", count, units, noun))
	}
	return warnings
}
