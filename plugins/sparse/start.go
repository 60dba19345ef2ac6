package sparse

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// A start is the leading solutions of Av = lambda Bv, where A holds the
// covariances between views and B is block diagonal.
type startKind int

const (
	// covarianceStart has B = I.
	covarianceStart startKind = iota
	// correlationStart has B_i halfway between S_ii and its undeflated diagonal.
	correlationStart
	startKinds
)

// start returns the k leading vectors on the undeflated views: for each view, a
// row per vector and a column per feature. The scale of each row is arbitrary
// but positive, and a row is zero if the views have nothing left in common.
func (pr *problem) start(ctx context.Context, kind startKind, k int) ([]*mat.Dense, error) {
	if pr.compressed {
		return startOf(ctx, pr.views, kind, k)
	}
	roots := make([]*mat.Dense, len(pr.views))
	for i, state := range pr.states {
		roots[i] = reorder(state.roots[kind](), pr.orders[i])
	}
	return startFromRoots(ctx, pr.views, roots, kind, k)
}

// startOf is [problem.start] on any views, such as deflated ones.
func startOf(ctx context.Context, views []design, kind startKind, k int) ([]*mat.Dense, error) {
	roots := make([]*mat.Dense, len(views))
	for i, x := range views {
		roots[i] = x.root(kind)
	}
	return startFromRoots(ctx, views, roots, kind, k)
}

// root returns R with R'R = X B^-1 X', up to a factor common to all views. It
// has no more rows than X has rows or features, however wide X is.
func (x design) root(kind startKind) *mat.Dense {
	root := x.columns
	if kind == correlationStart {
		root = numeric.ScaleRows(mat.DenseCopyOf(root), numeric.Reciprocals(1, x.norms))
	}
	if x.features() > x.length() {
		root = mat.DenseCopyOf(squareRoot(numeric.Gram(root, nil)).T())
	}
	if kind == correlationStart {
		b := numeric.RowGram(root, nil)
		for j := range b.SymmetricDim() {
			b.SetSym(j, j, b.At(j, j)+1)
		}
		factor, _ := lapack64.Potrf(b.RawSymmetric()) // no eigenvalue is below 1
		blas64.Trsm(blas.Left, blas.Trans, 1, factor, root.RawMatrix())
	}
	return root
}

func startFromRoots(ctx context.Context, views []design, roots []*mat.Dense, kind startKind, k int) ([]*mat.Dense, error) {
	whitened := make([]design, len(roots))
	vectors := make([]*mat.Dense, len(views))
	for i, root := range roots {
		whitened[i] = design{root, make([]float64, root.RawMatrix().Rows)}
		vectors[i] = mat.NewDense(k, views[i].features(), nil)
	}
	leading := leadingScores
	if len(views) == 2 {
		leading = leadingPairScores
	}
	scores, err := leading(ctx, whitened, k)
	if err != nil {
		return nil, err
	}
	// The eigenproblem gives v_i as a multiple of B_i^-1 X_i't, t being the sum
	// of the other views' scores. Woodbury's identity applies the inverse.
	target, explained := make([]float64, views[0].length()), make([]float64, views[0].length())
	for d, z := range scores {
		for i, x := range views {
			v := vectors[i].RawRowView(d)
			sumOthers(target, z, i)
			if kind == covarianceStart {
				x.project(v, target)
				continue
			}
			whitened[i].smooth(explained, target, make([]float64, whitened[i].features()))
			floats.Sub(target, explained)
			x.project(v, target)
			for j, factor := range numeric.Reciprocals(1, x.norms) {
				v[j] = v[j] * factor * factor
			}
		}
	}
	return vectors, nil
}

// smooth sets dst to XX't, using a scratch value per feature.
func (x design) smooth(dst, t, scratch []float64) {
	x.project(scratch, t)
	x.score(dst, scratch)
}

// sumOthers sets dst to the sum of all scores but view i's.
func sumOthers(dst []float64, scores [][]float64, i int) {
	clear(dst)
	for l, z := range scores {
		if l != i {
			floats.Add(dst, z)
		}
	}
}

// leadingScores returns the scores, by vector and view, of up to k leading
// eigenvectors of the products between views.
func leadingScores(ctx context.Context, views []design, k int) ([][][]float64, error) {
	offsets := make([]int, len(views)+1)
	for i, x := range views {
		offsets[i+1] = offsets[i] + x.features()
	}
	length, order := views[0].length(), offsets[len(views)]
	scoresOf := func(dst [][]float64, stacked []float64) [][]float64 {
		for i, x := range views {
			x.score(dst[i], stacked[offsets[i]:offsets[i+1]])
		}
		return dst
	}
	z, target := newVectors(len(views), length), make([]float64, length)
	_, vectors, err := numeric.TopEigenOf(ctx, func(dst, stacked []float64) {
		scoresOf(z, stacked)
		for i, x := range views {
			sumOthers(target, z, i)
			x.project(dst[offsets[i]:offsets[i+1]], target)
		}
	}, order, min(k, order))
	if err != nil {
		return nil, err
	}
	scores := make([][][]float64, min(k, order))
	for d := range scores {
		scores[d] = scoresOf(newVectors(len(views), length), mat.Col(nil, d, vectors))
	}
	return scores, nil
}

// leadingPairScores is leadingScores for two views, up to the scale of each
// score. Squaring the operator halves both its order and the iterations.
func leadingPairScores(ctx context.Context, views []design, k int) ([][][]float64, error) {
	small := 0
	if views[1].features() < views[0].features() {
		small = 1
	}
	x, other := views[small], views[1-small]
	scratch := make([]float64, other.features())
	scoresOf := func(dst [][]float64, a []float64) [][]float64 {
		x.score(dst[small], a)
		other.smooth(dst[1-small], dst[small], scratch)
		return dst
	}
	z, k := newVectors(2, x.length()), min(k, x.features())
	_, vectors, err := numeric.TopEigenOf(ctx, func(dst, a []float64) {
		x.project(dst, scoresOf(z, a)[1-small])
	}, x.features(), k)
	if err != nil {
		return nil, err
	}
	scores := make([][][]float64, k)
	for d := range scores {
		scores[d] = scoresOf(newVectors(2, x.length()), mat.Col(nil, d, vectors))
	}
	return scores, nil
}

func newVectors(count, length int) [][]float64 {
	vectors := make([][]float64, count)
	for i := range vectors {
		vectors[i] = make([]float64, length)
	}
	return vectors
}
