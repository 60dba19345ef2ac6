"""Finds the program and calls it."""

import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

_SECONDS_TO_STOP = 10


class CcaflowError(Exception):
    """The program could not do what was asked."""


class CcaflowWarning(UserWarning):
    """A warning from the program."""


@dataclass(frozen=True)
class Mistake:
    """One mistake. It has a place if it is in a workflow's file."""

    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{place}: {self.message}" if place else self.message


class MistakeError(CcaflowError, ValueError):
    """The workflow or its data are wrong, and nothing was fitted."""

    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__(*mistakes)
        self.mistakes = mistakes

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))


@cache
def _installed() -> str | None:
    try:
        files = metadata.files("ccaflow") or []
    except metadata.PackageNotFoundError:
        return None
    paths = (str(file.locate()) for file in files if file.name in ("ccaflow", "ccaflow.exe"))
    return next(filter(os.path.isfile, paths), None)


def find() -> str:
    """Return the path of the program."""
    path = os.environ.get("CCAFLOW_PROGRAM") or _installed() or shutil.which("ccaflow")
    if not path:
        raise CcaflowError("the ccaflow program was not found; put it on PATH, or its path in CCAFLOW_PROGRAM")
    return os.path.abspath(path) if os.path.dirname(path) else path


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    """Turn keyword arguments into the flags of the same names. A list repeats its flag."""
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None:
                yield f"--{name.replace('_', '-')}={value}"


def call(
    command: str,
    *arguments: str,
    text: str = "",
    quiet: bool = False,
    private: Path | None = None,
    cwd: str | None = None,
) -> Any:
    """Run a command with text as its input, and return the JSON that it prints.

    Messages leave out the private folder, which is gone by the time they are read.
    """
    hidden = f"{private}{os.sep}" if private else ""
    # Files cannot fill up as pipes do, so only the log has to be read while the program runs.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(text.encode())
        given.seek(0)
        # In its own session, the program hears of Ctrl-C only from here. A second signal would cut its clean-up short.
        process = subprocess.Popen(
            [find(), command, "--json", "--log-format=json", *arguments],
            cwd=cwd,
            stdin=given,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        try:
            cautions, errors = _follow(process.stderr or [], quiet, hidden)
            process.wait()
        finally:
            _stop(process)
        printed.seek(0)
        answer = printed.read()

    for caution in cautions:
        warnings.warn(caution, CcaflowWarning, stacklevel=_callers_level())
    if not answer:
        raise CcaflowError("\n".join([f"the program ended with code {process.returncode}", *errors]))
    result = json.loads(answer)
    if isinstance(result, dict) and result.get("mistakes"):
        raise MistakeError(*(_mistake(found, hidden) for found in result["mistakes"]))
    return result


def _follow(log: Iterable[str], quiet: bool, hidden: str) -> tuple[list[str], list[str]]:
    """Show progress as it comes, and return the warnings and the errors."""
    cautions, errors = [], []
    for line in log:
        try:
            event = json.loads(line)
            message = ": ".join(event[key] for key in ("step", "message") if key in event).replace(hidden, "")
        except (ValueError, TypeError):
            errors.append(line.rstrip())
            continue
        if event["level"] == "warn":
            cautions.append(message)
        elif event["level"] == "error":
            errors.append(message)
        elif not quiet:
            print(message, file=sys.stderr, flush=True)
    return cautions, errors


def _stop(process: "subprocess.Popen[str]") -> None:
    """Let the program end its plugins and save its cache, if it still runs."""
    process.terminate()
    try:
        process.communicate(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()


def _mistake(found: dict[str, Any], hidden: str) -> Mistake:
    message = found["message"].replace(hidden, "")
    # A workflow from memory, or a flag, has no lines that the user wrote.
    if not os.path.isfile(found.get("file", "")):
        return Mistake(message)
    return Mistake(message, found["file"], found.get("line"), found.get("column"))


def _callers_level() -> int:
    """Return the stack level of the user's own code, at which a warning should point."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
