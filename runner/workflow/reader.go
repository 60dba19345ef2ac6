package workflow

import (
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Reader reads those keys of a step that depend on its inputs and its data set, and reports mistakes at their lines.
type Reader struct {
	*Step
	loader *loader
	graph  *graph
}

// Has reports whether a key was given a value.
func (r Reader) Has(key string) bool { return r.origin.value.get(key) != nil }

// Errorf reports a mistake at as much of a dotted path as was written.
func (r Reader) Errorf(path, format string, args ...any) {
	r.origin.errorf(r.origin.locate(path), format, args...)
}

// InputGives returns the products of the step's first input, or 0 if a mistake has left that unknown.
func (r Reader) InputGives() Product {
	inputs := r.Ports["input"]
	if len(inputs) == 0 {
		return 0
	}
	return r.graph.gives(inputs[0])
}

// Permutations is a table of the user's own.
type Permutations struct {
	table.Source
	permutationKeys
}

type permutationKeys struct {
	Repeats bool `key:"repeats" help:"a permutation may take a row several times, as spatial nulls do"`
}

// Permutations reads a key that names such a table, and returns nil if it is absent.
func (r Reader) Permutations(key string) *Permutations {
	if !r.Has(key) {
		return nil
	}
	given := &Permutations{}
	given.Source = r.origin.readSource(r.origin.value.find(key), &given.permutationKeys)
	r.files = append(r.files, given.Files()...)
	r.noteOwnDesign()
	return given
}

// CheckExchange reports the key exchange where the data set has no blocks.
func (r Reader) CheckExchange() { r.origin.needBlocks(r.Data, r.origin.entry) }

// Folds declares the groups of a key's folds, which may be nil. It reports folds that name a column
// of a samples table that is not there, or that are also random splits.
func (r Reader) Folds(key string, folds *CV) {
	o := r.origin
	if folds != nil && folds.Groups != "" {
		r.relate(key+".groups", dataset.Grouping{Column: folds.Groups})
	}
	if folds != nil && folds.Column != "" {
		r.noteOwnDesign()
	}
	if cv := o.value.get(key); cv.get("folds") != nil && cv.get("test_fraction") != nil {
		o.errorf(o.locate(key+".folds"), "test_fraction draws random splits in place of folds; remove one of the two keys")
	}
	for _, column := range []string{"groups", "stratify", "column"} {
		if o.value.get(key).get(column) != nil {
			o.needSamples(r.Data, o.locate(key+"."+column), column)
		}
	}
}
