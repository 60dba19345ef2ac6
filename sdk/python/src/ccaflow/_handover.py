"""Puts the tables of a workflow into files, for the length of one call."""

import datetime
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ._results import Originals
from ._tables import Table, is_a, is_sparse, label, take_apart

Keys = tuple[str, ...]


class Handover:
    """A private folder, and the tables that have been written to it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.originals = Originals()
        self._tables: dict[str, Any] = {}

    def plain(self, value: Any, *keys: str) -> Any:
        """Return the value at these keys of a workflow as JSON can hold it, with a path in place of each table."""
        if _is_samples(keys) and (is_a(value, "anndata", "AnnData") or is_a(value, "mudata", "MuData")):
            value = value.obs
        if is_a(value, "mudata", "MuData"):
            value = value.mod if keys[-1:] == ("views",) else data_set(value)
        if isinstance(value, Mapping):
            return {str(key): self.plain(item, *keys, str(key)) for key, item in value.items()}
        if _is_table(value, keys):
            return self._write(value, keys)
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, str) and value.startswith("~/"):
            return os.path.expanduser(value)
        if isinstance(value, datetime.date):
            return label(value)
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            # Finer times than Python's own would become integers.
            return self.plain((array.astype("M8[us]") if array.dtype.kind == "M" else array).tolist(), *keys)
        if isinstance(value, Set):
            value = sorted(value)
        if isinstance(value, list | tuple | range):
            return [self.plain(item, *keys) for item in value]
        return value

    def text(self, value: Any, *keys: str) -> str:
        """Return the value as a workflow or a flag takes it."""
        value = self.plain(value, *keys)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def restore(self, value: Any) -> Any:
        """Undo plain."""
        if isinstance(value, dict):
            return {key: self.restore(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.restore(item) for item in value]
        return self._tables.get(value, value)

    def _write(self, value: Any, keys: Keys) -> str:
        # Messages name the file, so it is called as the user calls the table.
        name = keys[-2] if keys[-1] == "path" else keys[-1]
        for known, table in self._tables.items():
            if table is value:
                return known
        stem = re.sub(r"[^\w-]", "_", name)[:60]
        path = self.folder / f"{stem}.ccatable"
        if path.exists():
            path = self.folder / f"{stem}.{len(self._tables) + 1}.ccatable"
        table = take_apart(value)
        table.write(path)
        self.originals.note(value, table)
        self._tables[str(path)] = value
        return str(path)


@contextmanager
def handover() -> Iterator[Handover]:
    with tempfile.TemporaryDirectory(prefix="ccaflow-") as folder:
        yield Handover(Path(folder))


def data_set(mudata: Any) -> dict[str, Any]:
    views = {"views": dict(mudata.mod)}
    return {**views, "samples": mudata.obs} if len(mudata.obs.columns) else views


def _is_samples(keys: Keys) -> bool:
    """A view may be called samples too, and one that is made from the samples has such a key."""
    return "views" not in keys[-3:] and (keys[-1:] == ("samples",) or keys[-2:] == ("samples", "path"))


def _is_table(value: Any, keys: Keys) -> bool:
    """An array may also be a parameter's value, or a list such as the values of a grid."""
    if keys[:1] == ("steps",) and keys[2:3] in [("params",), ("param_grid",)]:
        return False
    if isinstance(value, np.ndarray) or is_a(value, "pandas", "Series") or is_a(value, "polars", "Series"):
        return len(value.shape) > 1 or keys[-1] == "path" or keys[-2:-1] == ("views",) or _is_samples(keys)
    frame = is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame")
    return frame or isinstance(value, Table) or is_sparse(value) or is_a(value, "anndata", "AnnData")
