"""Drafts and runs workflows."""

import html
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._handover import Handover, data_set, handover
from ._program import CcaflowError, call, flags
from ._results import Output, read_files
from ._tables import is_a

if TYPE_CHECKING:
    from pandas import DataFrame

Flow = Mapping[str, Any] | str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Step:
    """One step of a study. A report shows itself in a notebook."""

    name: str
    type: str
    status: str
    """ran, cached, failed or skipped."""
    reason: str
    summary: list[str]
    result: dict[str, Any]
    """The content of result.json."""
    warnings: list[str]
    output: Output = field(compare=False)
    plugins: Any = field(default=None, compare=False)
    """Those that a workflow in memory declared, which its model may need."""

    @property
    def files(self) -> dict[str, bytes]:
        """The content of each file in the step's folder."""
        return self.output.files

    @property
    def tables(self) -> list[str]:
        """The names that table takes."""
        return list(self.output.tables)

    def table(self, name: str) -> "DataFrame":
        """Return a table such as "scores_rna" as a pandas frame, indexed by its ids or its features."""
        return self.output.frame(name.removesuffix(".csv"))

    def __repr__(self) -> str:
        lines = self.summary if self.files else [self.reason]
        return "\n  ".join([f"{self.name} ({self.type}, {self.status})", *lines])

    def _repr_html_(self) -> str | None:
        if "report.html" not in self.files:
            return None
        # A frame keeps the report's styles and the notebook's apart. Without a base, its links would load the notebook.
        page = html.escape(self.files["report.html"].decode().replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="ccaflow report" srcdoc="{page}" style="width:100%;height:800px;border:0"></iframe>'


class Study(Mapping[str, Step]):
    """The steps of a workflow that has run, by name."""

    def __init__(self, flow: Flow, steps: dict[str, Step], keys: dict[str, str], settings: Any) -> None:
        self._flow, self._steps, self._keys, self._settings = flow, steps, keys, settings
        # The workflow's paths start here, wherever the user has moved by the time it is saved.
        self._cwd = os.getcwd()

    def __getitem__(self, name: str) -> Step:
        if name not in self._steps:
            raise KeyError(f"there is no step {name!r}; there are {', '.join(self._steps)}")
        return self._steps[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self._steps.values()))

    def _repr_html_(self) -> str | None:
        return "".join(step._repr_html_() or "" for step in self._steps.values()) or None

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the workflow and its tables from memory into a folder, and return the file for `ccaflow run`."""
        if self._settings:
            raise CcaflowError("this study ran with `set`; put those values into the workflow, and run it again")
        with handover() as tables:
            now = _keys(self._flow, tables, self._cwd)
            if any(self._keys.get(name) not in ("", key) for name, key in now.items()):
                raise CcaflowError("the data or the workflow have changed since this study ran; run it again")
            arguments = os.path.abspath(folder), f"--overwrite={overwrite}"
            saved = _call_on("save", self._flow, tables, *arguments, cwd=self._cwd)
        return Path(saved["workflow"])


class StepError(CcaflowError):
    """A step failed. The attribute study has the steps that did not."""

    study: Study


def init(views: Any, samples: Any = None, outcome: Any = None, *, quiet: bool = False) -> dict[str, Any]:
    """Draft a workflow that suits the data, as a dict with the keys of its YAML.

    views is a dict of tables by name, a list of tables, or a MuData. samples describes the samples, and outcome
    names its column to predict. The draft is also printed, with the reason for each guess, unless quiet is set.
    """
    if is_a(views, "mudata", "MuData") and samples is None:
        samples = data_set(views).get("samples")
    with handover() as tables:
        arguments = list(flags({"outcome": outcome and tables.text(outcome)}))
        if samples is not None:
            arguments.append(f"--samples={tables.text(samples, 'samples')}")
        arguments.append("--")
        arguments.extend(f"{name}={tables.text(view, 'views', name)}" for name, view in by_name(views).items())
        draft = call("init", *arguments, private=tables.folder)
    if not quiet:
        print(draft["text"].replace(f"{tables.folder}{os.sep}", ""), file=sys.stderr)
    flow: dict[str, Any] = tables.restore(draft["workflow"])
    return flow


def by_name(views: Any) -> dict[str, Any]:
    """Name a list's views view1, view2 and so on."""
    if is_a(views, "mudata", "MuData"):
        return dict(views.mod)
    if isinstance(views, Mapping):
        return {str(name): view for name, view in views.items()}
    if not isinstance(views, Sequence) or isinstance(views, str):
        raise TypeError(f"views must be a dict or a list of tables, or a MuData, not {type(views).__name__}")
    return {f"view{number}": view for number, view in enumerate(views, 1)}


def run(flow: Flow, *, out: str | os.PathLike[str] | None = None, quiet: bool = False, **options: Any) -> Study:
    """Run the steps that are out of date, and return all results.

    flow is a dict, in which any table may be in memory, or the path of a workflow. The results of a dict are also
    written to a folder if out names one. Further options are the flags of `ccaflow run`, such as jobs=2.
    """
    flow = _snapshot(flow)
    with handover() as tables:
        if out is None and isinstance(flow, Mapping):
            out = tables.folder / "results"
        answer = _call_on("run", flow, tables, *flags({"out": out, **options}), quiet=quiet)
        plugins = tables.plain(flow.get("plugins"), "plugins") if isinstance(flow, Mapping) else None
        steps = {name: _step(name, step, tables, plugins) for name, step in answer["steps"].items()}
    keys = {name: step.get("key", "") for name, step in answer["steps"].items()}
    study = Study(flow, steps, keys, options.get("set"))
    failures = [f'step "{step.name}": {step.reason}' for step in steps.values() if step.status == "failed"]
    if failures:
        error = StepError("\n".join(failures))
        error.study = study
        raise error
    return study


def _call_on(command: str, flow: Flow, tables: Handover, *arguments: str, quiet: bool = True, **how: Any) -> Any:
    if isinstance(flow, Mapping):
        return call(command, "-", *arguments, text=tables.text(flow), quiet=quiet, private=tables.folder, **how)
    return call(command, tables.text(flow), *arguments, quiet=quiet, **how)


def _keys(flow: Flow, tables: Handover, cwd: str) -> dict[str, str]:
    """Return the cache keys that are known without running anything. They change with the data."""
    steps = _call_on("plan", flow, tables, "--no-cache", cwd=cwd)["steps"]
    return {name: step["key"] for name, step in steps.items() if step["key"]}


def _snapshot(value: Any) -> Any:
    """Copy a workflow without its tables, so that later edits of the dict leave the study alone."""
    if isinstance(value, dict):
        return {key: _snapshot(item) for key, item in value.items()}
    return [_snapshot(item) for item in value] if isinstance(value, list) else value


def _step(name: str, step: dict[str, Any], tables: Handover, plugins: Any) -> Step:
    result = step["result"] or {}
    files = read_files(step.get("folder", ""), step["files"])
    output = Output(files, step["tables"], tables.originals, result.get("outcome"))
    said = {key: step[key] for key in ("type", "status", "reason", "summary", "warnings")}
    return Step(name=name, result=result, output=output, plugins=plugins, **said)
