package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
)

// shuffler gives a test the schemes by which it shuffles rows.
type shuffler struct {
	source   step.Source
	exchange string
	seed     uint64
	// cohort is set if the held-out rows are a data set of their own.
	cohort bool

	test infer.Test `digest:"*"`
	// warnings say what cannot be tested, or trusted.
	warnings []string
}

// fewestWholeBlocks is the least number with which a test of whole blocks has fair power.
const fewestWholeBlocks = 12

// exchangeOf says how some of the source's rows may be shuffled.
func (s *shuffler) exchangeOf(rows *dataset.Rows) resample.Exchange {
	data := s.source.Data
	e := resample.Exchange{Rows: rows.Len(), Blocks: data.BlocksOf(rows), Time: data.TimeOf(rows), Patterns: rows.Patterns(), Seed: s.seed}
	if e.Blocks == nil {
		return e
	}
	e.Inside = s.exchange == "both"
	e.Whole = s.exchange != "within"
	if s.exchange == "" {
		// Exchanging whole blocks tests the model as it was fitted, so it needs a reason to do otherwise.
		// A holdout follows the training rows, so that both are asked the same question.
		blocks := e.Blocks
		if !s.cohort {
			blocks = data.BlocksOf(data.Train)
		}
		few := len(resample.Members(blocks)) < fewestWholeBlocks && 2*rowsIn(blocks, func(rows []int) bool { return len(rows) > 1 }) > len(blocks)
		e.Whole = !few && !s.removesMeans(rows, e.Blocks)
	}
	e.Signs = e.Whole && !e.Swappable()
	return e
}

// rowsIn counts the rows of the blocks that are chosen.
func rowsIn(blocks []int, chosen func(rows []int) bool) (count int) {
	for _, rows := range resample.Members(blocks) {
		if chosen(rows) {
			count += len(rows)
		}
	}
	return count
}

// removesMeans reports whether a recipe takes out the means of the blocks, or of groups inside them.
func (s *shuffler) removesMeans(rows *dataset.Rows, blocks []int) bool {
	for _, covariates := range fit.Covariates(s.source.Recipes) {
		for _, column := range covariates.Names(rows.Samples) {
			codes, err := rows.Codes(column)
			labels := err == nil && covariates.HasLevels(s.source.Data.Train.Samples, column)
			if labels && resample.Nested(codes, blocks) {
				return true
			}
		}
	}
	return false
}

// scheme allows for the confounds of the views that the rows have.
func (s *shuffler) scheme(rows *dataset.Rows, exchange resample.Exchange, views int, method infer.Method) (*infer.Scheme, error) {
	recipes := s.source.Recipes
	if rows == s.source.Data.Holdout {
		recipes = lists.Map(recipes, prep.Recipe.RemovingBatchSlopes)
	}
	if method.Traits().IgnoresConfounds {
		recipes = nil
	}
	// The scheme is built before any step's memory is judged, so a large one is judged here.
	columns := infer.ConfoundColumns(exchange, recipes, rows)
	if need, limit := uint64(8*schemeNumbers(rows.Len(), columns)), uint64(s.source.Data.MemoryLimit); need > max(limit, 32<<20) {
		return nil, fmt.Errorf("a test with %d columns of confounds in %d rows needs over %s of memory, and there is %s; "+
			"if a confound names subjects, give it as `blocks` too, or else merge its levels, or run with more memory",
			columns, rows.Len(), humanize.IBytes(need), humanize.IBytes(limit))
	}
	scheme, err := infer.NewScheme(exchange, views, recipes, rows)
	if err != nil {
		return nil, err
	}
	return scheme, scheme.Check(method)
}

// shuffleHeldOutViews sets the scheme of the held-out rows' views, if enough of them have two.
func (s *shuffler) shuffleHeldOutViews() error {
	data := s.source.Data
	views := len(data.Holdout.Present())
	if !data.Holdout.Linked(nil) {
		return nil
	}
	scheme, err := s.scheme(data.Holdout, s.exchangeOf(data.Holdout), views, infer.HeldOut{})
	if err == nil {
		s.test.Holdout = scheme
		s.test.Permutations = scheme.Limit(infer.HeldOut{}, s.test.Permutations)
	}
	return err
}

// shuffleHeldOutOutcome sets the scheme of any outcome, on the held-out rows where it is known.
func (s *shuffler) shuffleHeldOutOutcome() {
	data := s.source.Data
	if data.Target == nil {
		return
	}
	known := data.HoldoutTarget.Known()
	if len(known) == 0 {
		s.skipOutcome("these samples' own is not known")
		return
	}
	rows := data.Holdout.Take(known)
	s.shuffleOutcome(rows, s.exchangeOf(rows), data.HoldoutTarget.Take(known))
}

// shuffleOutcome sets the outcome's scheme.
func (s *shuffler) shuffleOutcome(rows *dataset.Rows, exchange resample.Exchange, target *readout.Target) {
	if target.Constant() {
		s.skipOutcome("it is the same in all these samples")
		return
	}
	if !target.Informative() {
		s.skipOutcome("none of these samples outlasts another's event")
		return
	}
	if exchange.Blocks != nil {
		exchange = exchangeOfOutcome(exchange, target)
	}
	varies := func(rows []int) bool { return !target.Take(rows).Constant() }
	if exchange.Patterns != nil && !exchange.AnySize && rowsIn(exchange.Patterns, varies) == 0 {
		s.skipOutcome("it is the same in all samples that have the same views, and only those may trade places; leave out the views that go with it")
		return
	}
	scheme, err := s.scheme(rows, exchange, 2, infer.CrossValidated{})
	if err != nil {
		s.skipOutcome(err.Error())
		return
	}
	s.test.Outcome = scheme
}

// exchangeOfOutcome goes by how the outcome lies in the blocks. One that belongs to whole blocks, such as a diagnosis with repeated visits, is
// permuted among them. Any other is shuffled inside them. If it varies in only a few, blocks of equal size also trade places, or most rows would count for nothing.
func exchangeOfOutcome(e resample.Exchange, target *readout.Target) resample.Exchange {
	varying := rowsIn(e.Blocks, func(rows []int) bool { return !target.Take(rows).Constant() })
	if e.Table != nil && (e.Whole || varying > 0) {
		return e
	}
	e.Table = nil // Any that is left stays inside the blocks, where it cannot move the outcome.
	e.Repeats = false
	e.Signs = false
	e.AnySize = varying == 0
	e.Inside = varying > 0 && 2*varying < e.Rows && e.Swappable()
	e.Whole = e.AnySize || e.Inside
	return e
}

func (s *shuffler) skipOutcome(reason string) {
	s.warnings = append(s.warnings, fmt.Sprintf("the prediction of %s is not tested: %s", s.source.Data.Target.Name, reason))
}

func readPermutations(source table.Source, exchange resample.Exchange, ids []string) ([][]int, error) {
	read, err := sniff.Read(context.Background(), source, sniff.Want{})
	if err != nil {
		return nil, err
	}
	// Row numbers say no more than position does, unless they are also the samples' ids.
	named := read.HasIDs() || lists.Shared(read.IDs, ids) == len(ids)
	if named && !slices.Equal(read.IDs, ids) {
		return nil, fmt.Errorf("%s must list the training samples in the first view's order", read.File)
	}
	permutations, err := exchange.CheckTable(mat.NewDense(read.Len(), len(read.Names), read.Values))
	if err == nil && len(permutations) < infer.FewestPermutations {
		err = fmt.Errorf("it has %d permutations, and a test needs %d", len(permutations), infer.FewestPermutations)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", read.File, err)
	}
	return permutations, nil
}
