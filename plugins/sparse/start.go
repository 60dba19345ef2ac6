package sparse

import (
	"context"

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

// start is k leading vectors. Candidates share it, so they must not change it.
type start struct {
	// weights has, for each view, a row per vector and a column per feature. The scale of each
	// row is arbitrary but positive, and a row is zero if the views have nothing left in common.
	weights []*mat.Dense
	// scores are the weights', by view and vector.
	scores [][][]float64
	// shares are those of [design.explainedShare].
	shares []float64
}

// start returns that of the undeflated views.
func (j *joined) start(ctx context.Context, kind startKind, k int) (*start, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	key := [2]int{int(kind), k}
	if known := j.starts[key]; known != nil {
		return known, nil
	}
	found, err := startFromRoots(ctx, j.views, j.roots(kind), kind, k)
	if err == nil {
		j.starts[key] = found
	}
	return found, err
}

func (j *joined) roots(kind startKind) []root {
	roots := make([]root, len(j.views))
	for i := range roots {
		roots[i] = j.root(i, kind)
	}
	return roots
}

func (j *joined) root(i int, kind startKind) root {
	if j.compressed {
		return j.views[i].root(kind)
	}
	return j.states[i].roots[kind]().reordered(j.orders[i])
}

// root stands in for a view X in a start. It has no more rows than X has rows or features, however wide X is.
type root struct {
	// plain is R with R'R = XX', where a correlation start takes columns of length 1.
	plain *mat.Dense
	// white is R with R'R = X B^-1 X', up to a factor common to all views.
	white *mat.Dense
}

func (x design) root(kind startKind) root {
	plain := x.columns
	if kind == correlationStart {
		plain = numeric.ScaleRows(mat.DenseCopyOf(plain), numeric.Reciprocals(1, x.norms))
	}
	if x.features() > x.length() {
		plain = mat.DenseCopyOf(squareRoot(numeric.Scatter(plain, nil, plain, nil, nil)).T())
	}
	return whiten(plain, kind)
}

func whiten(plain *mat.Dense, kind startKind) root {
	if kind == covarianceStart {
		return root{plain, plain}
	}
	b := numeric.RowGram(plain, nil)
	for j := range b.SymmetricDim() {
		b.SetSym(j, j, b.At(j, j)+1)
	}
	white := mat.DenseCopyOf(plain)
	factor, _ := lapack64.Potrf(b.RawSymmetric()) // no eigenvalue is below 1
	// Forward substitution with the upper factor's transpose, several times as fast as gonum's.
	var (
		earlier []int
		weights []float64
	)
	for j := range factor.N {
		weights = weights[:0]
		for _, i := range earlier {
			weights = append(weights, -factor.Data[i*factor.Stride+j])
		}
		numeric.AddRows(white.RawRowView(j), white, earlier, weights)
		floats.Scale(1/factor.Data[j*factor.Stride+j], white.RawRowView(j))
		earlier = append(earlier, j)
	}
	return root{plain, white}
}

func (r root) reordered(order []int) root {
	plain := reorder(r.plain, order)
	if r.white == r.plain {
		return root{plain, plain}
	}
	return root{plain, reorder(r.white, order)}
}

// deflated is the root of the view with z regressed out, which needs no pass over the view.
func (r root) deflated(z []float64, kind startKind) root {
	x := design{columns: mat.DenseCopyOf(r.plain)}
	x.norms = make([]float64, x.columns.RawMatrix().Rows)
	x.norms = x.currentNorms()
	x.deflate(make([]float64, x.features()), z)
	return whiten(x.columns, kind)
}

func startFromRoots(ctx context.Context, views []design, roots []root, kind startKind, k int) (*start, error) {
	whitened := make([]design, len(roots))
	vectors := make([]*mat.Dense, len(views))
	for i, root := range roots {
		whitened[i] = designOf(root.white)
		vectors[i] = mat.NewDense(k, views[i].features(), nil)
	}
	scores, err := leadingScores(ctx, whitened, nil, kind, k)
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
	found := &start{weights: vectors}
	for i, x := range views {
		own := newVectors(k, x.length())
		for d, z := range own {
			x.score(z, vectors[i].RawRowView(d))
		}
		found.scores = append(found.scores, own)
		found.shares = append(found.shares, x.explainedShare(own))
	}
	return found, nil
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

// sumLinked is sumOthers with each score times its view's link to view i. Nil links are all 1.
func sumLinked(dst []float64, scores [][]float64, links *mat.Dense, i int) {
	if links == nil {
		sumOthers(dst, scores, i)
		return
	}
	clear(dst)
	for l, z := range scores {
		numeric.Axpy(dst, links.At(i, l), z)
	}
}

// leadingScores returns the scores, by vector and view, of up to k leading
// eigenvectors of the products between views, each times any link.
func leadingScores(ctx context.Context, views []design, links *mat.Dense, kind startKind, k int) ([][][]float64, error) {
	if len(views) == 2 {
		return leadingPairScores(ctx, views, kind, k)
	}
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
			sumLinked(target, z, links, i)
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

// directOrder is the size up to which it is quicker to form a correlation start's operator.
// Its leading eigenvalues lie close together, so iterating takes long.
const directOrder = 160

// leadingPairScores is leadingScores for two views, up to the scale of each
// score. Squaring the operator halves both its order and the iterations.
func leadingPairScores(ctx context.Context, views []design, kind startKind, k int) ([][][]float64, error) {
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
	var (
		vectors *mat.Dense
		err     error
	)
	if kind == correlationStart && other.features() <= directOrder {
		_, vectors, err = numeric.TopEigen(numeric.RowGram(numeric.Mul(x.columns, other.columns.T()), nil), k)
	} else {
		apply := func(dst, a []float64) { x.project(dst, scoresOf(z, a)[1-small]) }
		_, vectors, err = numeric.TopEigenOf(ctx, apply, x.features(), k)
	}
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
