"""Time the default test of ordinary studies on one core, beside NumPy, and check the estimate of memory. Linux only."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from race import CORES, ROOT, Run, check_estimate, duration, finish, measure, ours
from scipy.stats import ks_2samp

COUNT = 1000


class Study(NamedTuple):
    shape: tuple[int, ...]
    ops: list[Any]
    model: dict[str, Any]
    dimensions: int
    # The peer's kind and its shrinkage, or None.
    peer: tuple[str, float] | None = None
    last: str | None = "permtest"
    # Permutations or resamples, from which a short run is extended.
    short: int = 200
    keys: dict[str, Any] | None = None


def fit(estimator: str, **params: Any) -> dict[str, Any]:
    return {"type": "fit", "estimator": estimator, "params": params}


def tuned(estimator: str, **grid: list[float]) -> dict[str, Any]:
    return {"type": "search", "estimator": estimator, "params": {}, "param_grid": grid}


def without(*confounds: str) -> list[Any]:
    return [{"regress_out": list(confounds)}, "standardize"]


BRAIN, OMICS, SMALL = (461, 19_900, 158), (200, 20_000, 10_000, 300), (150, 200, 184)
CONNECTOME, SCALED = [*without("age", "motion"), {"pca": 100}], ["standardize"]
SIGNATURE = tuned("DIABLO", keep=[5, 20, 100]) | {"outcome": "group"}
STUDIES = {
    "connectome": Study(BRAIN, CONNECTOME, fit("CCA"), 3, ("wide", 0)),
    "pls": Study(BRAIN, SCALED, fit("PLS"), 3, ("wide", 1)),
    "omics": Study(OMICS, SCALED, fit("MCCA", c=0.9), 2, ("wide", 0.9)),
    "signature": Study(OMICS, SCALED, SIGNATURE, 2, ("signature", 0), short=40),
    "biobank": Study((30_000, 900, 100), without("age", "site"), fit("CCA"), 5, ("tall", 0), short=40),
    "bootstrap": Study(BRAIN, CONNECTOME, fit("CCA"), 3, ("bootstrap", 0), "bootstrap", 40),
    "ridge": Study((2000, 240, 76), SCALED, fit("rCCA", c=0.1), 5, ("tall", 0.1)),
    "pmd": Study(SMALL, SCALED, tuned("PMDCCA", tau=[i / 10 for i in range(1, 9)]), 3),
    "wide-pmd": Study((200, 20_000, 300), SCALED, tuned("PMDCCA", tau=[0.1, 0.2, 0.3, 0.5]), 2, short=20),
    "ipls": Study(SMALL, SCALED, tuned("IPLSCCA", alpha=[0.05, 0.1, 0.2, 0.3]), 2),
    "elastic-net": Study(SMALL, SCALED, tuned("ElasticNetCCA", alpha=[0.1, 0.3, 0.5, 1]), 2, short=20),
}
# These are here for their memory.
STUDIES |= {
    "subjects": Study((8000, 20, 20), without("subject"), fit("CCA"), 2, last=None),
    "subjects-test": Study((8000, 20, 20), without("subject"), fit("CCA"), 2, short=20, keys={"blocks": "subject"}),
    "plates-test": Study((4000, 20, 20), without("plate"), fit("CCA"), 2, short=20),
    "classes": Study((4000, 20, 20), SCALED, fit("CCA") | {"outcome": "plate", "cv": 5}, 2, last=None),
    "ranks": Study((80_000, 50, 50), ["rank_normal"], fit("rCCA", c=0.1), 2, last=None),
    "wide-ranks": Study((100, 50_000, 50_000), ["rank_normal"], fit("rCCA", c=0.1), 2, last=None),
    "kernel": Study((100, 50_000, 50_000), SCALED, fit("KCCA"), 2, last=None),
    "network": Study((100, 50_000, 50_000), SCALED, fit("DCCAEY", max_epochs=3), 2, last=None),
}


def simulate(folder: Path, study: Study) -> None:
    """The views share one factor in a tenth of their features, and the groups follow it."""
    rng, (n, *widths) = np.random.default_rng(0), study.shape
    factor = rng.normal(size=(n, 1))
    for i, p in enumerate(widths):
        view = rng.normal(size=(n, p))
        view[:, : p // 10] += 0.4 * factor
        np.save(folder / f"v{i}.npy", view)
    rows = [
        f"{rng.normal():.4f},{rng.normal():.4f},site{rng.integers(20)},{'ab'[int(f > 0)]},s{i // 4},p{i % 500}\n"
        for i, f in enumerate(factor[:, 0])
    ]
    (folder / "samples.csv").write_text("age,motion,site,group,subject,plate\n" + "".join(rows))


def run(folder: Path, study: Study, count: int, program: Path, **keys: Any) -> Run:
    views = {f"v{i}": f"v{i}.npy" for i in range(len(study.shape) - 1)}
    data = {"views": views, "samples": {"path": "samples.csv", "id": "none"}} | (study.keys or {})
    params = study.model["params"] | {"latent_dimensions": study.dimensions}
    steps: dict[str, Any] = {
        "clean": {"type": "preprocess", "ops": study.ops},
        "model": study.model | {"input": "clean", "params": params},
    }
    if study.last:
        counted = "n_permutations" if study.last == "permtest" else "n_resamples"
        steps["last"] = {"type": study.last, "input": "model", counted: count, **keys}
    (folder / "flow.yaml").write_text(json.dumps({"version": 1, "data": {"study": data}, "steps": steps}))
    return ours(folder, CORES[:1], watched=True, program=program)


def timed(folder: Path, study: Study, whole: bool, program: Path, **keys: Any) -> tuple[float, Run]:
    """The seconds for all permutations: of a whole run, or on the line through two short ones."""
    if whole or not study.last:
        last = run(folder, study, COUNT, program, **keys)
        return last.seconds, last
    # Each of a bootstrap's first 100 resamples adds two fits for split_half.
    few = 100 if study.last == "bootstrap" else 2
    first, last = (run(folder, study, count, program, **keys) for count in (few, few + study.short))
    return first.seconds + max(0, last.seconds - first.seconds) * (COUNT - few) / study.short, last


def peer(folder: Path, study: Study, kind: str, c: float) -> float:
    """NumPy's seconds. It stops unless its null distribution is like that of our last run."""
    options = {name: value for op in study.ops if isinstance(op, dict) for name, value in op.items()}
    settings = {"c": c, "confounds": options.get("regress_out", []), "components": options.get("pca")}
    settings |= study.model.get("param_grid", {})
    command = [sys.executable, str(ROOT / "bench/study_peers.py"), kind, str(study.short // 4), json.dumps(settings)]
    printed = json.loads(measure(command, folder, CORES[:1]).output)
    if study.last == "permtest":
        null = np.genfromtxt(folder / str(CORES[0]) / "results/last/null_largest.csv", delimiter=",", skip_header=1)
        if ks_2samp(null.reshape(len(null), -1)[:, -1], printed["values"]).pvalue < 0.001:
            sys.exit(f"the null distributions differ: NumPy's averages {np.mean(printed['values'])}")
    return float(printed["set_up"] + COUNT * printed["each"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--whole", action="store_true", help="run all permutations, and extend no line")
    parser.add_argument("--against", type=Path, help="race another build of ccaflow in place of NumPy")
    options, program = parser.parse_args(), ROOT / "bin/ccaflow"
    print("| Study | Ours | Peak | Estimate | Ours, dimensions alone | Peer |\n" + "|---" * 6 + "|")
    for name in options.only:
        study, lesser, theirs = STUDIES[name], "", ""
        with tempfile.TemporaryDirectory() as path:
            simulate(folder := Path(path), study)
            seconds, last = timed(folder, study, options.whole, program)
            check_estimate(name, last)
            if options.against:
                theirs = duration(timed(folder, study, False, options.against.resolve())[0])
            elif study.peer:
                theirs = duration(peer(folder, study, *study.peer))
                if study.peer[0] in ("wide", "tall"):
                    lesser = duration(timed(folder, study, options.whole, program, overall=False, features=False)[0])
        cells = [name, duration(seconds), f"{last.megabytes:.0f} MB", f"{last.estimate:.0f} MB", lesser, theirs]
        print("|", " | ".join(cells), "|", flush=True)
    finish()


if __name__ == "__main__":
    main()
