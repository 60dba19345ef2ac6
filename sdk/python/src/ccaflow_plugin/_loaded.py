"""Notice each file of code that this process runs, however it was loaded."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FunctionType, ModuleType
from typing import Any

_noticed: set[str] = set()
_generated: set[str] = set()
_paused = ContextVar("paused", default=False)


def _notice(event: str, args: tuple[Any, ...]) -> None:
    if _paused.get():
        return
    if event == "exec":
        file = getattr(args[0], "co_filename", None)
    elif event == "import":
        file = args[1]  # Only an extension module has one.
    elif event == "open" and str(args[0]).endswith(".py"):
        file = str(args[0])  # Text that is read and then executed has lost its name.
        if args[2] & (os.O_WRONLY | os.O_RDWR):
            _generated.add(os.path.abspath(file))
    else:
        return
    if file:
        _noticed.add(os.path.abspath(file))


def watch() -> None:
    """Start with what is in memory, which need not be in sys.modules."""
    for thing in gc.get_objects():
        if type(thing) is FunctionType:
            _noticed.add(thing.__code__.co_filename)
        elif type(thing) is ModuleType and isinstance(file := vars(thing).get("__file__"), str):
            _noticed.add(file)
    sys.addaudithook(_notice)


@contextmanager
def unnoticed() -> Iterator[None]:
    """For reading code without running it."""
    token = _paused.set(True)
    try:
        yield
    finally:
        _paused.reset(token)


def take() -> set[str]:
    """Return the files since the last call. Those that the process wrote itself follow from its other code."""
    files = set()
    while _noticed:
        files.add(os.path.abspath(_noticed.pop()))
    return {file for file in files - _generated if os.path.isfile(file)}
