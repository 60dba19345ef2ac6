"""Give every shape of estimator one way to be fitted and to score."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ccaflow_plugin import _signature
from ccaflow_plugin._declare import declared_linear
from ccaflow_plugin._wire import Array

# It allows for single precision.
_ROUNDING = 1e-4


@dataclass
class Model:
    estimator: Any
    widths: list[int]
    # None for a state that was saved without them.
    means: list[Array] | None = None
    dimensions: int = 0

    @staticmethod
    def fit(cls: type, params: dict[str, Any], seed: int, views: list[Array], *args: Any, **kwargs: Any) -> "Model":
        accepted = _signature.constructor(cls)
        dimensions = params["latent_dimensions"]
        estimator = _construct(cls, params, seed)
        if not params["center"] and "center" not in accepted:
            warnings.warn(f"{cls.__name__} takes no center, so center: false has no effect", stacklevel=1)
        if _signature.takes_partials(cls) and params["partials"]:
            kwargs["partials"] = np.zeros((len(views[0]), 1))  # The runner has removed them, in each fold.
        estimator.fit(*(views if _signature.takes_pair(cls) else [views]), *args, **kwargs)
        # Only an estimator that was asked for a number of dimensions can be said to have found fewer.
        asked = dimensions if _signature.dimensions_name(cls) in accepted else 0
        return Model(estimator, [x.shape[1] for x in views], [_means(x) for x in views], asked)

    def scores(self, views: list[Array]) -> list[Array]:
        cls: type = type(self.estimator)
        paired = _signature.takes_pair(cls)
        scores = self.estimator.transform(*views) if paired else self.estimator.transform(views)
        # With as many rows and dimensions as views, the rows of one matrix would pass for the views' scores.
        joint = isinstance(scores, np.ndarray) and scores.ndim == 2 and self.dimensions > 1
        if joint or len(scores) != len(views) or any(np.shape(z)[:1] != (len(views[0]),) for z in scores):
            scores = self._project(views)
        return [self._complete(z) for z in scores]

    def _project(self, views: list[Array]) -> list[Array]:
        """A latent variable from all views would correlate perfectly with itself, so each view is projected alone."""
        weights = self._offered_weights()
        if weights is None or self.means is None:
            raise ValueError("transform gives one matrix for all views; return one for each, or add weights")
        return [np.nan_to_num(x - mean) @ w for x, mean, w in zip(views, self.means, weights, strict=True)]

    def _complete(self, values: Any) -> Array:
        """Fill the dimensions that an estimator pruned with zeros."""
        x = _columns(values)
        lacking = self.dimensions - x.shape[1]
        if lacking <= 0:
            return x
        warnings.warn(f"the fit kept {x.shape[1]} of {self.dimensions} dimensions; the rest score 0", stacklevel=1)
        return np.pad(x, [(0, 0), (0, lacking)])

    def _offers(self) -> Iterator[Any]:
        for names in ("weights", "weights_", "x_rotations_ y_rotations_", "x_weights_ y_weights_"):
            try:
                found = [getattr(self.estimator, name) for name in names.split()]
            except (AttributeError, NotImplementedError):
                continue
            yield found if len(found) > 1 else found[0]

    def _offered_weights(self) -> list[Array] | None:
        """Those with a row per feature. A kernel model's have one per sample."""
        rows = [(width,) for width in self.widths]
        for offer in self._offers():
            if isinstance(offer, list | tuple | np.ndarray) and [np.shape(w)[:1] for w in offer] == rows:
                return [_columns(w) for w in offer]
        return None

    def weights(self, views: list[Array]) -> list[Array] | None:
        """Return None for a nonlinear model. Unless the class says, it is linear if its weights give its scores."""
        declared = declared_linear(type(self.estimator))
        offered = None if declared is False else self._offered_weights()
        if offered is None:
            if declared:
                raise ValueError("the class is declared linear, but has no weights with a row per feature")
            return None
        offered = [self._complete(w) for w in offered]
        if declared:
            return offered
        views = [np.where(np.isnan(x), _means(x), x) for x in views] if any(map(_has_gaps, views)) else views
        scores = self.scores(views)
        if all(map(_give, offered, views, scores)):
            return offered
        # scikit-learn's are those of standardised features.
        deviations = [x.std(axis=0, ddof=1)[:, None] for x in views]
        rescaled = [w / np.where(d > 0, d, 1) for w, d in zip(offered, deviations, strict=True)]
        if all(map(_give, rescaled, views, scores)):
            return rescaled
        warnings.warn(
            "the weights do not give the scores, so the model counts as nonlinear; set linear in the class to decide",
            stacklevel=1,
        )
        return None

    @property
    def additive(self) -> bool:
        return hasattr(self.estimator, "shape_function")

    def shape(self, view: int, feature: int, points: Any) -> Array:
        if not self.additive:
            raise ValueError("the model has no shape_function")
        return self._complete(self.estimator.shape_function(view, feature, np.array(points, dtype=float)))


def _construct(cls: type, params: dict[str, Any], seed: int) -> Any:
    dimensions = _signature.dimensions_name(cls)
    given = {**params, dimensions: params["latent_dimensions"], "random_state": seed % 2**32}
    for name, parameter in _signature.inherited(cls).items():
        # The workflow always has these two, and the class may set them itself.
        if name in ("center", dimensions) and given[name] == parameter.default:
            del given[name]
        elif isinstance(given[name], list) and isinstance(parameter.default, bool | int | float | str):
            # These are the views that the workflow left out.
            given[name] = [parameter.default if item is None else item for item in given[name]]
    accepted = _signature.constructor(cls)
    return cls(**{name: value for name, value in given.items() if name in accepted and value is not None})


def _has_gaps(x: Array) -> bool:
    return bool(np.isnan(x.sum()))


def _means(x: Array) -> Array:
    """Those of the observed cells, or 0 for a column without any."""
    means: Array = x.mean(axis=0)
    return np.nansum(x, axis=0) / np.maximum((~np.isnan(x)).sum(axis=0), 1) if _has_gaps(means) else means


def _columns(values: Any) -> Array:
    x = np.asarray(values, dtype=float)
    return x.reshape(len(x), -1)


def _give(weights: Array, x: Array, scores: Array) -> bool:
    if weights.shape[1] != scores.shape[1]:
        return False
    rest = (scores - x @ weights).std(axis=0)
    return bool(np.all(rest <= _ROUNDING * scores.std(axis=0).max()))
