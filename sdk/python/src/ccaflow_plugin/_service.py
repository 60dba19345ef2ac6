"""Answer the runner's calls."""

import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import grpc
import numpy as np

from ccaflow_plugin import _annotations, _state
from ccaflow_plugin._annotations import Table
from ccaflow_plugin._declare import declare
from ccaflow_plugin._identity import Identity
from ccaflow_plugin._model import Model
from ccaflow_plugin._wire import Array, decode, matrix, open_inputs, pb

# These say nothing about the task, so they must never be cached as a failed fit.
_FAULTS = (MemoryError, OSError, ImportError)
_SEND_BYTES, _SEND_SECONDS = 512 << 10, 0.025


def _words(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


class Service:
    def __init__(self, classes: tuple[type, ...]) -> None:
        self.classes = {cls.__name__: cls for cls in classes}
        self.identity = Identity()

    def Describe(self, request: Any, context: Any) -> Any:
        specs = [declare(cls) for cls in self.classes.values()]
        return pb.Family(name="python", estimators=specs, identity=self.identity.digest, serial=True)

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
                if not self.identity.covers_what_ran():
                    context.set_code(grpc.StatusCode.ABORTED)
                    context.set_details("a fit loaded code that its identity did not cover; run again")
                    return
                waiting.results.append(result)
                size += result.ByteSize()
                if size > _SEND_BYTES or time.monotonic() - sent > _SEND_SECONDS:
                    yield waiting
                    waiting, size, sent = pb.Results(), 0, time.monotonic()
        except Exception as error:
            waiting.fault.message, waiting.fault.trace = _words(error), traceback.format_exc()
        yield waiting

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
            warnings=dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, UserWarning)),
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
