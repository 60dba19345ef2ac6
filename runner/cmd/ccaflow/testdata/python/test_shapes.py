"""A plugin with a small class for each shape that estimators have in cca_zoo and scikit-learn."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from ccaflow_plugin import serve
from sklearn.cross_decomposition import PLSSVD, PLSCanonical


class Base:
    """PLS, from which all inherit weights."""

    def __init__(self, latent_dimensions: int = 1, center: bool = True):
        self.k = latent_dimensions

    def fit(self, views, y=None):
        self.mean = [x.mean(axis=0) for x in views]
        u, _, vt = np.linalg.svd(self.centred(views)[0].T @ views[1])
        self.w = [u[:, : self.k], vt[: self.k].T]

    def centred(self, views):
        return [x - mean for x, mean in zip(views, self.mean, strict=True)]

    def transform(self, views):
        return [x @ w for x, w in zip(self.centred(views), self.w, strict=True)]

    @property
    def weights(self):
        return self.w


class Dual(Base):
    """Its weights have a row per sample."""

    def fit(self, views, y=None):
        super().fit(views)
        self.rows = self.centred(views)
        self.w = [np.linalg.pinv(x.T) @ w for x, w in zip(self.rows, self.w, strict=True)]

    def transform(self, views):
        return [x @ rows.T @ w for x, rows, w in zip(self.centred(views), self.rows, self.w, strict=True)]


class Curved(Base):
    """Its weights have the right shape, and do not give its scores."""

    def transform(self, views):
        return [np.tanh(z) for z in super().transform(views)]


class Additive(Base):
    def shape_function(self, view, feature, x):
        return np.outer(np.tanh(x), self.w[view][feature])

    def transform(self, views):
        return [np.tanh(x) @ w for x, w in zip(views, self.w, strict=True)]

    @property
    def weights(self):
        raise NotImplementedError


class Modest(Base):
    linear = False


class Boastful(Dual):
    linear = True


class Joint(Base):
    """It gives one latent variable for all views, and prunes all but two dimensions."""

    def fit(self, views, y=None):
        super().fit(views)
        self.w = [w[:, :2] for w in self.w]

    def transform(self, views):
        return sum(super().transform(views))


class Listed(Joint):
    def transform(self, views):
        return [super().transform(views)]


class Arguments(Base):
    def __init__(
        self,
        view_weights: list[float] | None = None,
        options: dict[str, int] | None = None,
        names: list[str] | None = None,
        rule: int | str = "auto",
        limit: float = np.inf,
        c: float | list[float] = 0.5,
        anything=None,
        **kwargs,
    ):
        super().__init__(**kwargs)
        warnings.warn(repr([view_weights, options, names, rule, limit, c, anything]), stacklevel=1)


class Unions(Base):
    def __init__(
        self,
        each: float | Sequence[float] = 0.5,
        either: float | tuple[float, ...] = 0.5,
        several: list[float] | tuple[float, ...] | None = None,
        pairs: list[tuple[int, int]] | None = None,
        **kwargs,
    ):
        super().__init__(**kwargs)
        warnings.warn(repr([each, either, several, pairs]), stacklevel=1)


class Preset(Arguments):
    """It gives its parent values of its own."""

    def __init__(self, **kwargs):
        super().__init__(rule="mine", center=False, **{"limit": 2.0} | kwargs)


@dataclass(kw_only=True)
class Fields(Base):
    """Its argument linear declares nothing."""

    latent_dimensions: int = 1
    linear: bool = False

    def __post_init__(self):
        self.k = self.latent_dimensions


class Lenient(Base):
    """It needs neither of its further arguments."""

    def fit(self, views, Y=None, partials=None):
        assert partials is None
        super().fit(views)


class Pair(Base):
    def fit(self, left, right):
        super().fit([left, right])

    def transform(self, left, right):
        return super().transform([left, right])


class Grouped(Base):
    def fit(self, views, y=None, feature_groups=None, annotations=None):
        super().fit(views)
        self.groups = feature_groups
        self.w = [w * (groups != "b")[:, None] for w, groups in zip(self.w, feature_groups, strict=True)]
        warnings.warn(" ".join(annotations[0]["feature"]), stacklevel=1)


class Partial(Base):
    def fit(self, views, y=None, partials=None):
        super().fit([x - partials @ np.linalg.pinv(partials) @ x for x in views])


class Unfit(Base):
    def fit(self, views, y=None):
        raise ValueError("never")


OUTPUTS = Base, Dual, Curved, Additive, Modest, Boastful, Joint, Listed, Unfit
SIGNATURES = Arguments, Unions, Preset, Fields, Lenient, Pair, Grouped, Partial
serve(*OUTPUTS, *SIGNATURES, PLSCanonical, PLSSVD)
