"""Times a study of sparse counts beside the same steps in SciPy, as whole processes.

Usage: python bench/counts.py, after make build. It needs 3 GB of memory.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, sparse

CELLS, GENES, COUNTED, PROTEINS = 50_000, 20_000, 600, 100
KEPT, SHRINKAGE, FOLDS, ROUNDS = 1000, 0.1, 3, 3

FLOW = f"""version: 1
data:
  cells: {{views: {{rna: counts.npz, protein: protein.npy}}}}
steps:
  clean:
    type: preprocess
    ops:
      - total_sum: {{total: 10000, views: [rna]}}
      - log1p: {{views: [rna]}}
      - top_variance: {{count: {KEPT}, views: [rna]}}
  model: {{type: fit, input: clean, estimator: rCCA, params: {{c: {SHRINKAGE}}}, cv: {FOLDS}}}
"""


def simulate() -> None:
    rng = np.random.default_rng(0)
    genes = np.concatenate([np.sort(rng.choice(GENES, COUNTED, replace=False)).astype("i4") for _ in range(CELLS)])
    values = rng.geometric(0.6, size=len(genes)).astype("f4")
    counts = sparse.csr_array((values, genes, np.arange(CELLS + 1, dtype="i4") * COUNTED), shape=(CELLS, GENES))
    sparse.save_npz("counts.npz", counts)
    signal = counts[:, :2000] @ rng.normal(size=(2000, PROTEINS))
    np.save("protein.npy", 0.02 * signal + rng.normal(size=(CELLS, PROTEINS)))
    Path("flow.yaml").write_text(FLOW)


def fit(x: Any, y: Any) -> tuple[Any, Any, Any]:
    """Return the kept genes, and the weights of both views."""
    n = len(y)
    means = np.bincount(x.indices, x.data, GENES) / n
    kept = np.sort(np.argsort(means**2 - np.bincount(x.indices, x.data**2, GENES) / n)[:KEPT])
    a, b = x[:, kept].toarray(), y - y.mean(axis=0)
    a -= means[kept]
    left, right = (
        linalg.cholesky((1 - SHRINKAGE) * (v.T @ v) / (n - 1) + SHRINKAGE * np.eye(len(v.T))) for v in (a, b)
    )
    whitened = linalg.solve_triangular(left, linalg.solve_triangular(right, b.T @ a, trans="T").T, trans="T")
    u, _, vt = linalg.svd(whitened, full_matrices=False)
    return kept, linalg.solve_triangular(left, u[:, 0]), linalg.solve_triangular(right, vt[0])


def peer() -> None:
    """Fit each fold and all rows. Unlike ccaflow, this checks nothing, finds no loadings and writes no results."""
    x, y = sparse.load_npz("counts.npz").astype(float), np.load("protein.npy")
    x.data = np.log1p(x.data * np.repeat(1e4 / x.sum(axis=1), np.diff(x.indptr)))
    folds = np.random.default_rng(0).permutation(CELLS) % FOLDS
    for fold in range(FOLDS):
        test = folds == fold
        kept, a, b = fit(x[~test], y[~test])
        print(np.corrcoef(x[test][:, kept] @ a, y[test] @ b)[0, 1])
    fit(x, y)


def measure(command: list[str], folder: str) -> tuple[float, float]:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def main() -> None:
    script = [sys.executable, os.path.abspath(__file__)]
    commands = {
        "ccaflow": [os.path.abspath("bin/ccaflow"), "run", "flow.yaml", "--no-cache", "-q"],
        "SciPy": [*script, "peer"],
    }
    with tempfile.TemporaryDirectory() as folder:
        measure([*script, "simulate"], folder)
        rounds = [[measure(command, folder) for command in commands.values()] for _ in range(ROUNDS)]
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, peaks = zip(*runs, strict=True)
        print(f"{name}: {statistics.median(seconds):.1f} s, {max(peaks):.0f} MB")


if __name__ == "__main__":
    {"peer": peer, "simulate": simulate, "main": main}[(sys.argv[1:] or ["main"])[0]]()
