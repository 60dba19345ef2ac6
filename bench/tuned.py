"""Time the default test of a tuned model against another build of ccaflow and R's PMA, on one core. Linux only."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from race import CORES, ROOT, measure


class Workload(NamedTuple):
    shape: tuple[int, int, int]
    estimator: str
    dimensions: int
    grid: dict[str, list[float]]
    # The other build's. Ours makes five times as many, so that both run about as long.
    permutations: int
    method: str = "auto"


OMICS = (150, 200, 184)
WORKLOADS = {
    "wide": Workload((200, 20_000, 300), "PMDCCA", 2, {"tau": [0.1, 0.2, 0.3, 0.5]}, 20),
    "elastic-net": Workload(OMICS, "ElasticNetCCA", 2, {"alpha": [0.1, 0.3, 0.5, 1]}, 20),
    "pmd": Workload(OMICS, "PMDCCA", 3, {"tau": [i / 10 for i in range(1, 9)]}, 60),
    "ipls": Workload(OMICS, "IPLSCCA", 2, {"alpha": [0.05, 0.1, 0.2, 0.3]}, 60),
    "ridge": Workload((2000, 240, 76), "rCCA", 5, {}, 200),
    "ridge-cv": Workload((2000, 240, 76), "rCCA", 5, {}, 200, "cv"),
}


def simulate(shape: tuple[int, int, int]) -> list[Any]:
    """Wide views share two factors in 200 and 30 features. Others share five, in a fifth of theirs."""
    rng, (n, *widths) = np.random.default_rng(0), shape
    factors = rng.normal(size=(n, 5)) * [1, 0.8, 0.6, 0.45, 0.3]
    views = [rng.normal(size=(n, p)) for p in widths]
    for x, carriers in zip(views, (200, 30), strict=True):
        if widths[0] > 10 * n:
            x[:, :carriers] += factors[:, np.arange(carriers) % 2]
        else:
            x += factors @ (rng.normal(size=(5, x.shape[1])) * (rng.random((5, x.shape[1])) < 0.2))
    return views


def write(folder: Path, work: Workload, views: list[Any]) -> None:
    for name, x in zip("ab", views, strict=True):
        np.save(folder / f"{name}.npy", x)
        np.savetxt(folder / f"{name}.csv", x, delimiter=",")
    params = {"latent_dimensions": work.dimensions}
    model = {"type": "fit", "input": "clean", "estimator": work.estimator, "params": params | {"c": 0.1}}
    if work.grid:
        model |= {"type": "search", "params": params, "param_grid": work.grid}
    steps = {
        "clean": {"type": "preprocess", "ops": ["standardize"]},
        "model": model,
        "test": {"type": "permtest", "input": "model", "method": work.method},
    }
    data = {"study": {"views": {"a": "a.npy", "b": "b.npy"}}}
    (folder / "flow.yaml").write_text(json.dumps({"version": 1, "data": data, "steps": steps}))


def ccaflow(program: Path, folder: Path, permutations: int) -> float:
    """The seconds for 1,000 permutations, on the line through two whole processes that find only the model cached."""
    run = [str(program), "run", "flow.yaml", "--out", "run/results", "--cache", "run/cache"]

    def seconds(count: int) -> float:
        shutil.rmtree(folder / "run", ignore_errors=True)
        measure([*run, "--only", "model"], folder, CORES[:1])
        return measure([*run, "--set", f"steps.test.n_permutations={count}"], folder, CORES[:1]).seconds

    one = seconds(1)
    return one + 999 * (seconds(permutations) - one) / (permutations - 1)


def pma(folder: Path, work: Workload) -> float:
    """The same for PMA's fits to the folds of one permutation, which leaves out the features' test."""
    command = ["Rscript", str(ROOT / "bench/pma_folds.R"), *map(str, work.grid["tau"])]
    return 1000 * float(measure(command, folder, CORES[:1]).output)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.1f} min"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="another build of ccaflow")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--views", nargs=2, help="CSV files with a header and ids, for the workloads of 150 rows")
    options = parser.parse_args()
    print("| Workload | R's PMA | Other | Ours | Other / ours |\n" + "|---" * 5 + "|")
    for name in options.only:
        work = WORKLOADS[name]
        views = simulate(work.shape)
        if options.views and work.shape == OMICS:
            views = [np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:] for path in options.views]
        builds = [(options.other.resolve(), work.permutations), (ROOT / "bin/ccaflow", 5 * work.permutations)]
        with tempfile.TemporaryDirectory() as path:
            folder = Path(path)
            write(folder, work, views)
            rounds = [[ccaflow(program, folder, count) for program, count in builds] for _ in range(options.repeats)]
            peer = duration(pma(folder, work)) if work.estimator == "PMDCCA" else ""
        other, ours = map(duration, np.median(rounds, axis=0))
        print(f"| {name} | {peer} | {other} | {ours} | {median(a / b for a, b in rounds):.1f} |", flush=True)


if __name__ == "__main__":
    main()
