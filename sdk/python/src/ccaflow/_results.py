"""Reads the program's tables."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._tables import Table, is_a, label

if TYPE_CHECKING:
    from pandas import DataFrame

# The program puts an apostrophe before text that a spreadsheet would run.
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


@dataclass
class Originals:
    """The ids, feature names and factors of the user's tables, which the program knows only as text."""

    ids: dict[str, Any] = field(default_factory=dict)
    features: dict[str, Any] = field(default_factory=dict)
    factors: dict[str, Any] = field(default_factory=dict)
    """The type of each column of categories or of booleans."""

    def note(self, value: Any, table: Table) -> None:
        if table.ids is not None and table.ids.inferred_type != "string":
            self.ids.update((label(name), name) for name in table.ids)
        self.features.update((label(name), name) for name in table.names or [] if not isinstance(name, str))
        if is_a(value, "pandas", "Series"):
            value = value.to_frame()
        if is_a(value, "pandas", "DataFrame"):
            dtypes = zip(value.columns, value.dtypes, strict=True)
            self.factors.update((label(name), t) for name, t in dtypes if t.kind == "b" or hasattr(t, "categories"))


@dataclass(frozen=True)
class Output:
    """The files of a step or a command. They are held in memory, so a later run cannot change them."""

    files: dict[str, bytes]
    tables: dict[str, Any]
    originals: Originals
    outcome: str | None = None

    def frame(self, name: str) -> "DataFrame":
        import pandas as pd

        if name not in self.tables:
            raise KeyError(f"there is no table {name!r}; there are {', '.join(self.tables) or 'none'}")
        content, text = self.files[self.tables[name]["file"]], self.tables[name]["text_columns"]
        first_row = pd.read_csv(io.BytesIO(content), header=None, nrows=1, dtype=str, na_filter=False).iloc[0]
        header = [_GUARD.sub("", cell) for cell in first_row]
        frame = pd.read_csv(
            io.BytesIO(content),
            header=0,
            names=range(len(header)),
            dtype=dict.fromkeys(text, str),
            keep_default_na=False,
            na_values={at: [""] if at in text else ["", "NaN"] for at in range(len(header))},
            float_precision="round_trip",
        )
        for at in text:
            frame[at] = frame[at].str.replace(_GUARD, "", regex=True)
            if header[at] in ("prediction", "truth") and self.outcome in self.originals.factors:
                frame[at] = _as_factor(frame[at], self.originals.factors[self.outcome])
        if 0 in text:
            known = {"id": self.originals.ids, "feature": self.originals.features}.get(header[0], {})
            frame.index = pd.Index(_restore(frame.pop(0), known), name=header.pop(0), tupleize_cols=False)
        frame.columns = _restore(header, self.originals.features)
        return frame

    def array(self, name: str, first: int = 1) -> NDArray[np.float64]:
        """Return a table's columns from the first that holds numbers. This needs no pandas."""
        lines = io.StringIO(self.files[f"{name}.csv"].decode())
        columns = range(first, lines.readline().count(",") + 1)
        return np.loadtxt(lines, delimiter=",", quotechar='"', comments=None, usecols=columns, ndmin=2)


def read_files(folder: str, names: Iterable[str]) -> dict[str, bytes]:
    return {name: Path(folder, name).read_bytes() for name in names}


def _restore(names: Iterable[str], known: dict[str, Any]) -> list[Any]:
    """Take the originals only if every name has one, since some tables may have come from files."""
    names = list(names)
    return [known[name] for name in names] if all(name in known for name in names) else names


def _as_factor(labels: Any, dtype: Any) -> Any:
    if dtype.kind == "b":
        levels = {"0": False, "1": True}
        # NumPy's booleans would make a gap true.
        dtype = "boolean" if labels.hasnans else dtype
    else:
        levels = {label(level): level for level in dtype.categories}
    return labels.map(levels).astype(dtype) if labels.dropna().isin(levels).all() else labels
