"""The fastest NumPy that we could write for each study. Usage: study_peers.py KIND COUNT SETTINGS, in its folder.

It prints JSON: the seconds of set-up and of one permutation or resample, and each one's value.
The tests are of dimension 1 alone, with shuffles inside ten strata.
"""

import json
import sys
import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

Array = Any
Draw = Callable[[], float]
RNG = np.random.default_rng(0)


def load(settings: dict[str, Any]) -> tuple[list[Array], Array, Array]:
    """Return the views, the confounds with an intercept, and the outcome."""
    views = [np.load(path) for path in sorted(Path().glob("v*.npy"))]
    samples = np.genfromtxt("samples.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    columns = [np.ones(len(samples))]
    for name in settings["confounds"]:
        values = samples[name]
        columns += [values] if values.dtype.kind == "f" else [values == level for level in np.unique(values)[1:]]
    return views, np.column_stack(columns), samples["group"] == "a"


def prepare(x: Array, confounds: Array, train: Array) -> Array:
    """All rows, freed of the confounds and standardised as the training rows say."""
    x = x - confounds @ (np.linalg.pinv(confounds[train]) @ x[train])
    x /= x[train].std(axis=0, ddof=1)
    return x


def rotate(x: Array, train: Array, most: int | None) -> tuple[Array, Array]:
    """All rows along the training rows' principal directions, and the variances there."""
    own = x[train]
    wide = own.shape[1] > len(own)
    values, vectors = np.linalg.eigh(own @ own.T if wide else own.T @ own)
    kept = np.flatnonzero(values > 1e-9 * values[-1])[::-1][:most]
    values, vectors = values[kept], vectors[:, kept]
    return (x @ own.T) @ (vectors / np.sqrt(values)) if wide else x @ vectors, values / (len(own) - 1)


def folds_of(rows: int, repeats: int) -> tuple[list[Array], list[Array]]:
    """Return the rows of each stratum, and which strata each fold tests."""
    strata = [np.sort(part) for part in np.array_split(RNG.permutation(rows), 10)]
    return strata, [pair for _ in range(repeats) for pair in RNG.permutation(10).reshape(5, 2)]


def split(strata: list[Array], tested: Array) -> tuple[Array, Array]:
    train = np.concatenate([rows for s, rows in enumerate(strata) if s not in tested])
    return train, np.concatenate([strata[s] for s in tested])


def shuffle(strata: list[Array]) -> Array:
    order = np.empty(sum(map(len, strata)), dtype=int)
    for rows in strata:
        order[rows] = RNG.permutation(rows)
    return order


def add_terms(terms: Array, test: Array, scores: list[Array]) -> None:
    scores = [(z - z.mean()) / z.std() for z in scores]
    for z in scores:
        others = sum(scores) - z
        terms[test] += z * others / others.std()


def first_weights(crosses: dict[tuple[int, int], Array], ranks: list[int]) -> list[Array]:
    if len(ranks) == 2:
        m = crosses[0, 1]
        v = eigh(m.T @ m, subset_by_index=[ranks[1] - 1] * 2)[1][:, 0]
        return [m @ v, v]
    ends = np.cumsum([0, *ranks])
    blocks = np.zeros((ends[-1], ends[-1]))
    for (i, j), m in crosses.items():
        blocks[ends[i] : ends[i + 1], ends[j] : ends[j + 1]] = m
    return list(np.split(eigsh(blocks + blocks.T, 1, which="LA", tol=1e-12)[1][:, 0], ends[1:-1]))


def whiten(x: Array, confounds: Array, train: Array, settings: dict[str, Any]) -> Array:
    rotated, variances = rotate(prepare(x, confounds, train), train, settings["components"])
    return rotated / np.sqrt((1 - settings["c"]) * variances + settings["c"])


def wide(settings: dict[str, Any]) -> Draw:
    """Each fold is whitened once."""
    views, confounds, _ = load(settings)
    strata, tests = folds_of(len(confounds), 3)
    splits = [split(strata, tested) for tested in tests]
    folds = [[whiten(x, confounds, train, settings) for x in views] for train, _ in splits]

    def draw() -> float:
        orders = [np.arange(len(confounds)), *(shuffle(strata) for _ in views[1:])]
        terms = np.zeros(len(confounds))
        for (train, test), whitened in zip(splits, folds, strict=True):
            rows = [y[order[train]] for y, order in zip(whitened, orders, strict=True)]
            crosses = {(i, j): rows[i].T @ rows[j] for i, j in combinations(range(len(rows)), 2)}
            weights = first_weights(crosses, [y.shape[1] for y in rows])
            add_terms(terms, test, [y[order[test]] @ w for y, order, w in zip(whitened, orders, weights, strict=True)])
        return float(terms.sum() / np.linalg.norm(terms))

    return draw


def tall(settings: dict[str, Any]) -> Draw:
    """One product for each stratum serves all folds."""
    views, confounds, _ = load(settings)
    strata, tests = folds_of(len(confounds), 3 if len(confounds) < 10_000 else 1)
    frames = [np.hstack([x, confounds]) for x in views]
    by_stratum = [frames[0][rows] for rows in strata]
    grams = [[frame[rows].T @ frame[rows] for rows in strata] for frame in frames]

    def whitening(own: list[Array], tested: Array) -> Array:
        gram, count = sum(g for s, g in enumerate(own) if s not in tested), confounds.shape[1]
        slopes = np.linalg.solve(gram[-count:, -count:], gram[-count:, :-count])
        residuals = np.vstack([np.eye(len(gram) - count), -slopes])
        scatter = residuals.T @ gram @ residuals
        scales = np.diag(scatter) ** -0.5
        values, vectors = np.linalg.eigh(scatter * np.outer(scales, scales))
        return residuals * scales @ vectors / np.sqrt((1 - settings["c"]) * values + settings["c"])

    maps = [[whitening(own, tested) for own in grams] for tested in tests]

    def draw() -> float:
        order, terms = shuffle(strata), np.zeros(len(confounds))
        moved = [frames[1][order[rows]] for rows in strata]
        products = [a.T @ b for a, b in zip(by_stratum, moved, strict=True)]
        for tested, (left, right) in zip(tests, maps, strict=True):
            m = left.T @ (sum(p for s, p in enumerate(products) if s not in tested) @ right)
            u, v = first_weights({(0, 1): m}, list(m.shape))
            sides = ((by_stratum, left @ u), (moved, right @ v))
            scores = [np.concatenate([parts[s] @ w for s in tested]) for parts, w in sides]
            add_terms(terms, split(strata, tested)[1], scores)
        return float(terms.sum() / np.linalg.norm(terms))

    return draw


def diablo(views: list[Array], outcome: Array, keep: int) -> list[Array]:
    """The first directions for two classes. The views have a row for each feature."""

    def direction(x: Array, target: Array) -> tuple[Array, Array]:
        g = x @ target
        top = np.argpartition(abs(g), -keep - 1)[-keep - 1 :]
        w = np.zeros(len(g))
        w[top] = np.sign(g[top]) * (abs(g[top]) - abs(g[top]).min())
        w /= np.linalg.norm(w)
        return w, w[top] @ x[top]

    u = np.sqrt(2) * (outcome - outcome.mean()) / outcome.std(ddof=1)
    weights, scores = map(list, zip(*(direction(x, u) for x in views), strict=True))
    for _ in range(500):
        moved = 0.0
        for i, x in enumerate(views):
            w, scores[i] = direction(x, u + 0.1 * (sum(scores) - scores[i]))
            moved, weights[i] = max(moved, float(np.linalg.norm(w - weights[i]))), w
        if moved < 1e-6:
            break
    return weights


def signature(settings: dict[str, Any]) -> Draw:
    """The test of the views' link, which repeats the search. That of the outcome would cost twice as much again."""
    views, confounds, outcome = load(settings)
    strata, tests = folds_of(len(confounds), 1)
    splits = [split(strata, tested) for tested in tests]
    folds = [[prepare(x, confounds, train) for x in views] for train, _ in splits]

    def draw() -> float:
        orders = [np.arange(len(confounds)), *(shuffle(strata) for _ in views[1:])]
        terms = np.zeros((len(settings["keep"]), len(confounds)))
        for (train, test), prepared in zip(splits, folds, strict=True):
            rows = [x[order[train]].T for x, order in zip(prepared, orders, strict=True)]
            tested = [x[order[test]] for x, order in zip(prepared, orders, strict=True)]
            for own, keep in zip(terms, settings["keep"], strict=True):
                weights = diablo(rows, outcome[train], keep)
                add_terms(own, test, [x @ w for x, w in zip(tested, weights, strict=True)])
        return float(max(terms.sum(axis=1) / np.linalg.norm(terms, axis=1)))

    return draw


def bootstrap(settings: dict[str, Any]) -> Draw:
    """Loadings of three dimensions from each resample's distinct rows, without weights or split halves."""
    views, confounds, _ = load(settings)

    def draw() -> float:
        rows, counts = np.unique(RNG.integers(len(confounds), size=len(confounds)), return_counts=True)
        roots = np.sqrt(counts)[:, None]
        span = np.linalg.qr(confounds[rows] * roots)[0]
        units, bases = [], []
        for view in views:
            x = view[rows]
            x *= roots
            x -= span @ (span.T @ x)
            x /= np.sqrt(np.einsum("ij,ij->j", x, x))
            units.append(x)
            bases.append(eigh(x @ x.T, subset_by_index=[len(x) - settings["components"], len(x) - 1])[1])
        left, _, right = np.linalg.svd(bases[0].T @ bases[1])
        loadings = [x.T @ (u @ w[:, :3]) for x, u, w in zip(units, bases, (left, right.T), strict=True)]
        return float(abs(loadings[0]).mean())

    return draw


def main() -> None:
    kind, count, began = sys.argv[1], int(sys.argv[2]), time.perf_counter()
    draw = {"wide": wide, "tall": tall, "signature": signature, "bootstrap": bootstrap}[kind](json.loads(sys.argv[3]))
    ready = time.perf_counter()
    values = [draw() for _ in range(count)]
    print(json.dumps({"set_up": ready - began, "each": (time.perf_counter() - ready) / count, "values": values}))


if __name__ == "__main__":
    main()
