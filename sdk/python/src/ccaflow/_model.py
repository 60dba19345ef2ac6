"""Applies a saved model to new samples."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._handover import Handover, handover
from ._program import CcaflowError, call, flags
from ._results import Output, read_files
from ._study import Step, by_name

if TYPE_CHECKING:
    from pandas import DataFrame

# So many values fit on the command line of any system.
_VALUES_AT_ONCE = 1000


class Model:
    """A fitted model with its preprocessing. Further options of its methods are the flags of the same commands."""

    def __init__(self, content: bytes, fitted: Output | None = None, plugins: Any = None) -> None:
        self._content, self._fitted, self._plugins = content, fitted, plugins

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that load and the command line read."""
        Path(path).write_bytes(self._content)

    def transform(self, views: Any, samples: Any = None, **options: Any) -> dict[str, "DataFrame"]:
        """Return the scores of each view that is given. samples has any columns that the preprocessing needs."""
        output, _ = self.apply("transform", views, samples, options)
        names = (name for name in output.tables if name.startswith("scores_"))
        return {name.removeprefix("scores_"): output.frame(name) for name in names}

    def predict(self, views: Any, samples: Any = None, target: str | None = None, **options: Any) -> "DataFrame":
        """Predict the outcome or, if target names one, a view."""
        output, _ = self.apply("predict", views, samples, {"target": target, **options})
        return output.frame(next(name for name in output.tables if name.startswith("predict")))

    def shape_function(self, view: int | str, feature: str, x: ArrayLike, **options: Any) -> NDArray[np.float64]:
        """Return what a feature of an additive model adds to each dimension's score, at the values x."""
        values = np.asarray(x, dtype=float).ravel().tolist()
        rows = []
        with handover() as tables:
            for start in range(0, len(values), _VALUES_AT_ONCE):
                at = ",".join(map(repr, values[start : start + _VALUES_AT_ONCE]))
                chosen = {"view": view, "feature": feature, "at": at, **options}
                rows += self._call("shape", tables, chosen)["scores"]
        return np.array(rows, dtype=float)

    def apply(self, command: str, views: Any, samples: Any, options: dict[str, Any]) -> tuple[Output, Any]:
        """Return all files of transform or predict, and the JSON that it printed."""
        with handover() as tables:
            given = {"view": list(_view_flags(views, tables)), "out": tables.folder / "results"}
            if samples is not None:
                given["samples"] = tables.text(samples, "samples")
            answer = self._call(command, tables, given | options)
            files = read_files(answer["folder"], (table["file"] for table in answer["tables"].values()))
        if self._fitted is None:
            return Output(files, answer["tables"], tables.originals), answer
        originals = replace(self._fitted.originals, ids=tables.originals.ids)
        return Output(files, answer["tables"], originals, self._fitted.outcome), answer

    def _call(self, command: str, tables: Handover, options: dict[str, Any]) -> Any:
        path = tables.folder / "model.ccaflow"
        self.save(path)
        declared = tables.text({"plugins": self._plugins})
        arguments = flags({"workflow": "-" if self._plugins else None, **options})
        return call(command, str(path), *arguments, text=declared, quiet=True, private=tables.folder)


def _view_flags(views: Any, tables: Handover) -> Iterable[str]:
    """A list has the model's views in order, with None for any that are left out."""
    named = dict(enumerate(views)) if isinstance(views, list | tuple) else by_name(views)
    for name, view in named.items():
        if view is not None:
            yield f"{name}={tables.text(view, 'views', name if isinstance(name, str) else f'view{name + 1}')}"


def load(source: Step | str | os.PathLike[str]) -> Model:
    """Open a model.ccaflow file, or take the model of a fit or a search."""
    if not isinstance(source, Step):
        return Model(Path(source).read_bytes())
    if "model.ccaflow" not in source.files:
        raise CcaflowError(f'step "{source.name}" has no model; give a fit, or a search with refit')
    return Model(source.files["model.ccaflow"], replace(source.output, files={}), source.plugins)
