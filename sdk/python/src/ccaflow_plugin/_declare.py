"""Read an estimator's declaration from its constructor."""

import inspect
import re
from functools import cache
from typing import Any

from ccaflow_plugin._wire import pb

# Python's name, the protocol's name, and the field of a Value.
_TYPES = [
    ("float", "number", "number"),
    ("int", "integer", "integer"),
    ("bool", "boolean", "boolean"),
    ("str", "text", "text"),
]


@cache
def parameters(cls: type) -> dict[str, inspect.Parameter]:
    named = inspect.signature(cls).parameters.items()
    return {name: p for name, p in named if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def dimensions_name(cls: type) -> str:
    accepted = parameters(cls)
    return "n_components" if "n_components" in accepted and "latent_dimensions" not in accepted else "latent_dimensions"


def declare(cls: type) -> Any:
    spec = pb.Spec(
        name=cls.__name__,
        summary=(inspect.getdoc(cls) or "").partition("\n")[0],
        citation=getattr(cls, "citation", ""),
        two_views_only=getattr(cls, "two_views_only", ""),
        linear=hasattr(cls, "weights"),
        sparse=getattr(cls, "sparse", False),
        takes_outcome=getattr(cls, "takes_outcome", False),
    )
    for name, parameter in parameters(cls).items():
        if name == "random_state":
            spec.params.add(name=name, type="integer", min=0, defaults_to_seed=True, help="seed of the random draws")
        elif name not in ("center", dimensions_name(cls)) and (param := _param(parameter)) is not None:
            spec.params.append(param)
    return spec


def _param(p: inspect.Parameter) -> Any:
    """Return None for a type that a workflow cannot express; such a parameter keeps its default."""
    required = p.default is p.empty
    words = [] if p.annotation is p.empty else re.findall(r"\w+", str(p.annotation))
    if isinstance(p.default, list | tuple):
        if not all(type(item) is int for item in p.default):
            return None
        return pb.Param(name=p.name, type="list of integers", default_value=pb.Value(integers={"items": p.default}))
    # Only a type that is allowed both alone and in a list is per-view.
    if "list" in words and not any(words.count(python) > 1 for python, _, _ in _TYPES):
        return pb.Param(name=p.name, type="list of integers", required=required) if "int" in words else None
    unknown = required or p.default is None
    words.append("float" if unknown and not words else type(p.default).__name__)
    for python, kind, field in _TYPES:
        if python in words and (unknown or isinstance(p.default, str) == (python == "str")):
            param = pb.Param(name=p.name, type=kind, required=required, per_view="list" in words)
            if not unknown:
                setattr(param.default_value, field, p.default)
            return param
    return None


def construct(cls: type, params: dict[str, Any], seed: int) -> Any:
    given = {**params, dimensions_name(cls): params["latent_dimensions"], "random_state": seed % 2**32}
    return cls(**{name: value for name, value in given.items() if name in parameters(cls) and value is not None})
