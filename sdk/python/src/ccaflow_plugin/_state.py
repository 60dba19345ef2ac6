"""Save a fitted estimator as JSON. Unlike a pickle, it cannot name code to run."""

import base64
import json
import sys
from typing import Any

import numpy as np

from ccaflow_plugin._model import Model

_VERSION = 1


def save(model: Model) -> bytes:
    """Return nothing if the model holds more than numbers, text, arrays, containers and scikit-learn estimators."""
    saved = {"version": _VERSION, "widths": model.widths, "means": encode(model.means), "dimensions": model.dimensions}
    try:
        return json.dumps(saved | {"model": encode(vars(model.estimator))}).encode()
    except (TypeError, RecursionError):
        return b""


def load(cls: type, state: bytes) -> Model:
    saved = json.loads(state)
    if saved["version"] != _VERSION:
        raise ValueError(f"the model's state has version {saved['version']}; upgrade ccaflow-plugin")
    return Model(_revive(cls, saved["model"]), saved["widths"], decode(saved.get("means")), saved.get("dimensions", 0))


def _revive(cls: type, fields: Any) -> Any:
    model: Any = object.__new__(cls)
    vars(model).update(decode(fields))
    return model


def encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        return ["array", value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return ["objects", value.shape, *map(encode, value.flat)]
    if isinstance(value, np.dtype) and value.kind in "biufU":
        return ["dtype", value.str]
    if isinstance(value, np.random.RandomState):
        return ["random", encode(value.get_state())]
    if getattr(value, "format", None) in ("csr", "csc"):
        return ["sparse", type(value).__name__, value.shape, encode((value.data, value.indices, value.indptr))]
    if isinstance(value, list | tuple):
        return ["tuple" if isinstance(value, tuple) else "list", *map(encode, value)]
    if isinstance(value, dict):
        return ["dict", *([encode(key), encode(item)] for key, item in value.items())]
    if hasattr(value, "get_params"):
        return ["estimator", type(value).__module__, type(value).__name__, encode(vars(value))]
    raise TypeError(type(value))


def decode(value: Any) -> Any:
    match value:
        case ["array", dtype, shape, data]:
            return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
        case ["objects", shape, *items]:
            return np.fromiter(map(decode, items), object, len(items)).reshape(shape)
        case ["dtype", name]:
            return np.dtype(name)
        case ["random", state]:
            generator = np.random.RandomState()
            generator.set_state(decode(state))
            return generator
        case ["sparse", "csr_matrix" | "csc_matrix" | "csr_array" | "csc_array" as name, shape, parts]:
            sparse = getattr(sys.modules["scipy.sparse"], name)(decode(parts), shape=shape)
            sparse.check_format()
            return sparse
        case ["list", *items]:
            return [decode(item) for item in items]
        case ["tuple", *items]:
            return tuple(decode(item) for item in items)
        case ["dict", *pairs]:
            return {decode(key): decode(item) for key, item in pairs}
        case ["estimator", module, name, fields]:
            # Nothing is imported: the plugin itself must have done so.
            cls = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if not isinstance(cls, type) or not hasattr(cls, "get_params"):
                raise ValueError(f"the model needs {module}.{name}; import it at the top of the plugin")
            return _revive(cls, fields)
    return value
