// Package prep learns preprocessing recipes on training rows and applies them
// to any rows.
package prep

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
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
	learn(x *mat.Dense, samples *table.Frame) (Stage, error)
}

// limited is an operation that the data may keep from doing all that its options ask.
type limited interface {
	// shortfalls warns of what is lacking in the stage that the operation learnt on a view.
	shortfalls(learnt Stage, view string) []string
}

// Operations returns a new zero value of every operation.
func Operations() []Operation {
	return []Operation{
		&Center{}, &Standardize{}, &RobustScale{}, &Impute{}, &Log1p{}, &CLR{}, &RankNormal{},
		&RegressOut{}, &DropConstant{}, &TopVariance{}, &PCA{},
	}
}

func is[T Operation](op Operation) bool {
	_, ok := op.(T)
	return ok
}
