"""Read an estimator's declaration from its class."""

import inspect
import math
import re
from typing import Any

from ccaflow_plugin import _signature
from ccaflow_plugin._wire import pb

# By Python's name: the protocol's name, and the field of a Value.
_SCALARS = {
    "float": ("number", "number"),
    "int": ("integer", "integer"),
    "bool": ("boolean", "boolean"),
    "str": ("text", "text"),
}
_LISTS = {"float": ("list of numbers", "numbers"), "int": ("list of integers", "integers")}
_SEQUENCES = {"list", "List", "tuple", "Tuple", "Sequence"}
_OTHER_CONTAINERS = {"dict", "Dict", "Mapping", "Callable"}


def declare(cls: type) -> Any:
    linear = declared_linear(cls)
    spec = pb.Spec(
        name=cls.__name__,
        title=_text(cls, "title"),
        summary=(inspect.getdoc(cls) or "").partition("\n")[0],
        citation=_text(cls, "citation"),
        two_views_only=_text(cls, "two_views_only") or ("MCCA" if _signature.takes_pair(cls) else ""),
        linear=linear is True,
        may_be_linear=linear is None,
        sparse=getattr(cls, "sparse", False),
        takes_outcome=getattr(cls, "takes_outcome", False),
        takes_annotations=_signature.takes_annotations(cls),
    )
    for name, parameter in _signature.constructor(cls).items():
        if name == "random_state":
            spec.params.add(name=name, type="integer", min=0, defaults_to_seed=True, help="seed of the random draws")
        elif name not in ("center", _signature.dimensions_name(cls)):
            spec.params.append(_param(parameter))
    for name in _signature.feature_arguments(cls):
        spec.params.add(name=name, type="text", per_view=True, help=f"a column of annotations; by default {name}")
    if "partials" in _signature.fit(cls):
        spec.params.add(name="partials", type="list of columns", required=True, help="the confounds to remove")
    return spec


def declared_linear(cls: type) -> bool | None:
    """None leaves it to each fit. Zeros can only mean "left out" in a linear model."""
    declared = getattr(cls, "linear", None)
    if isinstance(declared, bool):
        return declared
    return True if getattr(cls, "sparse", False) and hasattr(cls, "weights") else None


def _text(cls: type, name: str) -> str:
    value = getattr(cls, name, "")
    return value if isinstance(value, str) else ""


def _param(p: inspect.Parameter) -> Any:
    """An argument of no plain type takes whatever the workflow has, and otherwise keeps its default."""
    param = pb.Param(name=p.name, type="any", required=p.default is p.empty)
    words = [] if p.annotation is p.empty else re.findall(r"\w+", str(p.annotation))
    listed = isinstance(p.default, list | tuple)
    defaults = {type(item).__name__ for item in (p.default if listed else [p.default])}
    scalars = [name for name in _SCALARS if name in words or name in defaults]
    nested = listed and not defaults <= _SCALARS.keys()
    if not scalars or nested or _OTHER_CONTAINERS.intersection(words):
        return param
    scalar = scalars[0]
    sequences = sum(word in _SEQUENCES for word in words)
    # Only a type that is allowed both alone and in a list is per-view.
    param.per_view = "list" in words and any(words.count(name) > 1 for name in scalars) and not listed
    if "str" in scalars and len(scalars) > 1:
        return param
    if param.per_view or not (sequences or listed):
        param.type, field = _SCALARS[scalar]
        if isinstance(p.default, str | int) or isinstance(p.default, float) and math.isfinite(p.default):
            setattr(param.default_value, field, p.default)
    elif sequences <= 1 and scalar in _LISTS:
        param.type, field = _LISTS[scalar]
        if listed:
            getattr(param.default_value, field).items.extend(p.default)
    return param
