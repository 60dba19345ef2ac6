"""The protocol's messages and matrices.

The classes are built from plugin.binpb, which is plugin.proto compiled, so that no protobuf version is pinned.
"""

import json
import mmap
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import numpy as np
from google.protobuf import descriptor_pool, message_factory
from numpy.typing import NDArray

Array = NDArray[np.float64]

_file = descriptor_pool.DescriptorPool().AddSerializedFile((files("ccaflow_plugin") / "plugin.binpb").read_bytes())
pb = SimpleNamespace(**{name: message_factory.GetMessageClass(m) for name, m in _file.message_types_by_name.items()})
SERVICE = _file.services_by_name["Plugin"]


def open_inputs(inputs: Any) -> list[Array]:
    """Map each file once, read-only. A mapping lasts as long as any array on it."""
    maps = {}
    for path in {m.path for m in inputs}:
        with open(path, "rb") as file:
            maps[path] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return [np.frombuffer(maps[m.path], "<f8", m.rows * m.columns, m.offset).reshape(m.rows, -1) for m in inputs]


def matrix(values: Any) -> Any:
    x = np.asarray(values, dtype="<f8")
    x = x.reshape(len(x), -1)
    return pb.Matrix(rows=x.shape[0], columns=x.shape[1], data=x.tobytes())


def decode(value: Any) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "per_view":
        items = [decode(item) for item in value.per_view.items]
        return items[0] if all(item == items[0] for item in items) else items
    if kind in ("integers", "numbers", "texts"):
        return list(getattr(value, kind).items)
    if kind == "json":
        return json.loads(value.json)
    return getattr(value, kind) if kind else None
