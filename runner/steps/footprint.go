package steps

import (
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/step"
)

// footprint counts the numbers that one pipeline holds. They are floats, since products of shapes can overflow.
// The factors are copies that are alive at once, rounded to fit measured peaks.
type footprint struct {
	// raw and preprocessed are those of all views, and widest those of the view with most features, after its recipe.
	raw, preprocessed, widest float64
	// working is what a recipe or the estimator takes while it learns.
	working float64
	// loadings and scores are the sizes of those tables, over all views.
	loadings, scores float64
}

// footprintOf takes a pipeline without an estimator for its recipes alone.
func footprintOf(data *step.Data, p fit.Pipeline) (f footprint) {
	rows := float64(data.Train.Len())
	widths := make([]float64, len(p.Recipes))
	features, most := 0.0, 0.0
	for view, recipe := range p.Recipes {
		columns := float64(len(data.Views[view].Features))
		var working float64
		widths[view], working = recipeFootprint(recipe, rows, columns)
		features += columns
		if columns > most {
			most = columns
			f.widest = rows * widths[view]
		}
		f.working = max(f.working, working)
		if len(recipe) > 0 {
			f.preprocessed += rows * widths[view]
		}
	}
	f.raw = rows * features
	if p.Estimator != nil {
		k := float64(p.Params.Dimensions())
		f.working = max(f.working, estimatorFootprint(p, rows, widths))
		f.loadings = features * k
		f.scores = rows * float64(len(widths)) * k
	}
	return f
}

// recipeFootprint returns the most columns that a recipe can give, and the numbers that it works with.
func recipeFootprint(recipe prep.Recipe, rows, columns float64) (width, working float64) {
	width = columns
	for i, op := range recipe {
		if i > 0 {
			working = max(working, rows*width) // The last operation's output.
		}
		switch op := op.(type) {
		case *prep.TopVariance:
			width = min(width, float64(op.Count))
		case *prep.PCA:
			rank := min(rows, width)
			working = max(working, 3*rank*rank)
			width = rank
			if op.Components >= 1 {
				width = min(rank, op.Components)
			}
		}
	}
	return width, working
}

// estimatorFootprint is the copies of the views that one fit makes, and the square matrices that it decomposes.
func estimatorFootprint(p fit.Pipeline, rows float64, widths []float64) float64 {
	var copies, order float64
	for view, width := range widths {
		params := p.Params.View(view)
		landmarks, isKernel := params["n_inducing"].(int)
		knots, isSpline := params["n_knots"].(int)
		switch {
		case p.Estimator.Solves:
			order += min(rows, width)
			if width > rows {
				copies += rows * width
			}
			continue
		case isKernel:
			order += min(rows, float64(landmarks))
		case isSpline:
			order += min(rows, width*float64(knots))
		}
		copies += 2 * rows * width // One that is sent to the plugin, and its own.
	}
	return copies + 3.5*order*order
}

// resample is what a batch takes that cuts its own rows from the data, and fits the pipeline to them.
func (f footprint) resample() float64 { return f.raw + f.preprocessed + f.working }

// model is what every step with a model holds: the views, and its tables as they are encoded and decoded.
func (f footprint) model() float64 { return f.preprocessed + 8*(f.loadings+f.scores) }
