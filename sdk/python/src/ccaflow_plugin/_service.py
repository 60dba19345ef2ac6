"""Answer the runner's calls."""

import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import grpc
import numpy as np

from ccaflow_plugin import _state
from ccaflow_plugin._declare import construct, declare
from ccaflow_plugin._identity import Identity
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
            for task in batch.tasks:
                result = self._fit(batch, task, inputs, params[task.params])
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

    def _fit(self, batch: Any, task: Any, inputs: list[Array], params: dict[str, Any]) -> Any:
        cls = self.classes[batch.estimator]
        stored = [inputs[view.train] for view in task.views]
        ordered = [x[np.frombuffer(v.order, "<u4")] if v.order else x for x, v in zip(stored, task.views, strict=True)]
        parts = {}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                model = construct(cls, params, task.seed)
                outcome = [inputs[task.outcome]] if task.HasField("outcome") else []
                model.fit(ordered, *outcome)
                if batch.want.train_scores:
                    parts["train"] = model.transform(stored)
                if task.views[0].HasField("test"):
                    parts["test"] = model.transform([inputs[view.test] for view in task.views])
            except _FAULTS:
                raise
            except Exception as error:
                return pb.Result(failure=_words(error))
        if batch.want.weights and hasattr(cls, "weights"):
            parts["weights"] = model.weights
        return pb.Result(
            views=[{name: matrix(part[i]) for name, part in parts.items()} for i in range(len(stored))],
            warnings=dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, UserWarning)),
            state=_state.save(model, [x.shape[1] for x in stored]) if batch.want.details else b"",
        )

    def Transform(self, request: Any, context: Any) -> Any:
        [x] = open_inputs([request.x])
        try:
            model, widths = _state.load(self.classes[request.estimator], request.state)
            # transform takes all views, and one view's scores ignore the others.
            views = [x if i == request.view else np.zeros((len(x), width)) for i, width in enumerate(widths)]
            return pb.TransformReply(scores=matrix(model.transform(views)[request.view]))
        except Exception as error:
            return pb.TransformReply(failure=_words(error))
