"""A class for every estimator, in the manner of cca_zoo.

    from ccaflow.estimators import PMDCCA
    model = PMDCCA(latent_dimensions=2, tau=0.5).fit([X1, X2])

The classes are made from the program's declarations, so installed plugins have theirs too.
"""

import inspect
import textwrap
from typing import Any

from ._estimator import Estimator, NotFittedError
from ._program import MistakeError, call

_TYPES = {"integer": "int", "number": "float", "boolean": "bool", "text": "str"}


def _make_class(declared: dict[str, Any]) -> type[Estimator]:
    parameters = [
        inspect.Parameter(param["name"], inspect.Parameter.POSITIONAL_OR_KEYWORD, default=param["default"])
        for param in declared["params"]
    ]
    entries = "".join(map(_describe, declared["params"]))
    members = {
        "__doc__": f"{declared['summary']}\n\n{declared['citation']}\n\nParameters\n----------\n{entries}",
        "__module__": __name__,
        "__signature__": inspect.Signature(parameters),
        "_name": declared["name"],
    }
    return type(declared["name"], (Estimator,), members)


def _describe(param: dict[str, Any]) -> str:
    kind = " ".join([_TYPES.get(param["type"], param["type"]), param.get("range", "")]).strip()
    forms = [kind, *map(repr, param.get("choices", []))]
    if param["per_view"]:
        forms.append("or a list with one for each view")
    meaning = textwrap.fill(param["help"], initial_indent="    ", subsequent_indent="    ")
    return f"{param['name']} : {', '.join(forms)}, default={param['default']!r}\n{meaning}\n"


_classes = {declared["name"]: _make_class(declared) for declared in call("estimators", quiet=True)}
globals().update(_classes)
__all__ = ["Estimator", "NotFittedError", *_classes]


def __getattr__(name: str) -> type[Estimator]:
    """Let the program answer an unknown name, since it knows what cca_zoo's are called here."""
    try:
        if not name.startswith("_"):
            return _classes[call("estimators", name, quiet=True)["name"]]
    except MistakeError as error:
        raise AttributeError(str(error)) from None
    raise AttributeError(name)
