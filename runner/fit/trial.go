package fit

import (
	"sync"

	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// Trial is one fit: to all training rows, to a fold, to a resample or to shuffled rows.
type Trial struct {
	Pipeline Pipeline
	// Split is nil for all training rows.
	Split *Split
	// Shuffles, if not nil, move each view's training rows after preprocessing.
	Shuffles []resample.Shuffle
	// target, if not nil, stands in for the data's outcome.
	target *readout.Target
}

// Split is the training and test rows of a trial. Trials with the same *Split share their preprocessing.
type Split struct {
	resample.Fold
	// Partition, if not nil, has the test rows as its part number Part, and the training rows as its other parts.
	Partition *Partition
	Part      int

	// id is nil for a resample, which no other trial will use.
	id func() string
}

// Partition is one repeat of a cross-validation.
type Partition struct{ Parts [][]int }

// NewSplits finds out which of the folds divide the same rows among them.
func NewSplits(folds []resample.Fold) (splits []*Split) {
	for len(splits) < len(folds) {
		rest := folds[len(splits):]
		parts := resample.Partition(rest)
		if parts == nil {
			splits = append(splits, &Split{Fold: rest[0], id: sync.OnceValue(func() string { return digest.Of(rest[0]) })})
			continue
		}
		// An engine may add up a fold from the other parts, so they decide its rounding.
		id := sync.OnceValue(func() string { return digest.Of(parts) })
		partition := &Partition{parts}
		for part := range parts {
			splits = append(splits, &Split{rest[part], partition, part, sync.OnceValue(func() string { return digest.Of(id(), part) })})
		}
	}
	return splits
}

func (s *Split) isResample() bool { return s != nil && s.id == nil }

func (s *Split) purpose() prep.Purpose {
	switch {
	case s == nil:
		return prep.ForModel
	case s.isResample():
		return prep.ForResample
	}
	return prep.ForFold
}

// rows returns nil for all training rows, and for no test rows.
func (s *Split) rows() (train, test []int) {
	if s == nil {
		return nil, nil
	}
	return s.Train, s.Test
}
