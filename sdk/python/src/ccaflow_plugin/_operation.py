"""Give a transformer one way to be learnt, kept and applied."""

import inspect
import json
import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np

from ccaflow_plugin import _annotations, _signature, _state
from ccaflow_plugin._wire import Array, open_inputs, pb

_VERSION = 1


@dataclass
class Operation:
    transformer: Any
    options: dict[str, Any]

    @staticmethod
    def learn(cls: type, options: dict[str, Any], rows: Any) -> "Operation":
        operation = Operation(_construct(cls, options), options)
        operation._call("fit", rows)
        return operation

    def _call(self, method: str, rows: Any) -> Any:
        [x] = open_inputs([rows.x])
        if not _signature.takes_samples(type(self.transformer), method):
            return getattr(self.transformer, method)(x)
        samples = {column.name: _annotations.values(column) for column in rows.samples}
        return getattr(self.transformer, method)(x, samples=samples)

    def apply(self, rows: Any) -> Array:
        out = self._call("transform", rows)
        return np.asarray(out.toarray() if hasattr(out, "toarray") else out, dtype=float)

    def names(self, features: list[str]) -> list[str]:
        """Return none if the transformer gives none that tell its columns apart."""
        if not hasattr(self.transformer, "get_feature_names_out"):
            return []
        names = [str(name) for name in self.transformer.get_feature_names_out(np.array(features, dtype=object))]
        return names if len(set(names)) == len(names) else []

    def _learnt(self) -> dict[str, Any]:
        """Leave out the functions and types that the constructor sets, since a state must not name code."""
        fresh = vars(_construct(type(self.transformer), self.options))
        return {name: v for name, v in vars(self.transformer).items() if not _is_constant(v, fresh.get(name))}

    def saved(self) -> Any:
        """Return a state for a model file, or None if JSON cannot hold it."""
        try:
            content = {"version": _VERSION, "options": self.options, "learnt": _state.encode(self._learnt())}
            return pb.OperationState(data=json.dumps(content, sort_keys=True).encode())
        except (TypeError, RecursionError):
            return None

    def transient(self) -> Any:
        """The runner never stores such a state, so only this plugin's own pickles come back to it."""
        return pb.OperationState(data=pickle.dumps((self.options, self._learnt())), transient=True)

    @staticmethod
    def load(cls: type, state: Any) -> "Operation":
        if state.transient:
            options, learnt = pickle.loads(state.data)
        else:
            saved = json.loads(state.data)
            if saved["version"] != _VERSION:
                raise ValueError(f"the state has version {saved['version']}; upgrade ccaflow-plugin")
            options, learnt = saved["options"], _state.decode(saved["learnt"])
        operation = Operation(_construct(cls, options), options)
        vars(operation.transformer).update(learnt)
        return operation


def _is_constant(value: Any, fresh: Any) -> bool:
    return callable(value) and (value is fresh or inspect.isfunction(value) and inspect.isfunction(fresh))


def _construct(cls: type, options: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in _signature.constructor(cls).items():
        value = options.get(name)
        if name == "random_state":
            arguments[name] = value and value % 2**32
        elif value is not None:
            arguments[name] = tuple(value) if isinstance(parameter.default, tuple) else value
    return cls(**arguments)
