"""Times the Python client: a small fit, and handing over a large frame beside one write of it.

Run it with the client installed. Each figure is the median of several runs.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ccaflow
import numpy as np
import pandas as pd
from ccaflow._handover import handover
from ccaflow.estimators import PMDCCA

REPEATS = 7
ROWS, COLUMNS = 25_000, 2_500


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    rng = np.random.default_rng(0)
    small = [rng.normal(size=(100, width)) for width in (50, 30)]
    print(f"small fit: {seconds(lambda: PMDCCA(tau=0.5).fit(small)):.3f} s")

    values = rng.normal(size=(ROWS, COLUMNS))
    frame = pd.DataFrame(values, index=[f"s{i}" for i in range(ROWS)]).add_prefix("gene")

    def write() -> None:
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "x.npy"), values)

    def hand_over() -> None:
        with handover() as tables:
            tables.plain(frame, "views", "x")

    data = {"study": {"views": {"x": frame, "y": frame.iloc[:, :3].add_prefix("other") + 1}}}
    flow = {"version": 1, "data": data, "steps": {"read": {"type": "preprocess", "ops": ["center"]}}}
    written, handed = seconds(write), seconds(hand_over)
    print(f"500 MB: numpy.save {written:.2f} s, handing over {handed:.2f} s, ratio {handed / written:.2f}")
    print(f"a whole run that centres it: {seconds(lambda: ccaflow.run(flow, quiet=True, no_cache=True)):.2f} s")


if __name__ == "__main__":
    main()
