package steps

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/sdk"
)

// footprint counts the numbers that one pipeline holds. They are floats, since products of shapes can overflow.
// The factors are copies that are alive at once, rounded to fit measured peaks.
type footprint struct {
	// raw and preprocessed are those of all views, and fitted those that an estimator sees, with a recipe or without.
	raw, preprocessed, fitted float64
	// working is what a recipe or the estimator takes while it learns, and stored what the recipes keep.
	working, stored float64
	// loadings and scores are the sizes of those tables, over all views. An outcome's predictions count as scores.
	loadings, scores float64
	// rotated is the size of the views' coordinates along their principal directions, and tall that of the views with more rows than columns.
	// directions counts the features' loadings on those.
	rotated, tall, directions float64
	// inPlace is set if a split's recipes overwrite its rows.
	inPlace bool
}

// footprintOf takes a pipeline without an estimator for its recipes alone.
func footprintOf(data *step.Data, p fit.Pipeline) (f footprint) {
	rows := float64(data.Train.Len())
	widths := make([]float64, len(p.Recipes))
	features := 0.0
	f.inPlace = true
	for view, recipe := range p.Recipes {
		columns := float64(len(data.Views[view].Features))
		own, raw := viewFootprint(data, view, recipe)
		f.raw += raw
		widths[view] = own.width
		features += columns
		f.fitted += rows * own.width
		f.working = max(f.working, own.working)
		f.stored += own.stored
		f.preprocessed += own.kept
		f.inPlace = f.inPlace && !recipe.ReadsRaw()
		f.rotated += rows * min(rows, own.width)
		f.directions += columns * min(rows, own.width)
		if own.width < rows/3 {
			f.tall += rows * own.width
		}
	}
	if p.Estimator != nil {
		k := float64(p.Params.Dimensions())
		f.working = max(f.working, estimatorFootprint(p, rows, widths))
		f.loadings = features * k
		f.scores = rows * float64(len(widths)) * k
		if data.Target != nil {
			f.scores += rows * float64(len(data.Target.Classes))
		}
	}
	return f
}

// viewFootprint also counts the numbers in a copy of the view's rows.
func viewFootprint(data *step.Data, view int, recipe prep.Recipe) (n recipeNumbers, raw float64) {
	x := data.Train.X[view]
	rows, raw := float64(data.Train.Len()), float64(matrix.Bytes(x))/8
	if !matrix.IsSparse(x) {
		return recipeFootprint(recipe, data.Train.Samples, rows, float64(matrix.Width(x))), raw
	}
	rest := recipe[len(recipe.WhileSparse()):]
	n = recipeFootprint(rest, data.Train.Samples, rows, float64(data.SparseWidth(view, recipe)))
	n.kept = max(n.kept, rows*n.width)
	n.working += raw // The features for the loadings.
	if slices.ContainsFunc(rest, prep.IsA[*prep.Combat]) {
		n.working += 2 * rows * float64(matrix.Width(x)) // Those are then dense.
	}
	return n, raw
}

// recipeNumbers are one view's. width is the most columns that its recipe can give, and kept the rows that it leaves.
type recipeNumbers struct{ width, kept, working, stored float64 }

func recipeFootprint(recipe prep.Recipe, samples *table.Frame, rows, columns float64) (n recipeNumbers) {
	n.width = columns
	for i, op := range recipe {
		if i > 0 && !op.Traits().Linear {
			n.working = max(n.working, rows*n.width) // The last operation's output.
		}
		switch op := op.(type) {
		case *prep.TopVariance:
			n.working = max(n.working, min(float64(i), 1)*rows*n.width)
			n.width = min(n.width, float64(op.Count))
		case *prep.RankNormal:
			n.stored += rows * n.width
		case *prep.Combat:
			// A shift and a factor for each batch, and twice as much while they are estimated.
			columns := floats.Sum(lists.Map(recipe[i : i+1].Covariates()[0].Sizes(samples), func(size int) float64 { return float64(size) }))
			n.working = max(n.working, 4*columns*n.width)
			n.stored += 2 * columns * n.width
		case *prep.RegressOut:
			// The levels of the largest confound need no columns.
			sizes := lists.Map((*prep.Covariates)(op).Sizes(samples), func(size int) float64 { return float64(size) })
			dense := floats.Sum(sizes) - slices.Max(append(sizes, 0))
			n.working = max(n.working, 3*dense*(rows+dense))
			n.stored += floats.Sum(sizes) * n.width
		case *prep.PCA:
			rank := min(rows, n.width)
			n.working = max(n.working, 3*rank*rank)
			n.kept += min(float64(i), 1) * rows * n.width // They are the features of the loadings.
			if op.Components >= 1 {
				rank = min(rank, op.Components)
			}
			n.stored += n.width * rank
			n.width = rank
		}
	}
	if len(recipe) > 0 {
		n.kept += rows * n.width
	}
	return n
}

// schemeNumbers is what a test holds of so many columns of confounds: their design, several bases, and the work of finding those.
func schemeNumbers(rows, columns int) float64 {
	return float64(columns) * (6*float64(rows) + 4*float64(columns))
}

// estimatorFootprint is the copies of the views that one fit makes, and the square matrices that it decomposes.
func estimatorFootprint(p fit.Pipeline, rows float64, widths []float64) float64 {
	var copies, order float64
	for view, width := range widths {
		if p.Estimator.Solves {
			order += min(rows, width)
			if width > rows {
				copies += rows * width
			}
			continue
		}
		order += min(rows, basisSize(p.Estimator.Spec, p.Params.View(view), width))
		copies += 2 * rows * width // One that is sent to the plugin, and its own.
		if !p.Estimator.Linear && width > rows {
			copies += 4 * rows * width // Such a model is about as large as the view, and is saved.
		}
	}
	return copies + 3.5*order*order
}

// basisSize counts the basis functions that an estimator declares for a view of this width.
func basisSize(spec sdk.Spec, params sdk.Params, width float64) (size float64) {
	for _, param := range spec.Params {
		count, _ := params[param.Name].(int) // One that is unset counts as 0.
		switch param.Basis {
		case sdk.BasisPerView:
			size += float64(count)
		case sdk.BasisPerFeature:
			size += float64(count) * width
		}
	}
	return size
}

// resample is what a batch takes that cuts its own rows from the data, and fits the pipeline to them.
func (f footprint) resample() float64 {
	if f.inPlace {
		return churn + f.raw + f.working
	}
	return churn + f.raw + f.preprocessed + f.working
}

// churn is what a long series of fits takes besides: its batches, its results on their way to the cache, and more garbage.
const churn = 5 << 20

// recipes is what every step with those holds: the views, and what was learnt, as it is encoded and decoded.
func (f footprint) recipes() float64 { return f.preprocessed + resultCopies*f.stored }

// model is what every step with a model holds. Its file has the recipes again.
func (f footprint) model() float64 { return f.recipes() + 2*f.stored + 8*(f.loadings+f.scores) }

// smallerData is the advice for a step whose data are too large for the memory.
const smallerData = "keep fewer features, as top_variance and pca do, or fewer rows"

// resultCopies is how often a result is in memory as it is encoded and decoded.
const resultCopies = 4

// needOf turns counts of numbers into bytes: those that a step holds throughout, and those of each batch of its fits.
func needOf(shared, batch float64, remedy string) local.Need {
	bytes := func(numbers float64) int64 { return int64(min(8*numbers, 1<<60)) }
	return local.Need{Shared: bytes(shared), Batch: bytes(batch), Remedy: remedy}
}

// withRepeats is [needOf] with further numbers, which grow with the count of permutations or resamples.
// Its remedy, to lower that count, is given only if they are the larger part.
func withRepeats(shared, batch, repeats float64, remedy string) local.Need {
	if repeats < shared+batch {
		remedy = smallerData
	}
	return needOf(shared+repeats, batch, remedy)
}

// candidateFootprints are those of all pipelines that a node's model can turn out to have, from the smallest up.
func candidateFootprints(n *step.Node) (all []footprint) {
	if n.Model.Search == nil {
		return []footprint{modelFootprint(n)}
	}
	for _, pipeline := range n.Model.Search.Settings.(*Search).candidates() {
		all = append(all, footprintOf(n.Source.Data, pipeline))
	}
	if all == nil {
		return []footprint{{}} // The search will say why it has no candidate.
	}
	slices.SortFunc(all, func(a, b footprint) int { return cmp.Compare(a.resample(), b.resample()) })
	return all
}

func largestFootprint(n *step.Node) footprint {
	all := candidateFootprints(n)
	return all[len(all)-1]
}

// modelFootprint takes the smallest candidate while a search has no winner, so as to refuse nothing that could fit.
func modelFootprint(n *step.Node) footprint {
	if n.Model.Search != nil && n.Model.Search.Result == nil {
		return candidateFootprints(n)[0]
	}
	pipeline, err := n.Model.Pipeline()
	if err != nil {
		return footprint{} // The step will report it.
	}
	return footprintOf(n.Source.Data, pipeline)
}

// nullNumbers is what a test holds for each permutation: its correlations and a statistic.
func nullNumbers(n *step.Node) float64 {
	return resultCopies * float64(slices.Max(append(dimensionsOf(n), 1))+1)
}
