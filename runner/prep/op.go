// Package prep learns preprocessing recipes on training rows and applies them
// to any rows.
//
// A new operation is one file. It holds an [Operation] and, unless an existing
// kind will do, the [Stage] that it learns, and it registers them in its init
// function. The tests hold every registered operation to the traits that it states.
package prep

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Op is one entry of a recipe.
type Op struct {
	Operation Operation
	// Views are the names of the views that it applies to; nil means all.
	Views []string
}

// Operation is a pointer to a struct whose tagged fields are the operation's
// options in a workflow.
type Operation interface {
	// Name is the operation's name in a workflow.
	Name() string
	// Help says in a few words what it does.
	Help() string
	// Traits says what the rest of the program may assume of it.
	Traits() Traits
	// learn fits the operation to the training rows, which it must not change.
	learn(in input) (Stage, error)
}

// Traits are what is known of an operation before it sees data. The zero value
// promises nothing: the operation counts as nonlinear, needs complete data, may
// refuse values and replaces the features.
type Traits struct {
	// Words complete "Features were" in a report's methods, which cite Citation if it is set.
	// Option spells out the option that a search can tune.
	Words, Citation, Option string
	// Missing says what becomes of missing values.
	Missing Missing
	// Linear says that, once learnt, it only shifts, scales, drops and combines columns.
	Linear bool
	// AnyValue says that it never returns a [BadValue] or a [BadRow]. Other
	// operations are tried on the training rows before any fitting.
	AnyValue bool
	// KeepsFeatures says that each column that comes out stands for one that went in.
	KeepsFeatures bool
	// Sparse says that it learns from sparse rows as they are. Its stage then has the like effect.
	Sparse bool
	// Compositional says that it takes a row's total for an accident of measurement.
	Compositional bool
	// Needs are the properties of the data that it goes by, and Erases those that it leaves no trace of.
	// See [Recipe.CheckOrder].
	Needs, Erases Property
	// AppliesToDropped says that features which were taken out before it still
	// go through it for their loadings; see [Recipe.OwnFeatures].
	AppliesToDropped bool
}

// Missing says what an operation does with missing values.
type Missing int

const (
	// Blocks means that they must have been filled before.
	Blocks Missing = iota
	// Passes means that they stay missing, and make no other value so.
	Passes
	// Fills means that none is left.
	Fills
)

// reader is an operation that takes something known about the samples out of the features.
// What it declares enters its cache key, and permutation tests allow for it.
type reader interface {
	reads() *Covariates
}

// limited is an operation that the data may keep from doing all that its options ask.
type limited interface {
	// shortfalls warns of what is lacking in the stage that the operation learnt on a view.
	shortfalls(learnt Stage, view string) []string
}

// operations holds a value of each operation, by its position.
var operations = map[int]Operation{}

// registerOperation offers an operation to workflows. Help and the schema list
// operations by increasing position.
func registerOperation(position int, op Operation) {
	if operations[position] != nil {
		panic(fmt.Sprintf("prep: %s has the position of %s", op.Name(), operations[position].Name()))
	}
	operations[position] = op
}

// Operations returns a new zero value of every operation.
func Operations() []Operation {
	var all []Operation
	for _, position := range slices.Sorted(maps.Keys(operations)) {
		zero := reflect.New(reflect.TypeOf(operations[position]).Elem())
		all = append(all, zero.Interface().(Operation))
	}
	return all
}
