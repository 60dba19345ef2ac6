"""Remember, from one process to the next, the files of code that only a fit reveals."""

import hashlib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path


class LateFiles:
    """A hint for one way of starting one plugin. If it is lost, the next fit reveals the files again."""

    def __init__(self) -> None:
        start = repr([os.getcwd(), sys.executable, sys.argv, sys.path])
        name = f"ccaflow-{hashlib.sha256(start.encode()).hexdigest()[:16]}.json"
        self.places = [Path("__pycache__", name).absolute(), Path(os.path.expanduser("~/.cache/ccaflow"), name)]

    def read(self) -> tuple[set[str], str]:
        """Return the files, and the identity that they gave."""
        for place in self.places:
            with suppress(OSError, ValueError, KeyError, TypeError):
                saved = json.loads(place.read_bytes())
                return {file for file in saved["files"] if os.path.isfile(file)}, saved["identity"]
        return set(), ""

    def write(self, files: set[str], identity: str) -> None:
        for place in self.places:
            with suppress(OSError):
                place.parent.mkdir(parents=True, exist_ok=True)
                draft = place.with_suffix(f".{os.urandom(8).hex()}")
                draft.write_text(json.dumps({"files": sorted(files), "identity": identity}))
                draft.replace(place)
                return
        raise OSError(f"cannot write {self.places[0]}; import {min(files)} at the top of the plugin")
