"""Race ccaflow against its peers, whole process against whole process, and print Markdown. Linux only."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ks_2samp

ROOT = Path(__file__).resolve().parent.parent
CORES = sorted(os.sched_getaffinity(0))
Steps = dict[str, dict[str, Any]]


@dataclass
class Workload:
    shape: tuple[int, int, int]
    steps: Steps
    peer: list[str] = field(default_factory=list)
    # Of the correlations. Only sampling or an early stop excuses more than rounding.
    tolerance: float = 1e-8
    # Further keys of the data set, which then gets a table of samples.
    keys: dict[str, Any] | None = None


def fit(estimator: str, k: int, **params: Any) -> Steps:
    return {"model": {"type": "fit", "estimator": estimator, "params": {"latent_dimensions": k, **params}}}


def search(values: int, others: int) -> Steps:
    grid = {"c__0": [i / values for i in range(values)], "c__1": [i / others for i in range(others)]}
    return {"model": fit("rCCA", 5)["model"] | {"type": "search", "param_grid": grid, "cv": {"shuffle": False}}}


def test(count: int, method: str = "simple", features: bool = True) -> Steps:
    keys = {"method": method, "n_permutations": count, "features": features}
    return {"test": {"type": "permtest", "input": "model", **keys}}


def python(name: str) -> list[str]:
    return [sys.executable, str(ROOT / "bench/peers.py"), name]


MEDIUM, RIDGE, PMA = (2000, 240, 76), fit("rCCA", 5, c=0.1), ["Rscript", str(ROOT / "bench/pma.R")]
RACES = {
    "permutations": Workload(MEDIUM, RIDGE | test(1000), python("permutations")),
    "grid": Workload(MEDIUM, search(10, 10), python("grid")),
    "sparse": Workload((150, 200, 184), fit("PMDCCA", 1, tau=0.3) | test(300, features=False), PMA, 0.005),
    "trees": Workload((2000, 76, 64), fit("TreeCCA", 3), python("trees"), 0.03),
    "splines": Workload((20_000, 30, 30), fit("GAMCCA", 3), python("splines"), 1e-6),
    "tall": Workload((100_000, 500, 500), RIDGE, python("tall")),
    "auto": Workload(MEDIUM, search(10, 1) | test(50, "auto"), python("auto")),
    "long-grid": Workload(MEDIUM, search(10, 100)),
    "long-sparse": Workload((150, 200, 184), fit("PMDCCA", 1, tau=0.3) | test(3000, features=False)),
}


def copies(count: int) -> Steps:
    return {"model" + "s" * i: fit("rCCA", 5, c=(i + 1) / 100)["model"] for i in range(count)}


ROWS = (20_000, 200_000)
CONFOUNDED = {
    "clean": {"type": "preprocess", "ops": [{"regress_out": {"columns": ["age", "site"]}}]},
    "model": RIDGE["model"] | {"input": "clean"},
} | test(20, "cv")
PREDICTING = {"model": RIDGE["model"] | {"outcome": "site"}}
TENFOLD = {
    "rows": [Workload((n, 240, 76), RIDGE) for n in (20_000, 200_000)],
    "features": [Workload((200, p, 50), RIDGE) for p in (10_000, 100_000)],
    "candidates": [Workload(MEDIUM, search(10, n)) for n in (10, 100)],
    "permutations": [Workload(MEDIUM, RIDGE | test(n)) for n in (100, 1000)],
    "steps": [Workload(MEDIUM, copies(n)) for n in (5, 50)],
    "rows, with confounds": [Workload((n, 24, 8), CONFOUNDED, keys={}) for n in ROWS],
    "rows, in blocks of four": [Workload((n, 24, 8), RIDGE | test(20, "cv"), keys={"blocks": "family"}) for n in ROWS],
    "rows, with an outcome": [Workload((n, 24, 8), PREDICTING | test(20, "cv"), keys={}) for n in ROWS],
}


def simulate(folder: Path, work: Workload) -> None:
    """Write views that share five factors of falling strength, and the workflow."""
    rng, (n, *widths) = np.random.default_rng(0), work.shape
    factors = rng.normal(size=(n, 5)) * [1, 0.8, 0.6, 0.45, 0.3]
    for name, p in zip("ab", widths, strict=True):
        x = rng.normal(size=(n, p)) + factors @ (rng.normal(size=(5, p)) * (rng.random((5, p)) < 0.2))
        np.save(folder / f"{name}.npy", x)
        if work.peer == PMA:
            np.savetxt(folder / f"{name}.csv", x, delimiter=",")
    data: dict[str, dict[str, Any]] = {"study": {"views": {"a": "a.npy", "b": "b.npy"}}}
    if work.keys is not None:
        rows = (f"{age:.3f},{'nesw'[i % 7 % 4]},f{i // 4}\n" for i, age in enumerate(rng.normal(50, 10, n)))
        (folder / "samples.csv").write_text("age,site,family\n" + "".join(rows))
        data["study"] |= {"samples": "samples.csv", **work.keys}
    (folder / "flow.yaml").write_text(json.dumps({"version": 1, "data": data, "steps": work.steps}))


@contextmanager
def workplace(work: Workload) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        simulate(Path(name), work)
        yield Path(name)


def resident(pid: int | str) -> float:
    """The megabytes of a process and its descendants together. Pages that they share count once."""
    try:
        own = sum(map(int, re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M))) / 976.6
        lists = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return own + sum(resident(child) for children in lists for child in children)


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    # The most megabytes that ccaflow expected any step to need, or 0.
    estimate: float


def estimate_in(log: str) -> float:
    found = re.findall(r"memory: about ([\d.]+) ([MG])iB", log)
    return max((float(size) * 2 ** {"M": 20, "G": 30}[unit] / 1e6 for size, unit in found), default=0)


MISJUDGED: list[str] = []


def check_estimate(name: str, run: Run) -> None:
    """Note an estimate of memory that is not within a factor of 1.5 of the peak."""
    if not 1 / 1.5 <= run.estimate / run.megabytes <= 1.5:
        MISJUDGED.append(f"{name}: estimated {run.estimate:.0f} MB, and took {run.megabytes:.0f}")


def finish() -> None:
    if MISJUDGED:
        sys.exit("\n".join(MISJUDGED))


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.1f} min"


def measure(command: list[str], folder: Path, cores: list[int], watched: bool = False) -> Run:
    """Time a process. Watching its memory takes a share of another core."""
    pinned, start = ["taskset", "-c", ",".join(map(str, cores)), *command], time.perf_counter()
    process = subprocess.Popen(pinned, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    sizes, ended = [0.0], threading.Event()

    def watch() -> None:
        while watched and not ended.wait(0.02):
            sizes.append(resident(process.pid))

    threading.Thread(target=watch).start()
    output, log = process.communicate()
    ended.set()
    if process.returncode:
        sys.exit(f"{command} failed:\n{log}")
    return Run(time.perf_counter() - start, max(sizes), output, estimate_in(log))


def ours(folder: Path, cores: list[int], watched: bool = False, program: Path = ROOT / "bin/ccaflow") -> Run:
    """Run the workflow with a cold cache, into a folder named by its first core."""
    shutil.rmtree(own := folder / str(cores[0]), ignore_errors=True)
    flags = ["--out", str(own / "results"), "--cache", str(own / "cache"), *["-v"] * watched]
    return measure([str(program), "run", "flow.yaml", *flags], folder, cores, watched)


def side_by_side(folder: Path) -> float:
    """The seconds of two separate runs at once, which show what the machine's second core is worth."""
    with ThreadPoolExecutor() as pool:
        return mean(run.seconds for run in pool.map(lambda core: ours(folder, [core]), CORES[:2]))


def compare(folder: Path, work: Workload, peer: Run) -> None:
    """Stop unless the answers agree, and the null distributions are alike: each side draws its own."""
    results = folder / str(CORES[0]) / "results"
    result, printed = json.loads((results / "model/result.json").read_text()), json.loads(peer.output)
    answer = np.ravel(result.get("best_score", result["correlations"]))
    if not np.allclose(answer, printed[: len(answer)], rtol=0, atol=work.tolerance):
        sys.exit(f"the answers differ: ours is {answer}, and the peer's {printed[: len(answer)]}")
    if "test" in work.steps:
        null = np.genfromtxt(results / "test/null_correlations.csv", delimiter=",", names=True)["dim1"]
        if ks_2samp(null, printed[len(answer) :]).pvalue < 0.001:
            sys.exit(f"the null distributions differ: {null.mean()} and {mean(printed[len(answer) :])} on average")


def cost(seconds: list[float], watched: Run) -> str:
    return f"{median(seconds):.2f} s, {watched.megabytes:.0f} MB"


def race(name: str, repeats: int) -> None:
    """Print a row of medians. Ratios are taken within a round, since a shared machine's speed drifts."""
    work, alone, peers, gains, limits = RACES[name], [], [], [], []
    with workplace(work) as folder:
        for _ in range(repeats):
            alone.append(seconds := ours(folder, CORES[:1]).seconds)
            gains.append(seconds / ours(folder, CORES[:2]).seconds)
            limits.append(2 * seconds / side_by_side(folder))
            if work.peer:
                peers.append(measure(work.peer, folder, CORES[:1]).seconds)
        check_estimate(name, watched := ours(folder, CORES[:1], watched=True))
        own = cost(alone, watched)
        against = f"| {own} |"
        if work.peer:
            compare(folder, work, peer := measure(work.peer, folder, CORES[:1], watched=True))
            against = f"{cost(peers, peer)} | {own} | {np.median(np.divide(peers, alone)):.2f}"
    print(f"| {name} | {against} | {median(gains):.2f} | {median(limits):.2f} |", flush=True)


def against(name: str, other: Path, repeats: int) -> None:
    """Print how many times longer another build of ccaflow takes, on one core and on two."""
    ratios = []
    with workplace(RACES[name]) as folder:
        for cores in (CORES[:1], CORES[:2]):
            rounds = [(ours(folder, cores, program=other).seconds, ours(folder, cores).seconds) for _ in range(repeats)]
            theirs, own = np.median(rounds, axis=0)
            ratios.append(f"{theirs:.2f} s / {own:.2f} s = {median(a / b for a, b in rounds):.2f}")
    print(f"| {name} |", " | ".join(ratios), "|", flush=True)


def floor(repeats: int) -> None:
    work, rounds = RACES["permutations"], []
    with workplace(work) as folder:
        for _ in range(repeats):
            product = 1000 * float(measure(python("floor"), folder, CORES[:1]).output)
            own, expert = ours(folder, CORES[:1]), measure(python("whitened"), folder, CORES[:1])
            compare(folder, work, expert)
            rounds.append((product, own.seconds, own.seconds / product, expert.seconds))
    print("\n| One product, ms | Our whole run, ms a permutation | Ratio | NumPy, whitening once |\n|---|---|---|---|")
    print("|", " | ".join(f"{value:.2f}" for value in np.median(rounds, axis=0)), "|")


def tenfold(repeats: int) -> None:
    print("\n| Ten times the | Time grows by | Memory grows by |\n|---|---|---|")
    for name, pair in TENFOLD.items():
        costs = []
        for work in pair:
            with workplace(work) as folder:
                runs = [ours(folder, CORES[:1], watched=True) for _ in range(repeats)]
            check_estimate(f"{name}, {work.shape}", runs[0])
            costs.append(np.median([run[:2] for run in runs], axis=0))
        print(f"| {name} |", " | ".join(f"{growth:.1f}" for growth in costs[1] / costs[0]), "|", flush=True)


def kernels(repeats: int) -> None:
    print("\n| Product | OpenBLAS, GFLOP/s | Ours | Ratio |\n|---|---|---|---|")
    rates: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(["go", "test", "-trimpath", "-c", "-o", f"{name}/go", "./sdk/numeric"], cwd=ROOT, check=True)
        for _ in range(repeats):
            for product, theirs in json.loads(measure(python("kernels"), Path(name), CORES[:1]).output).items():
                pattern = "/".join(part + "$" * (part in ("GEMM", "SYRK")) for part in product.split("/"))
                run = measure([f"{name}/go", "-test.run=^$", f"-test.bench={pattern}"], Path(name), CORES[:1])
                rates.setdefault(product, []).append((theirs, float(re.findall(r"([\d.]+) GFLOP/s", run.output)[0])))
    for product, pairs in rates.items():
        theirs, own = np.max(pairs, axis=0)
        print(f"| {product} | {theirs:.1f} | {own:.1f} | {own / theirs:.2f} |")


TABLES = {"floor": floor, "kernels": kernels, "tenfold": tenfold}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*RACES, *TABLES], default=[*RACES, *TABLES])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--against", type=Path, help="race another build of ccaflow in place of the peers")
    options = parser.parse_args()
    if len(CORES) < 2:
        sys.exit("the race needs two cores")
    races = [name for name in options.only if name in RACES]
    if options.against:
        print("| Workload | Other / ours, one core | Two cores |\n|---|---|---|")
        for name in races:
            against(name, options.against.resolve(), options.repeats)
        return
    if races:
        print("| Workload | Peer | Ours | Peer / ours | Gain from a second core | Its limit |\n" + "|---" * 6 + "|")
    for name in races:
        race(name, options.repeats)
    for name in filter(TABLES.__contains__, options.only):
        TABLES[name](options.repeats)
    finish()


if __name__ == "__main__":
    main()
