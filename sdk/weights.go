package sdk

import (
	"errors"

	"gonum.org/v1/gonum/mat"
)

// Weights returns a view's weights or, for a model without any, an error that
// names what it has instead.
func Weights(model Model, view int) (*mat.Dense, error) {
	const none = "this model is not linear and has no weights; use "
	switch m := model.(type) {
	case Weighted:
		return m.Weights(view), nil
	case Shaped:
		return nil, errors.New(none + "its shape functions (Shape)")
	case Ranked:
		return nil, errors.New(none + "its importances (Importance)")
	}
	return nil, errors.New(none + "the loadings of its scores (numeric.Loadings)")
}
