"""What a class's constructor and fit take."""

import inspect
from functools import cache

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
        theirs = constructor(parents[0]) if parents else {}
        # The class itself may supply one that has no default.
        return {name: p for name, p in theirs.items() if p.default is not p.empty} | named
    return named


@cache
def inherited(cls: type) -> Parameters:
    """The arguments that only ``**kwargs`` takes. The class may give its parent other values for them."""
    own = _named(inspect.signature(cls))
    return {name: p for name, p in constructor(cls).items() if name not in own}


def dimensions_name(cls: type) -> str:
    accepted = constructor(cls)
    return "n_components" if "n_components" in accepted and "latent_dimensions" not in accepted else "latent_dimensions"


def _arguments(cls: type, method: str) -> list[inspect.Parameter]:
    """Those after self."""
    function = getattr(cls, method, None)
    return list(_named(inspect.signature(function)).values())[1:] if callable(function) else []


@cache
def fit(cls: type) -> Parameters:
    """The arguments after the first."""
    return {p.name: p for p in _arguments(cls, "fit")[1:]}


@cache
def takes_pair(cls: type) -> bool:
    """Tell ``fit(X, Y)`` from ``fit(views, y=None)``."""
    fitted, transformed = (
        [p for p in _arguments(cls, method) if p.kind != p.KEYWORD_ONLY] for method in ("fit", "transform")
    )
    if min(len(fitted), len(transformed)) < 2 or fitted[0].name == "views" or getattr(cls, "takes_outcome", False):
        return False
    return fitted[1].default is inspect.Parameter.empty or "Y" in fit(cls)


def takes_partials(cls: type) -> bool:
    return "partials" in fit(cls) and "partials" not in constructor(cls)


def feature_arguments(cls: type) -> list[str]:
    """Those of fit, such as feature_groups, that take an array for each view."""
    return [name for name in fit(cls) if name.startswith("feature_") and name not in constructor(cls)]


def takes_annotations(cls: type) -> bool:
    return "annotations" in fit(cls) or bool(feature_arguments(cls))


def is_estimator(cls: type) -> bool:
    """A ``fit(X, y=None)`` may take a list of views, unless it is scikit-learn's own."""
    owner = next((base for base in cls.__mro__ if "fit" in vars(base)), cls)
    transformer = owner.__module__.startswith("sklearn.") and not takes_pair(cls)
    return not (transformer or getattr(cls, "operation", None) is True)


def is_operation(cls: type) -> bool:
    """A class that could be either is offered as both, and the workflow settles it."""
    if not is_estimator(cls):
        return True
    first = [p.name for p in _arguments(cls, "fit")[:1]]
    signs = takes_pair(cls), takes_annotations(cls), getattr(cls, "takes_outcome", False), first == ["views"]
    return not any(signs) and "latent_dimensions" not in constructor(cls)


def takes_samples(cls: type, method: str) -> bool:
    return any(p.name == "samples" for p in _arguments(cls, method)[1:])
