"""What all estimators share: cca_zoo's methods, on top of a workflow of one step."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._model import Model, load
from ._results import Output
from ._study import Step, run
from ._tables import Column, Labels, Table, is_a, label, of_columns, take_apart

Array = NDArray[np.float64]
Self = TypeVar("Self", bound="Estimator")


class NotFittedError(ValueError, AttributeError):
    """The estimator must be fitted first."""


class NoWeightsError(NotImplementedError, AttributeError):
    """A nonlinear model has no weights."""


@dataclass(frozen=True)
class Gains:
    """Each feature's share of the gain of one dimension's trees, under the names that XGBoost and LightGBM use."""

    shares: Array

    def feature_importance(self, importance_type: str = "gain") -> Array:
        if importance_type != "gain":
            raise ValueError(f"only the importance_type 'gain' is kept, not {importance_type!r}")
        return self.shares

    def get_score(self, importance_type: str = "gain") -> dict[str, float]:
        return {f"f{j}": share for j, share in enumerate(self.feature_importance(importance_type).tolist()) if share}


class Estimator:
    """The base of all estimators. Views are a list of tables, whose rows pair by position."""

    __signature__: ClassVar[inspect.Signature]
    _name: ClassVar[str]

    def __init__(self, *args: Any, **params: Any) -> None:
        given = self.__signature__.bind(*args, **params)
        given.apply_defaults()
        vars(self).update(given.arguments)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, as scikit-learn expects."""
        return {name: getattr(self, name) for name in self.__signature__.parameters}

    def set_params(self: Self, **params: Any) -> Self:
        """Change some parameters, for the next fit."""
        unknown = params.keys() - self.get_params().keys()
        if unknown:
            raise ValueError(f"{self._name} has no parameter {min(unknown)!r}; it has {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = self.__signature__.parameters
        shown = (f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k].default))
        return f"{type(self).__name__}({', '.join(shown)})"

    def fit(self: Self, views: Sequence[Any], y: Any = None, partials: Any = None, feature_groups: Any = None) -> Self:
        """Fit the model, with all results in step_.

        y is an outcome to predict: floats are amounts, and all else labels. partials has PartialCCA's confounds,
        and feature_groups has, for each view, the group of each feature for GRCCA.
        """
        tables = _take(views, y, partials)
        features = [_names(table) for table in tables.values()]
        params = {name: value for name, value in self.get_params().items() if value is not None}
        data: dict[str, Any] = {"views": _sources(tables), "join": "outer", "allow_shared_features": True}
        step = {"type": "fit", "estimator": self._name, "params": params}
        samples = _confounds(partials)
        if samples:
            params["partials"] = list(samples)
        if y is not None:
            step["outcome"] = "y"
            samples["y"] = _outcome(y)
        if samples:
            data["samples"] = _source(of_columns(samples))
        if feature_groups is not None:
            params["feature_groups"] = "group"
            groups = zip(tables, features, feature_groups, strict=True)
            data["annotations"] = {view: _annotations(names, own) for view, names, own in groups}
        flow = {"version": 1, "data": {"data": data}, "steps": {"fit": step}}
        self.step_ = run(flow, quiet=True, no_cache=True)["fit"]
        self._features = features
        self._named = [table.names is not None for table in tables.values()]
        self._labels = {} if y is None else {str(value): value for value in np.ravel(y)}
        return self

    def transform(self, views: Sequence[Any], partials: Any = None) -> list[Array]:
        """Return each view's scores, as samples by dimensions. A sample that lacks the view has NaN."""
        output, _ = self._apply("transform", views, partials)
        return [_by_position(output, f"scores_{_name(i)}", np.shape(view)[0]) for i, view in enumerate(views)]

    def fit_transform(self, views: Sequence[Any], y: Any = None, **arrays: Any) -> list[Array]:
        """Fit the model, and return the scores of the same rows."""
        return self.fit(views, y, **arrays).transform(views, arrays.get("partials"))

    def score(self, views: Sequence[Any], y: Any = None, partials: Any = None) -> Array:
        """Return each dimension's correlation on these rows, averaged over all pairs of views."""
        _, answer = self._apply("transform", views, partials)
        return np.array(answer["correlations"], dtype=float)

    average_pairwise_correlations = score

    def pairwise_correlations(self, views: Sequence[Any], partials: Any = None) -> Array:
        """Return the correlations on these rows, as views by views by dimensions."""
        _, answer = self._apply("transform", views, partials)
        names = [_name(i) for i in range(len(views))]
        correlations = np.full((len(names), len(names), len(answer["correlations"])), np.nan)
        correlations[np.diag_indices(len(names))] = 1
        for pair in answer["pairwise_correlations"]:
            i, j = map(names.index, pair["views"])
            correlations[i, j] = correlations[j, i] = pair["correlations"]
        return correlations

    def get_factor_loadings(self, views: Sequence[Any], partials: Any = None) -> list[Array]:
        """Return each feature's correlation with its view's scores on these rows, as features by dimensions."""
        output, _ = self._apply("transform", views, partials, loadings=True)
        return [output.array(f"loadings_{_name(i)}") for i in range(len(views))]

    def predict(self, views: Sequence[Any], partials: Any = None) -> NDArray[Any]:
        """Predict the outcome that fit was given as y. This needs pandas."""
        output, _ = self._apply("predict", views, partials)
        return np.array([self._labels.get(value, value) for value in output.frame("predictions")["prediction"]])

    def shape_function(self, view: int, feature: int | str, x: ArrayLike) -> Array:
        """For an additive model such as GAMCCA, return what a feature adds to each dimension's score at values x."""
        model = self.model
        return model.shape_function(view, feature if isinstance(feature, str) else self._features[view][feature], x)

    @property
    def weights(self) -> list[Array]:
        """Each view's weights, as features by dimensions."""
        if "weights" in self._step.result:
            raise NoWeightsError(f"{self._name} is nonlinear and has no weights; see get_factor_loadings")
        return self._arrays("weights")

    weights_ = weights

    @property
    def boosters_(self) -> list[list[Gains]]:
        """For trees, the features' importance, by view and dimension."""
        if f"importance_{_name(0)}" not in self._step.tables:
            raise AttributeError(f"{self._name} has no trees")
        return [[Gains(shares) for shares in view.T] for view in self._arrays("importance")]

    @property
    def model(self) -> Model:
        """The fitted model, which can be saved for the command line."""
        return load(self._step)

    @property
    def _step(self) -> Step:
        if "step_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.step_

    def _arrays(self, kind: str) -> list[Array]:
        return [self._step.output.array(f"{kind}_{_name(i)}") for i in range(len(self._features))]

    def _apply(self, command: str, views: Sequence[Any], partials: Any, **options: Any) -> tuple[Output, Any]:
        model, tables = self.model, _take(views, partials)
        if len(tables) != len(self._features):
            raise ValueError(f"the model has {len(self._features)} views, but {len(tables)} were given")
        for (name, table), features, named in zip(tables.items(), self._features, self._named, strict=True):
            # Features pair by position unless both tables name them.
            if named and table.names is not None:
                continue
            if table.shape[1] + len(table.text) != len(features):
                raise ValueError(f"{name} has {table.shape[1]} features, but was fitted with {len(features)}")
            table.names = list(features)
        samples = None if partials is None else _source(of_columns(_confounds(partials)))
        return model.apply(command, _sources(tables), samples, {"join": "outer", **options})


def _name(view: int) -> str:
    return f"view{view + 1}"


def _names(table: Table) -> list[str]:
    return [label(name) for name in table.names or (f"V{j + 1}" for j in range(table.shape[1]))]


def _take(views: Sequence[Any], *beside: Any) -> dict[str, Table]:
    """beside has further values for the same rows, whose indexes must agree too."""
    if not isinstance(views, list | tuple):
        raise TypeError(f"views must be a list with a table for each view, not {type(views).__name__}")
    tables = [take_apart(view if hasattr(view, "shape") else np.asarray(view)) for view in views]
    indexes = [table.ids for table in tables if table.ids is not None]
    indexes += [other.index.to_flat_index() for other in beside if is_a(other, "pandas", "Series", "DataFrame")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError("the tables' indexes differ, and rows pair by position here; align them, or use ccaflow.run")
    for table in tables:
        table.ids = None
    return {_name(i): table for i, table in enumerate(tables)}


def _source(table: Table) -> dict[str, Any]:
    """All of an array's numbers are data: none is an id, or a code for a gap."""
    return {"path": table, "id": "none", "missing": []}


def _sources(tables: dict[str, Table]) -> dict[str, Any]:
    return {name: _source(table) for name, table in tables.items()}


def _confounds(partials: Any) -> dict[str, Column]:
    if partials is None:
        return {}
    columns = np.asarray(partials, dtype=float).reshape(len(partials), -1).T
    return {f"partial{j + 1}": column for j, column in enumerate(columns)}


def _outcome(y: Any) -> Column:
    values = np.ravel(y)
    if values.dtype.kind == "f":
        return values.astype(float)
    # Only NaN differs from itself.
    return Labels([None if value is None or value != value else str(value) for value in values], factor=True)


def _annotations(features: list[str], groups: Any) -> dict[str, Any]:
    columns = {"feature": features, "group": np.ravel(groups).tolist()}
    table = of_columns({name: Labels(list(map(str, values)), factor=True) for name, values in columns.items()})
    return {"path": table, "id": "feature"}


def _by_position(output: Output, name: str, rows: int) -> Array:
    """The program numbers the rows from 1, and leaves out those that lack the view."""
    numbered = output.array(name, first=0)
    scores = np.full((rows, numbered.shape[1] - 1), np.nan)
    scores[numbered[:, 0].astype(int) - 1] = numbered[:, 1:]
    return scores
