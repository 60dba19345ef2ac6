package prep

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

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

// Confounds returns the recipe's regress_out operations.
func (r Recipe) Confounds() []*RegressOut {
	var found []*RegressOut
	for _, op := range r {
		if regress, ok := op.(*RegressOut); ok {
			found = append(found, regress)
		}
	}
	return found
}

// Learn fits the recipe to training rows, and returns those rows as it leaves them.
func (r Recipe) Learn(x *mat.Dense, samples *table.Frame) (Fitted, *mat.Dense, error) {
	fitted := make(Fitted, len(r))
	for i, op := range r {
		var err error
		if fitted[i], err = op.learn(x, samples); err == nil {
			x, err = fitted[i].apply(x, samples)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", op.Name(), err)
		}
	}
	return fitted, x, nil
}
