package prep

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Recipe is one view's operations, in order.
type Recipe []Operation

// RecipeFor picks the operations that apply to a view.
func RecipeFor(view string, ops []Op) Recipe {
	var recipe Recipe
	for _, op := range ops {
		if op.Views == nil || slices.Contains(op.Views, view) {
			recipe = append(recipe, op.Operation)
		}
	}
	return recipe
}

// String gives the operations with all their options, for cache keys.
func (r Recipe) String() string {
	parts := make([]string, len(r))
	for i, op := range r {
		options, _ := json.Marshal(op) // Options are checked, and so finite.
		parts[i] = op.Name() + strings.TrimPrefix(string(options), "{}")
	}
	return strings.Join(parts, ", ")
}

// Then returns the recipe with more operations after its own.
func (r Recipe) Then(more Recipe) Recipe { return withRefill(slices.Concat(r, more)) }

// Covariates returns what each operation that reads about the samples declares.
func (r Recipe) Covariates() []*Covariates {
	var found []*Covariates
	for _, op := range r {
		op, ok := op.(reader)
		if ok && op.reads() != nil {
			found = append(found, op.reads())
		}
	}
	return found
}

// Learn fits the recipe to training rows, and returns those rows as it leaves them.
func (r Recipe) Learn(x matrix.Matrix, features []string, samples *table.Frame) (Fitted, matrix.Matrix, error) {
	done, err := Start(x, features, ForModel).Learn(r, samples, false)
	if err != nil {
		return nil, nil, err
	}
	return done.Fitted, done.Rows, nil
}

// Shortfalls warns of each operation that learnt less than its options ask for.
// f is what the recipe learnt on the named view.
func (r Recipe) Shortfalls(f Fitted, view string) []string {
	var warnings []string
	for i, op := range r {
		op, ok := op.(limited)
		if ok {
			warnings = append(warnings, op.shortfalls(f[i], view)...)
		}
	}
	return warnings
}

// Imputes reports whether missing values are filled. If not, it names the first
// operation that cannot pass them on, if there is one.
func (r Recipe) Imputes() (filled bool, blocker string) {
	for _, op := range r {
		if op.Traits().Missing == Fills {
			return true, ""
		}
		if op.Traits().Missing == Blocks {
			return false, op.Name()
		}
	}
	return false, ""
}

// Guesses reports whether gaps are filled with values that stand for no measurement.
func (r Recipe) Guesses() bool {
	first := slices.IndexFunc(r, func(op Operation) bool { return op.Traits().Missing == Fills })
	if first < 0 {
		return false
	}
	impute, builtIn := r[first].(*Impute)
	return !builtIn || impute.Strategy != halfMin
}

// GapsShift reports whether rows with gaps can come out shifted alike: because the gaps are guessed at, or because
// they stay while the row's sum, its other features or its confounds change what is there.
func (r Recipe) GapsShift() bool {
	filled, _ := r.Imputes()
	return r.Guesses() || !filled && (r.Compositional() || r.Projects() || r.Covariates() != nil)
}

// Projection is the first operation, such as pca, that may replace the features by new columns. It is nil if there is none.
func (r Recipe) Projection() Operation {
	at := slices.IndexFunc(r, func(op Operation) bool { return !op.Traits().KeepsFeatures })
	if at < 0 {
		return nil
	}
	return r[at]
}

// Projects reports whether there is a [Recipe.Projection].
func (r Recipe) Projects() bool { return r.Projection() != nil }

// Compositional reports whether any operation is.
func (r Recipe) Compositional() bool {
	return slices.ContainsFunc(r, func(op Operation) bool { return op.Traits().Compositional })
}

// Linear reports whether every operation is.
func (r Recipe) Linear() bool {
	return !slices.ContainsFunc(r, func(op Operation) bool { return !op.Traits().Linear })
}

// ReadsRaw reports whether an operation may look at the rows as they were read, for their gaps or totals.
func (r Recipe) ReadsRaw() bool { return !r.Linear() || len(r.UpToLastLog()) > 0 }

// UpToLastLog returns the shortest start of the recipe that meets every [BadValue].
func (r Recipe) UpToLastLog() Recipe {
	return r.upToLast(func(op Operation) bool { return !op.Traits().AnyValue })
}

// RowWise returns the start of the recipe that learns nothing, and so gives a row the same values in every fold.
func (r Recipe) RowWise() Recipe {
	if end := slices.IndexFunc(r, func(op Operation) bool { return !IsA[*TotalSum](op) && !IsA[*Log1p](op) }); end >= 0 {
		return r[:end]
	}
	return r
}

// BeforePlugins returns the start of the recipe that needs none.
func (r Recipe) BeforePlugins() Recipe {
	if end := slices.IndexFunc(r, IsA[*External]); end >= 0 {
		return r[:end]
	}
	return r
}

// UpToFilters is [Recipe.UpToLinear], and goes on through any filters that follow at once.
func (r Recipe) UpToFilters() Recipe {
	end := len(r.UpToLinear())
	for end < len(r) && r[end].Traits().Sparse {
		end++
	}
	return r[:end]
}

// WhileSparse returns the start of the recipe through which sparse rows stay so.
func (r Recipe) WhileSparse() Recipe {
	end := slices.IndexFunc(r, func(op Operation) bool { return !op.Traits().Sparse })
	if end < 0 {
		return r
	}
	return r[:end]
}

// UpToLinear returns the shortest start of the recipe after which, until
// confounds are removed, it only shifts, scales and combines columns.
func (r Recipe) UpToLinear() Recipe {
	first := slices.IndexFunc(r, IsA[*RegressOut])
	if first >= 0 {
		r = r[:first]
	}
	return r.upToLast(func(op Operation) bool { return !op.Traits().Linear })
}

// IsA reports whether an operation is of one kind.
func IsA[T Operation](op Operation) bool {
	_, is := op.(T)
	return is
}

func (r Recipe) upToLast(matches func(Operation) bool) Recipe {
	for len(r) > 0 && !matches(r[len(r)-1]) {
		r = r[:len(r)-1]
	}
	return r
}
