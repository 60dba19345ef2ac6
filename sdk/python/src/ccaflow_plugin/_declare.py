"""Read the declaration of an estimator or an operation from its class."""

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
_OF_ANY_LENGTH = {"list", "List", "Sequence"}
_SEQUENCES = _OF_ANY_LENGTH | {"tuple", "Tuple"}
_OPTIONAL = {"None", "Optional", "Union"}
_OTHER_CONTAINERS = {"dict", "Dict", "Mapping", "Callable"}
_SEED = pb.Param(name="random_state", type="integer", min=0, defaults_to_seed=True, help="seed of the random draws")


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
        takes_gaps=getattr(cls, "takes_gaps", False),
    )
    for name, parameter in _signature.constructor(cls).items():
        if name == "random_state":
            spec.params.append(_SEED)
        elif name not in ("center", _signature.dimensions_name(cls)):
            spec.params.append(_param(parameter))
            spec.params[-1].basis = getattr(cls, "basis_parameters", {}).get(name, "")
            if name in _signature.inherited(cls):
                spec.params[-1].ClearField("default_value")
    for name in _signature.feature_arguments(cls):
        spec.params.add(name=name, type="text", per_view=True, help=f"a column of annotations; by default {name}")
    if _signature.takes_partials(cls):
        required = _signature.fit(cls)["partials"].default is inspect.Parameter.empty
        spec.params.add(name="partials", type="list of columns", required=required, help="the confounds to remove")
    return spec


def declare_operation(cls: type) -> Any:
    spec = pb.OperationSpec(
        name=cls.__name__,
        summary=(inspect.getdoc(cls) or "").partition("\n")[0],
        citation=_text(cls, "citation"),
        words=_text(cls, "words"),
        gaps=_gaps(cls),
    )
    if _signature.takes_samples(cls, "fit"):
        spec.params.add(name="columns", type="list of columns", required=True, help="the columns of samples to read")
    for name, parameter in _signature.constructor(cls).items():
        spec.params.append(_SEED if name == "random_state" else _option(parameter))
    return spec


def _option(p: inspect.Parameter) -> Any:
    """Without an annotation, a default says little: scikit-learn's n_components takes a count, a share or a word."""
    param = _param(p)
    if param.per_view or p.annotation is p.empty and param.type != "boolean":
        param.type, param.per_view = "any", False
    if param.type == "any" and isinstance(p.default, list | tuple):
        param.ClearField("default_value")
    return param


def _gaps(cls: type) -> str:
    """scikit-learn's tags say which transformers take NaN, and its imputers are those that are told what is missing."""
    if declared := _text(cls, "gaps"):
        return declared
    try:
        takes = cls().__sklearn_tags__().input_tags.allow_nan
    except (AttributeError, TypeError):
        return ""
    if not takes:
        return ""
    return "fills" if "missing_values" in _signature.constructor(cls) else "passes"


def declared_linear(cls: type) -> bool | None:
    """None leaves it to each fit. Zeros can only mean "left out" in a linear model."""
    declared = getattr(cls, "linear", None)
    # A dataclass keeps the defaults of its arguments as attributes.
    if isinstance(declared, bool) and "linear" not in _signature.constructor(cls):
        return declared
    return True if getattr(cls, "sparse", False) and hasattr(cls, "weights") else None


def _text(cls: type, name: str) -> str:
    value = getattr(cls, name, "")
    return value if isinstance(value, str) else ""


def _param(p: inspect.Parameter) -> Any:
    """An argument of no plain type takes whatever the workflow has, and otherwise keeps its default."""
    param = pb.Param(name=p.name, type="any", required=p.default is p.empty)
    alone, items = _types(p)
    scalar = next((name for name in _SCALARS if name in alone | items), None)
    mixed = "str" in alone | items and scalar != "str"
    if scalar is None or _OTHER_CONTAINERS & alone or items - _SCALARS.keys() - _OPTIONAL:
        return param
    listed = isinstance(p.default, list | tuple)
    if alone & _SCALARS.keys():
        if listed:
            return param
        # Only a type that is allowed both alone and in a list is per-view.
        param.per_view = bool(alone & items and alone & _OF_ANY_LENGTH)
        if mixed or alone & _SEQUENCES and not param.per_view:
            return param
        param.type, field = _SCALARS[scalar]
        if isinstance(p.default, str | int) or isinstance(p.default, float) and math.isfinite(p.default):
            setattr(param.default_value, field, p.default)
    elif scalar in _LISTS and not mixed and not items & _OPTIONAL:
        param.type, field = _LISTS[scalar]
        if listed and all(map(math.isfinite, p.default)):
            getattr(param.default_value, field).items.extend(p.default)
    return param


def _types(p: inspect.Parameter) -> tuple[set[str], set[str]]:
    """Name the types that an argument may have, and those of a sequence's items.

    The annotation is read as text, since it may be a string that names what was never imported.
    """
    alone: set[str] = set()
    items: set[str] = set()
    text = "" if p.annotation is p.empty else re.sub(r"Literal\[.*?\]", "", str(p.annotation))
    opened: list[str] = []
    for word, bracket in re.findall(r"(?:\w+\.)*(\w*)(\[|\]|)", text):
        if word:
            (items if _SEQUENCES.intersection(opened) else alone).add(word)
        if bracket == "[":
            opened.append(word)
        elif bracket and opened:
            opened.pop()
    if isinstance(p.default, list | tuple):
        items.update(type(item).__name__ for item in p.default)
    else:
        alone.add(type(p.default).__name__)
    return alone, items
