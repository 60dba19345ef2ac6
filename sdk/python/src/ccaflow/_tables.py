"""Writes a table in the format that the program reads, straight from its memory."""

import datetime
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A float holds the integers up to here. Larger ones are barcodes, and go as text.
_LARGEST_EXACT = 2**53
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
_DAY = np.timedelta64(1, "D")


def is_a(value: object, module: str, *classes: str) -> bool:
    """Test the type without importing its library, which the user may not have."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in classes))


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


@dataclass
class Labels:
    """A column of text, with None where it is missing."""

    values: list[str | None]
    factor: bool


Column = NDArray[Any] | Labels


@dataclass
class Table:
    """A table taken apart. Its ids and names are as the user had them."""

    layout: str
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"
    arrays: Iterable[NDArray[Any]]
    ids: Any = None
    names: list[Any] | None = None
    text: list[dict[str, Any]] = field(default_factory=list)

    def write(self, path: Path) -> None:
        header: dict[str, Any] = {"shape": self.shape, "type": self.dtype.str[1:], "layout": self.layout}
        if self.names is not None:
            header["names"] = [label(name) for name in self.names]
        if self.text:
            header["text"] = self.text
        if self.ids is not None:
            header["ids"] = [label(name) for name in self.ids.to_numpy(dtype=object, na_value="").tolist()]
            header["id_name"] = "" if self.ids.name is None else str(self.ids.name)
            header["numbered"] = self.ids.name is None and self.ids.dtype.kind in "iu"
        with path.open("wb") as file:
            file.write(b"ccaflow table 1\n" + json.dumps(header).encode() + b"\n")
            for array in self.arrays:
                file.write(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data)


def label(value: object) -> str:
    """Return an id, a name or a cell as text. The levels of a MultiIndex are joined as the columns of an id are."""
    if isinstance(value, tuple):
        return "_".join(map(label, value))
    # pandas holds a date as its midnight.
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)


def of_columns(columns: dict[str, Column]) -> Table:
    lengths = {len(column.values if isinstance(column, Labels) else column) for column in columns.values()}
    if len(lengths) > 1:
        raise ValueError(f"{', '.join(columns)} must be equally long")
    table = _of_columns(lengths.pop(), columns.values())
    table.names = list(columns)
    return table


def take_apart(value: Any) -> Table:
    if isinstance(value, Table):
        return value
    if is_a(value, "anndata", "AnnData"):
        table = _of_matrix(value.X[:] if value.isbacked else value.X)
        table.ids, table.names = value.obs_names, list(value.var_names)
        return table
    if is_a(value, "pandas", "Series") or is_a(value, "polars", "Series"):
        value = value.to_frame()
    if is_a(value, "pandas", "DataFrame"):
        table = _of_pandas(value)
        table.ids, table.names = value.index.to_flat_index(), list(value.columns)
        return table
    if is_a(value, "polars", "DataFrame"):
        table = _of_columns(value.height, map(_polars_column, value.get_columns()))
        table.names = value.columns
        return table
    return _of_matrix(value)


def _of_matrix(matrix: Any) -> Table:
    if is_sparse(matrix):
        by_columns = matrix.format == "csc"
        matrix = matrix if by_columns else matrix.tocsr()
        values = _real(matrix.data[: matrix.nnz])
        parts = [matrix.indptr.astype("f8"), matrix.indices[: matrix.nnz].astype("i4", copy=False), values]
        return Table("sparse_columns" if by_columns else "sparse_rows", matrix.shape, values.dtype, parts)
    array = _real(np.ma.filled(matrix.astype(float), np.nan) if np.ma.isMaskedArray(matrix) else matrix)
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.flags.f_contiguous:
        return Table("columns", array.shape, array.dtype, [array.T])
    # A slice is copied a row at a time.
    return Table("rows", array.shape, array.dtype, [array] if array.flags.c_contiguous else array)


def _real(values: Any) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim == 0 or array.dtype.kind not in "fiubO":
        raise TypeError(
            f"cannot take {type(values).__name__} of {array.dtype} as a table; give an array of real numbers, "
            "a pandas or Polars frame, a SciPy sparse matrix or an AnnData that has X"
        )
    return array.astype(float) if array.dtype.kind == "O" or array.itemsize > 8 else array


def _of_pandas(frame: Any) -> Table:
    dtypes = set(frame.dtypes)
    if dtypes and all(is_a(dtype, "pandas", "SparseDtype") and dtype.fill_value == 0 for dtype in dtypes):
        return _of_matrix(frame.sparse.to_coo())
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "fiu":
        return _of_matrix(frame.to_numpy())
    return _of_columns(len(frame), (_pandas_column(column) for _, column in frame.items()))


def _pandas_column(column: Any) -> Column:
    if column.dtype.kind == "m":
        return _days(column.astype("timedelta64[ns]"))
    factor = column.dtype.name == "category"
    numeric = not factor and sys.modules["pandas"].api.types.infer_dtype(column) in _NUMBERS
    if numeric:
        numbers: NDArray[Any] = column.to_numpy(dtype=float, na_value=np.nan)
        if column.dtype.kind == "f" or not (abs(numbers) >= _LARGEST_EXACT).any():
            return numbers
    cells = zip(column.astype(object), column.isna(), strict=True)
    return Labels([None if missing else label(cell) for cell, missing in cells], factor)


def _polars_column(column: Any) -> Column:
    if is_a(column.dtype, "polars", "Duration"):
        return _days(column)
    if column.dtype.is_numeric() or is_a(column.dtype, "polars", "Boolean"):
        numbers: NDArray[Any] = column.cast(float).to_numpy()
        if column.dtype.is_float() or not (abs(numbers) >= _LARGEST_EXACT).any():
            return numbers
    factor = is_a(column.dtype, "polars", "Categorical", "Enum")
    return Labels([None if cell is None else label(cell) for cell in column], factor)


def _days(durations: Any) -> NDArray[Any]:
    return np.asarray(durations.to_numpy() / _DAY)


def _of_columns(rows: int, columns: Iterable[Column]) -> Table:
    numbers, text = [], []
    for at, column in enumerate(columns):
        if isinstance(column, Labels):
            text.append({"at": at, "factor": column.factor, "values": column.values})
        else:
            numbers.append(column)
    return Table("columns", (rows, len(numbers)), np.dtype(float), numbers, text=text)
