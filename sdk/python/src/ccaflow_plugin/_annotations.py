"""Turn the tables of annotations into arguments of fit."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccaflow_plugin import _signature


class Table(dict[str, NDArray[Any]]):
    """One view's columns by name. `clashes` has, for each, two different cells that are one number, or None."""

    clashes: dict[str, tuple[str, str] | None]


def decode(annotations: Any) -> Table:
    """The features' names are under "feature". Arrays are read-only, since fits share them."""
    table = Table({column.name: values(column) for column in annotations.columns})
    table.clashes = {column.name: _clash(column) for column in annotations.columns}
    table["feature"] = np.array(annotations.features, dtype=str)
    for cells in table.values():
        cells.flags.writeable = False
    return table


def values(column: Any) -> NDArray[Any]:
    if not column.numbers:
        return np.array(column.text, dtype=str)
    numbers = np.array(column.numbers, dtype=float)
    whole = np.all(np.abs(numbers) < 2**53) and np.all(numbers == np.round(numbers))
    return numbers.astype(int) if whole else numbers


def _clash(column: Any) -> tuple[str, str] | None:
    first: dict[str, str] = {}
    for number, text in zip(column.numbers, column.text, strict=False):  # A column of text has no numbers.
        earlier = first.setdefault(number.hex(), text)  # Rounding gives both -0.0 and 0.0, which hex keeps apart.
        if earlier != text:
            return earlier, text
    return None


def arguments(cls: type, params: dict[str, Any], views: list[str], tables: list[Table]) -> dict[str, Any]:
    given: dict[str, Any] = {"annotations": [dict(t) for t in tables]} if "annotations" in _signature.fit(cls) else {}
    for name in _signature.feature_arguments(cls):
        chosen = params[name] if isinstance(params[name], list) else [params[name]] * len(views)
        required = _signature.fit(cls)[name].default is inspect.Parameter.empty
        if required or any(chosen) or any(_find(name, table) for table in tables):
            given[name] = [_column(name, *each) for each in zip(chosen, views, tables, strict=True)]
    return given


def _find(column: str, table: Table) -> str | None:
    return column if column in table else next((name for name in table if name.lower() == column.lower()), None)


def _column(argument: str, chosen: str | None, view: str, table: Table) -> NDArray[Any]:
    column = _find(chosen or argument, table)
    if column is None:
        raise ValueError(
            f"{argument} needs the column {chosen or argument!r} in the annotations of view {view}, which have only "
            f"{', '.join(table)}; add it to the data set's annotations, or name another in params"
        )
    cells = table[column]
    missing = table["feature"][cells == "" if cells.dtype.kind == "U" else np.isnan(cells)]
    if len(missing):
        raise ValueError(
            f"the annotations of view {view} give no {column} for {len(missing)} of its features, such as "
            f"{missing[0]}; fill them in, or leave those features out"
        )
    if clash := table.clashes.get(column):
        raise ValueError(
            f"the annotations of view {view} have both {clash[0]} and {clash[1]} under {column}, which are one "
            "number; write them alike or, if they are different labels, start the labels with a letter"
        )
    return cells
