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
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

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
    "auto": Workload(MEDIUM, search(10, 1) | test(50, "auto")),
}


def copies(count: int) -> Steps:
    return {"model" + "s" * i: fit("rCCA", 5, c=(i + 1) / 100)["model"] for i in range(count)}


TENFOLD = {
    "rows": [Workload((n, 240, 76), RIDGE) for n in (20_000, 200_000)],
    "features": [Workload((200, p, 50), RIDGE) for p in (10_000, 100_000)],
    "candidates": [Workload(MEDIUM, search(10, n)) for n in (10, 100)],
    "permutations": [Workload(MEDIUM, RIDGE | test(n)) for n in (100, 1000)],
    "steps": [Workload(MEDIUM, copies(n)) for n in (5, 50)],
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
    data = {"study": {"views": {"a": "a.npy", "b": "b.npy"}}}
    (folder / "flow.yaml").write_text(json.dumps({"version": 1, "data": data, "steps": work.steps}))


def resident(pid: int | str) -> float:
    """The megabytes of a process and its descendants together, mapped files included."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        lists = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return own + sum(resident(child) for children in lists for child in children)


def measure(command: list[str], folder: Path, cores: int = 1) -> tuple[float, float, str]:
    """Return the seconds, peak megabytes and output of a run with a cold cache."""
    for stale in (".ccaflow", "results"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    pinned, start = ["taskset", "-c", ",".join(map(str, CORES[:cores])), *command], time.perf_counter()
    process = subprocess.Popen(pinned, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    sizes, ended = [0.0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.04):
            sizes.append(resident(process.pid))

    threading.Thread(target=watch).start()
    output, log = process.communicate()
    ended.set()
    if process.returncode:
        sys.exit(f"{command} failed:\n{log}")
    return time.perf_counter() - start, max(sizes), output


def race(work: Workload, repeats: int, cores: tuple[int, ...]) -> dict[int, tuple[float, float]]:
    """Return median seconds and megabytes by our number of cores, with the peer's under 0."""
    runs: dict[int, list[tuple[float, float, str]]] = {}
    with tempfile.TemporaryDirectory() as name:
        simulate(folder := Path(name), work)
        for _ in range(repeats):
            for count in cores:
                runs.setdefault(count, []).append(measure([f"{ROOT}/bin/ccaflow", "run", "flow.yaml"], folder, count))
            if work.peer:
                result = json.loads((folder / "results/flow/model/result.json").read_text())
                runs.setdefault(0, []).append(measure(work.peer, folder))
                ours, theirs = result.get("best_score", result["correlations"]), json.loads(runs[0][-1][2])
                if not np.allclose(ours, theirs, rtol=0, atol=work.tolerance):
                    sys.exit(f"the answers differ: ours is {ours}, and the peer's {theirs}")
    return {who: (median(run[0] for run in all), median(run[1] for run in all)) for who, all in runs.items()}


def kernels() -> None:
    print("\n| Product | OpenBLAS, GFLOP/s | Ours | Ratio |\n|---|---|---|---|")
    flops = {"GEMM": 2 * 4000 * 480**2, "SYRK": 4000 * 480**2}
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(["go", "test", "-trimpath", "-c", "-o", f"{name}/go", "./sdk/numeric"], cwd=ROOT, check=True)
        for product, theirs in json.loads(measure(python("kernels"), Path(name))[2]).items():
            pattern = "/".join(part + "$" * (part in flops) for part in product.split("/"))
            output = measure([f"{name}/go", "-test.run=^$", f"-test.bench={pattern}"], Path(name))[2]
            ours = float(re.findall(r"([\d.]+) GFLOP/s", output)[0])
            print(f"| {product} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*RACES, "kernels", "tenfold"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    chosen = options.only or [*RACES, "kernels", "tenfold"]
    print("| Workload | Peer | Ours | Peer / ours | Gain from a second core |\n|---|---|---|---|---|")
    for name in filter(RACES.__contains__, chosen):
        got = race(RACES[name], options.repeats, (1, 2))
        cells = {who: f"{seconds:.2f} s, {size:.0f} MB" for who, (seconds, size) in got.items()}
        ratio = f"{got[0][0] / got[1][0]:.1f}" if 0 in got else ""
        print(f"| {name} | {cells.get(0, '')} | {cells[1]} | {ratio} | {got[1][0] / got[2][0]:.2f} |", flush=True)
    if "kernels" in chosen:
        kernels()
    if "tenfold" in chosen:
        print("\n| Ten times the | Time grows by | Memory grows by |\n|---|---|---|")
        for name, pair in TENFOLD.items():
            small, large = (race(work, 1, (1,))[1] for work in pair)
            print(f"| {name} | {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
