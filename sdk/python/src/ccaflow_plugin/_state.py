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
    saved = {"version": _VERSION, "widths": model.widths, "means": _encode(model.means), "dimensions": model.dimensions}
    try:
        return json.dumps(saved | {"model": _encode(vars(model.estimator))}).encode()
    except (TypeError, RecursionError):
        return b""


def load(cls: type, state: bytes) -> Model:
    saved = json.loads(state)
    if saved["version"] != _VERSION:
        raise ValueError(f"the model's state has version {saved['version']}; upgrade ccaflow-plugin")
    return Model(_revive(cls, saved["model"]), saved["widths"], _decode(saved.get("means")), saved.get("dimensions", 0))


def _revive(cls: type, fields: Any) -> Any:
    model: Any = object.__new__(cls)
    vars(model).update(_decode(fields))
    return model


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        return ["array", value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    if isinstance(value, list | tuple):
        return ["tuple" if isinstance(value, tuple) else "list", *map(_encode, value)]
    if isinstance(value, dict):
        return ["dict", *([_encode(key), _encode(item)] for key, item in value.items())]
    if hasattr(value, "get_params"):
        return ["estimator", type(value).__module__, type(value).__name__, _encode(vars(value))]
    raise TypeError(type(value))


def _decode(value: Any) -> Any:
    match value:
        case ["array", dtype, shape, data]:
            return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
        case ["list", *items]:
            return [_decode(item) for item in items]
        case ["tuple", *items]:
            return tuple(_decode(item) for item in items)
        case ["dict", *pairs]:
            return {_decode(key): _decode(item) for key, item in pairs}
        case ["estimator", module, name, fields]:
            # Nothing is imported: the plugin itself must have done so.
            cls = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if not isinstance(cls, type) or not hasattr(cls, "get_params"):
                raise ValueError(f"the model needs {module}.{name}; import it at the top of the plugin")
            return _revive(cls, fields)
    return value
