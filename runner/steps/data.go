package steps

import (
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/prep"
)

// Data is a loaded data set with its content hashes.
type Data struct {
	*dataset.Dataset
	// TrainHashes and HoldoutHashes have an entry per view.
	TrainHashes, HoldoutHashes []cache.Digest

	raw *source
}

// NewData hashes a data set, up to jobs tables at a time.
func NewData(set *dataset.Dataset, jobs int) *Data {
	var hashing errgroup.Group
	hashing.SetLimit(max(jobs, 1))
	hashAll := func(rows *dataset.Rows) []cache.Digest {
		hashes := make([]cache.Digest, len(set.Views))
		for view := range hashes {
			hashing.Go(func() error { hashes[view] = set.Hash(rows, view); return nil })
		}
		return hashes
	}
	d := &Data{Dataset: set, TrainHashes: hashAll(set.Train)}
	if set.Holdout != nil {
		d.HoldoutHashes = hashAll(set.Holdout)
	}
	_ = hashing.Wait()
	d.raw = newSource(d, make([]prep.Recipe, len(set.Views)))
	return d
}

// blocks returns each row's block, or nil if the data set has none.
func (d *Data) blocks(rows *dataset.Rows) []int {
	if d.Blocks == "" {
		return nil
	}
	codes, _ := rows.Codes(d.Blocks) // Loading checked it.
	return codes
}

const viewLabel = "view "

// Subject says what a line of the step's description is about, in the user's
// terms. File names are no part of a key, but they explain one best.
func (n *Node) Subject(label string) string {
	if name, ok := strings.CutPrefix(label, viewLabel); ok {
		for _, view := range n.source.data.Views {
			if view.Name == name {
				return view.File
			}
		}
	}
	return label
}
