package steps

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// fewestPermutations is the least number with which a p-value can reach 0.05.
const fewestPermutations = 20

// shuffling is how a test shuffles one set of rows.
type shuffling struct {
	resample.Exchange
	// designs are the confounds of all views, or nil for a test that ignores them.
	designs   []*mat.Dense
	confounds resample.Confounds
	*resample.Permuter
}

func (s *source) newShuffling(rows *dataset.Rows, blocks []int, settings *workflow.Permtest) (*shuffling, error) {
	sh := &shuffling{Exchange: resample.Exchange{
		Rows: rows.Len(), Blocks: blocks, Whole: settings.Exchange == "whole", Seed: settings.RandomState,
	}}
	var err error
	if settings.Table != nil {
		if sh.Table, err = readPermutations(*settings.Table, sh.Exchange, rows.IDs); err != nil {
			return nil, err
		}
	}
	if settings.Method != simple {
		for _, op := range s.confounds() {
			design, err := op.Design(rows.Samples)
			if err != nil {
				return nil, err
			}
			sh.designs = append(sh.designs, design)
		}
	}
	if sh.confounds, err = resample.NewConfounds(sh.designs...); err != nil {
		return nil, err
	}
	if rows.Len()-sh.confounds.Count()-1 < resample.MinTestRows {
		return nil, fmt.Errorf("%d rows and %d confounds leave too little to shuffle", rows.Len(), sh.confounds.Count())
	}
	// Held-out scores are shuffled as they are, and freed of the confounds again afterwards.
	confounds := make([]resample.Confounds, len(s.recipes))
	for i := 0; i < len(confounds) && rows == s.data.Train; i++ {
		confounds[i] = sh.confounds
	}
	if sh.Permuter, err = sh.Exchange.Permuter(confounds); err != nil {
		return nil, err
	}
	if distinct := sh.Distinct(); distinct < fewestPermutations {
		return nil, fmt.Errorf("the rows and blocks allow only %.0f different permutations, and a test needs %d; "+
			"use more rows, or try the other value of exchange", distinct, fewestPermutations)
	}
	return sh, nil
}

func readPermutations(source table.Source, exchange resample.Exchange, ids []string) ([][]int, error) {
	read, err := table.Read(context.Background(), source, table.Want{})
	if err != nil {
		return nil, err
	}
	if read.IDs != nil && !slices.Equal(read.IDs, ids) {
		return nil, fmt.Errorf("%s must list the training samples in the first view's order", read.File)
	}
	permutations, err := exchange.CheckTable(mat.NewDense(read.Len(), len(read.Names), read.Values))
	if err == nil && len(permutations) < fewestPermutations {
		err = fmt.Errorf("it has %d permutations, and a test needs %d", len(permutations), fewestPermutations)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", read.File, err)
	}
	return permutations, nil
}

// describe leaves out the number of permutations, so that a longer test reuses a shorter one.
func (s *shuffling) describe(d cache.Description, prefix string) cache.Description {
	return d.
		With(prefix+"blocks", hashOf(s.Blocks)).With(prefix+"exchange", s.Whole).
		With(prefix+"permutations", hashOf(s.Table)).With(prefix+"random_state", s.Seed).
		With(prefix+"confounds shuffled", s.confounds.Count())
}

// doubts says where the shuffles limit a test.
func (s *shuffling) doubts(permutations int) (doubts []string) {
	if distinct := s.Distinct(); distinct < float64(permutations) {
		doubts = append(doubts, fmt.Sprintf("only %.0f different permutations exist, so many of the %d repeat", distinct, permutations))
	}
	if stuck := s.Stuck(); 2*stuck > s.Rows {
		doubts = append(doubts, fmt.Sprintf("%d of %d rows can never move, so the test has little power; try the other value of exchange", stuck, s.Rows))
	}
	units, noun := s.Rows, "rows"
	if s.Blocks != nil {
		units, noun = len(resample.Members(s.Blocks)), "blocks"
	}
	if count := s.confounds.Count(); 10*count > units {
		doubts = append(doubts, fmt.Sprintf("with %d confounds for %d %s the test is only approximate, and p-values may be somewhat too small", count, units, noun))
	}
	return doubts
}
