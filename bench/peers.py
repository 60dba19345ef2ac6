"""The baselines, each as a careful user would write it. Usage: peers.py NAME; it prints the answer as JSON.

A test's answer is followed by the first dimension's null correlations.
"""

import json
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any


def centred(x: Array) -> Array:
    return x - x.mean(axis=0)


def correlations(a: Array, b: Array) -> Array:
    a, b = centred(a), centred(b)
    return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))


def ridge_cca(x: Array, y: Array, cx: float, cy: float, k: int) -> tuple[Array, Array]:
    """Fit centred views by covariance, Cholesky and SVD."""
    from scipy.linalg import cholesky, solve_triangular, svd

    n = len(x) - 1
    lx, ly = (cholesky((1 - c) * (v.T @ v) / n + c * np.eye(v.shape[1]), lower=True) for v, c in ((x, cx), (y, cy)))
    half = solve_triangular(lx, x.T @ y / n, lower=True)
    u, _, vt = svd(solve_triangular(ly, half.T, lower=True).T, full_matrices=False)
    return solve_triangular(lx.T, u[:, :k]), solve_triangular(ly.T, vt[:k].T)


def permutations(x: Array, y: Array) -> Array:
    x, y = centred(x), centred(y)
    units, rng = [v / np.linalg.norm(v, axis=0) for v in (x, y)], np.random.default_rng(0)

    def fit(order: Array) -> tuple[Array, Array]:
        wx, wy = ridge_cca(x, y[order], 0.1, 0.1, 5)
        scores = [x @ wx, y @ wy]
        loadings = [u.T @ (z / np.linalg.norm(z, axis=0)) for u, z in zip(units, scores, strict=True)]
        return correlations(scores[0], scores[1][order]), np.vstack(loadings)

    observed, loadings = fit(np.arange(len(x)))
    reached, firsts = np.zeros(loadings.shape), []
    for _ in range(1000):
        permuted, null = fit(rng.permutation(len(x)))
        firsts.append(permuted[0])
        u, _, vt = np.linalg.svd(null.T @ loadings)
        reached += abs(null @ u @ vt) >= abs(loadings)
    return np.r_[observed, firsts]


def whitened(x: Array, y: Array) -> Array:
    """The same test by an expert who whitens once and does without loadings."""
    from scipy.linalg import cholesky, eigh, solve_triangular

    n, rng = len(x) - 1, np.random.default_rng(0)
    a, b = (
        solve_triangular(cholesky(0.9 * (v.T @ v) / n + 0.1 * np.eye(v.shape[1]), lower=True), v.T, lower=True).T.copy()
        for v in (centred(x), centred(y))
    )
    aa, bb = a.T @ a, b.T @ b

    def fit(order: Array) -> Array:
        cross = a.T @ b[order]
        v = eigh(cross.T @ cross, subset_by_index=[b.shape[1] - 5, b.shape[1] - 1])[1][:, ::-1]
        u = cross @ v
        return (u * u).sum(axis=0) / np.sqrt((u * (aa @ u)).sum(axis=0) * (v * (bb @ v)).sum(axis=0))

    return np.r_[fit(np.arange(n + 1)), [fit(rng.permutation(n + 1))[0] for _ in range(1000)]]


def search(x: Array, y: Array, others: int) -> Array:
    """Return the test correlations of the best of 10 x others values of c."""
    scores = np.zeros((10, others, 5))
    for test in np.array_split(np.arange(len(x)), 5):
        train = [centred(np.delete(v, test, axis=0)) for v in (x, y)]
        for i, j in np.ndindex(10, others):
            wx, wy = ridge_cca(train[0], train[1], i / 10, j / others, 5)
            scores[i, j] += correlations(x[test] @ wx, y[test] @ wy) / 5
    return max(scores.reshape(-1, 5), key=np.mean)


def grid(x: Array, y: Array) -> Array:
    return search(x, y, 10).mean()


def most_significant(x: Array, y: Array) -> float:
    """Return the test correlation of the one-dimensional candidate whose studentised statistic is largest."""
    terms = np.zeros((10, len(x)))
    for test in np.array_split(np.arange(len(x)), 5):
        train = [centred(np.delete(v, test, axis=0)) for v in (x, y)]
        for i in range(10):
            wx, wy = ridge_cca(train[0], train[1], i / 10, 0, 1)
            u, v = centred(x[test] @ wx), centred(y[test] @ wy)
            terms[i, test] = (u * v).ravel() / (u.std() * v.std())
    return float(terms[np.argmax(terms.sum(axis=1) / np.linalg.norm(terms, axis=1))].mean())


def auto(x: Array, y: Array) -> Array:
    rng = np.random.default_rng(0)
    return np.r_[search(x, y, 1).mean(), [most_significant(x, y[rng.permutation(len(y))]) for _ in range(50)]]


def tall(x: Array, y: Array) -> Array:
    x -= x.mean(axis=0)
    y -= y.mean(axis=0)
    wx, wy = ridge_cca(x, y, 0.1, 0.1, 5)
    return correlations(x @ wx, y @ wy)


def splines(x: Array, y: Array) -> Array:
    from scipy.linalg import block_diag, eigh
    from sklearn.preprocessing import SplineTransformer

    basis = SplineTransformer(n_knots=5, knots="quantile", include_bias=False)
    joined = centred(np.hstack([basis.fit_transform(v) for v in (x, y)]))
    s, d = joined.T @ joined / (len(x) - 1), joined.shape[1] // 2
    within = block_diag(s[:d, :d], s[d:, d:])
    w = eigh(s - 0.01 / 2 * np.eye(2 * d), within, subset_by_index=[2 * d - 3, 2 * d - 1])[1][:, ::-1]
    return correlations(joined[:, :d] @ w[:d], joined[:, d:] @ w[d:])


def trees(*views: Array) -> Array:
    import xgboost
    from scipy.linalg import eigh

    k, n, rng = 3, len(views[0]), np.random.default_rng(0)
    settings = {"max_depth": 5, "eta": 0.1, "subsample": 0.8, "colsample_bytree": 0.8, "min_child_weight": 5}
    data = [[xgboost.QuantileDMatrix(v) for _ in range(k)] for v in views]
    boosters = [[xgboost.Booster({**settings, "base_score": 0, "nthread": 1}, [m]) for m in row] for row in data]
    scores = [centred(v) / v.std(axis=0) @ np.linalg.qr(rng.normal(size=(v.shape[1], k)))[0] for v in views]
    scores = [0.01 * z / z.std(axis=0) for z in scores]
    for step in range(200):
        for i in range(2):
            z = [centred(s) for s in scores]
            gradient = z[i] @ (z[0].T @ z[0] + z[1].T @ z[1]) / (2 * (n - 1)) - z[0] - z[1] + (step < 100) * z[i]
            for d, (booster, matrix) in enumerate(zip(boosters[i], data[i], strict=True)):
                booster.boost(matrix, step, grad=gradient[:, d], hess=np.ones(n))
                scores[i][:, d] = booster.predict(matrix, output_margin=True)
    a, b = (centred(s) for s in scores)
    rotation = eigh((a + b).T @ (a + b), a.T @ a + b.T @ b)[1][:, ::-1]
    return correlations(a @ rotation, b @ rotation)


def kernels() -> dict[str, float]:
    """GFLOP/s at best, on the shapes of the Go benchmarks that have these names."""
    rng = np.random.default_rng(0)
    a, b, x, w, z = (rng.normal(size=s) for s in ((4000, 480), (4000, 480), (2000, 240), (240, 5), (2000, 5)))

    def rate(flops: float, product: Callable[[], Array]) -> float:
        return flops / min(timeit.repeat(product, number=1, repeat=20)) / 1e9

    return {
        "BLAS/GEMM/kernel": rate(2 * 4000 * 480**2, lambda: a.T @ b),
        "BLAS/SYRK/kernel": rate(4000 * 480**2, lambda: a.T @ a),
        "Products/CenteredMul/k=5": rate(2 * 2000 * 240 * 5, lambda: x @ w),
        "Products/CenteredCross/k=5": rate(2 * 2000 * 240 * 5, lambda: x.T @ z),
    }


def floor() -> float:
    """The median seconds of the one product that a permutation cannot do without."""
    x, y = np.load("a.npy"), np.load("b.npy")
    return float(np.median(timeit.repeat(lambda: x.T @ y, number=1, repeat=1000)))


if __name__ == "__main__":
    if sys.argv[1] in ("kernels", "floor"):
        print(json.dumps(globals()[sys.argv[1]]()))
    else:
        print(json.dumps(np.ravel(globals()[sys.argv[1]](np.load("a.npy"), np.load("b.npy"))).tolist()))
