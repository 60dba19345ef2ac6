"""What a class's constructor and fit take."""

import inspect
from functools import cache
from typing import Any

Parameters = dict[str, inspect.Parameter]


def _named(signature: inspect.Signature) -> Parameters:
    return {name: p for name, p in signature.parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


@cache
def constructor(cls: type) -> Parameters:
    """A constructor with ``**kwargs`` is taken to pass them on to its parent's."""
    signature = inspect.signature(cls)
    named = _named(signature)
    if any(p.kind == p.VAR_KEYWORD for p in signature.parameters.values()):
        parents = [base for base in cls.__mro__[:-1] if "__init__" in vars(base)][1:]
        inherited = constructor(parents[0]) if parents else {}
        # The class itself may supply one that has no default.
        return {name: p for name, p in inherited.items() if p.default is not p.empty} | named
    return named


def dimensions_name(cls: type) -> str:
    accepted = constructor(cls)
    return "n_components" if "n_components" in accepted and "latent_dimensions" not in accepted else "latent_dimensions"


@cache
def fit(cls: Any) -> Parameters:
    """The arguments after self and the first."""
    if not callable(getattr(cls, "fit", None)):
        return {}
    return dict(list(_named(inspect.signature(cls.fit)).items())[2:])


def takes_pair(cls: type) -> bool:
    """Tell ``fit(X, Y)`` from ``fit(views, y=None)``."""
    arguments = fit(cls)
    second_view = "Y" in arguments or "y" in arguments and arguments["y"].default is inspect.Parameter.empty
    return second_view and not getattr(cls, "takes_outcome", False)


def feature_arguments(cls: type) -> list[str]:
    """Those of fit, such as feature_groups, that take an array for each view."""
    return [name for name in fit(cls) if name.startswith("feature_") and name not in constructor(cls)]


def takes_annotations(cls: type) -> bool:
    return "annotations" in fit(cls) or bool(feature_arguments(cls))
