"""Save a fitted estimator as JSON. Unlike a pickle, it cannot name code to run."""

import base64
import json
import sys
from typing import Any

import numpy as np

_VERSION = 1


def save(model: Any, widths: list[int]) -> bytes:
    """Return nothing if the model holds more than numbers, text, arrays, containers and scikit-learn estimators."""
    try:
        return json.dumps({"version": _VERSION, "widths": widths, "model": _encode(vars(model))}).encode()
    except (TypeError, RecursionError):
        return b""


def load(cls: type, state: bytes) -> tuple[Any, list[int]]:
    saved = json.loads(state)
    if saved["version"] != _VERSION:
        raise ValueError(f"the model's state has version {saved['version']}; upgrade ccaflow-plugin")
    return _revive(cls, saved["model"]), saved["widths"]


def _revive(cls: type, fields: Any) -> Any:
    model: Any = object.__new__(cls)
    vars(model).update(_decode(fields))
    return model


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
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
