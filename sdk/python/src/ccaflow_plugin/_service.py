"""Answer the runner's calls."""

import contextlib
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import grpc
import numpy as np

from ccaflow_plugin import _annotations, _signature, _state
from ccaflow_plugin._annotations import Table
from ccaflow_plugin._declare import declare, declare_operation
from ccaflow_plugin._identity import Identity
from ccaflow_plugin._model import Model
from ccaflow_plugin._operation import Operation
from ccaflow_plugin._wire import Array, decode, matrix, open_inputs, pb

# These say nothing about the task, so they must never be cached as a failed fit.
_FAULTS = (MemoryError, OSError, ImportError)
_SEND_BYTES, _SEND_SECONDS = 512 << 10, 0.025


def _words(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _for_users(caught: list[warnings.WarningMessage]) -> list[str]:
    return list(dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, UserWarning)))


class Service:
    def __init__(self, classes: tuple[type, ...]) -> None:
        self.classes = {cls.__name__: cls for cls in classes}
        self.identity = Identity()

    def Describe(self, request: Any, context: Any) -> Any:
        return pb.Family(
            name="python",
            estimators=map(declare, filter(_signature.is_estimator, self.classes.values())),
            operations=map(declare_operation, filter(_signature.is_operation, self.classes.values())),
            identity=self.identity.digest,
            serial=True,
        )

    def Release(self, request: Any, context: Any) -> Any:
        return pb.ReleaseReply()

    def Run(self, batch: Any, context: Any) -> Iterator[Any]:
        waiting, size, sent = pb.Results(), 0, time.monotonic()
        try:
            inputs = open_inputs(batch.inputs)
            params = [{s.name: decode(s.value) for s in group.settings} for group in batch.params]
            tables = [_annotations.decode(annotations) for annotations in batch.annotations]
            for task in batch.tasks:
                result = self._fit(batch, task, inputs, params[task.params], tables)
                if self._aborted(context):
                    return
                waiting.results.append(result)
                size += result.ByteSize()
                if size > _SEND_BYTES or time.monotonic() - sent > _SEND_SECONDS:
                    yield waiting
                    waiting, size, sent = pb.Results(), 0, time.monotonic()
        except Exception as error:
            waiting.fault.message, waiting.fault.trace = _words(error), traceback.format_exc()
        yield waiting

    def _aborted(self, context: Any) -> bool:
        if self.identity.covers_what_ran():
            return False
        context.set_code(grpc.StatusCode.ABORTED)
        context.set_details("a fit loaded code that its identity did not cover; run again")
        return True

    def _fit(self, batch: Any, task: Any, inputs: list[Array], params: dict[str, Any], tables: list[Table]) -> Any:
        cls = self.classes[batch.estimator]
        stored = [inputs[view.train] for view in task.views]
        ordered = [x[np.frombuffer(v.order, "<u4")] if v.order else x for x, v in zip(stored, task.views, strict=True)]
        outcome = [inputs[task.outcome]] if task.HasField("outcome") else []
        annotations = [tables[view.annotations] for view in task.views if view.HasField("annotations")]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                further = _annotations.arguments(cls, params, list(batch.view_names), annotations)
                model = Model.fit(cls, params, task.seed, ordered, *outcome, **further)
                parts = _parts(model, batch.want, task.views, inputs)
            except _FAULTS:
                raise
            except Exception as error:
                return pb.Result(failure=_words(error))
        return pb.Result(
            views=[{name: matrix(part[i]) for name, part in parts.items()} for i in range(len(stored))],
            warnings=_for_users(caught),
            state=_state.save(model) if batch.want.details else b"",
        )

    def Transform(self, request: Any, context: Any) -> Any:
        [x] = open_inputs([request.x])
        try:
            model = _state.load(self.classes[request.estimator], request.state)
            # transform takes all views, and one view's scores ignore the others.
            views = [x if i == request.view else np.zeros((len(x), width)) for i, width in enumerate(model.widths)]
            return pb.TransformReply(scores=matrix(model.scores(views)[request.view]))
        except Exception as error:
            return pb.TransformReply(failure=_words(error))

    def Shape(self, request: Any, context: Any) -> Any:
        try:
            model = _state.load(self.classes[request.estimator], request.state)
            return pb.ShapeReply(shape=matrix(model.shape(request.view, request.feature, request.points)))
        except Exception as error:
            return pb.ShapeReply(failure=_words(error))

    def Learn(self, request: Any, context: Any) -> Any:
        return self._operate(pb.LearnReply, _learn, request, context)

    def Apply(self, request: Any, context: Any) -> Any:
        return self._operate(pb.ApplyReply, _apply, request, context)

    def _operate(self, reply: Any, work: Callable[[type, Any], Any], request: Any, context: Any) -> Any:
        try:
            answer = work(self.classes[request.operation], request)
        except _FAULTS as error:
            answer = reply(fault=pb.Fault(message=_words(error), trace=traceback.format_exc()))
        except Exception as error:
            answer = reply(failure=_words(error))
        return reply() if self._aborted(context) else answer


def _learn(cls: type, request: Any) -> Any:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        options = {setting.name: decode(setting.value) for setting in request.params.settings}
        operation = Operation.learn(cls, options, request.train)
        names = operation.names(list(request.features))
        state, train = _keep(operation, request)
    return pb.LearnReply(state=state, train=matrix(train), features=names, warnings=_for_users(caught))


def _keep(operation: Operation, request: Any) -> tuple[Any, Array]:
    """Return a state, and the training rows as it gives them. One that is saved has then shown that it loads whole."""
    transient, saved = operation.transient(), request.want_saved and operation.saved()
    train = operation.apply(request.train)
    if saved:
        with contextlib.suppress(AttributeError, TypeError, ValueError):  # JSON has lost a type that it needs.
            loaded = Operation.load(type(operation.transformer), saved).apply(request.train)
            if np.allclose(loaded, train, equal_nan=True):
                return saved, loaded
    return transient, train


def _apply(cls: type, request: Any) -> Any:
    operation = Operation.load(cls, request.state)
    return pb.ApplyReply(rows=[matrix(operation.apply(batch)) for batch in request.batches])


def _parts(model: Model, want: Any, views: Any, inputs: list[Array]) -> dict[str, list[Array]]:
    """Return what is wanted of a model, by the fields of a ViewResult."""
    train = [inputs[view.train] for view in views]
    parts = {}
    if want.train_scores:
        parts["train"] = model.scores(train)
    if views[0].HasField("test"):
        parts["test"] = model.scores([inputs[view.test] for view in views])
    if want.weights and (weights := model.weights(train)) is not None:
        parts["weights"] = weights
    if want.details and model.additive and views[0].HasField("grid"):
        parts["shapes"] = [
            np.vstack([model.shape(i, j, points) for j, points in enumerate(inputs[view.grid].T)])
            for i, view in enumerate(views)
        ]
    return parts
