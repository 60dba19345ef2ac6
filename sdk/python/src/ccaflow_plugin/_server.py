"""Start and end a plugin process."""

import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from ccaflow_plugin._service import Service
from ccaflow_plugin._wire import SERVICE, pb

_PROTOCOL = 1
_LARGEST_MESSAGE = 2**31 - 1


def serve(*classes: type) -> None:
    """Serve estimators and operations.

    An estimator's ``fit`` and ``transform`` take ``views``, as in cca_zoo, or ``X, Y``, as in scikit-learn.
    An operation's take one ``X``, as any scikit-learn transformer's do.
    """
    if os.environ.get("CCAFLOW_PLUGIN") != "estimators":
        sys.exit("This is a ccaflow plugin. Name it under plugins: in a workflow, or try: ccaflow plugin test COMMAND")
    service, handlers = Service(classes), {}
    for method in (method for method in SERVICE.methods if hasattr(service, method.name)):
        handler = grpc.unary_stream_rpc_method_handler if method.name == "Run" else grpc.unary_unary_rpc_method_handler
        handlers[method.name] = handler(
            getattr(service, method.name),
            getattr(pb, method.input_type.name).FromString,
            getattr(pb, method.output_type.name).SerializeToString,
        )
    server = grpc.server(
        ThreadPoolExecutor(4),
        handlers=[grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)],
        options=[(f"grpc.max_{way}_message_length", _LARGEST_MESSAGE) for way in ("send", "receive")],
    )
    socket = Path(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|{_PROTOCOL}|unix|{socket}|grpc", flush=True)
    sys.stdout = sys.stderr

    sys.stdin.buffer.read()  # It ends when the runner dies.
    for variable in ("CCAFLOW_SCRATCH", "CCAFLOW_SOCKETS"):
        _remove_if_abandoned(Path(os.environ[variable]))
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _remove_if_abandoned(folder: Path) -> None:
    import fcntl

    for _ in range(100):  # A dying process may close its pipe a moment before its locks.
        try:
            with open(folder / "owner.lock", "r+b") as lock:  # NFS locks only for writers.
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if (folder / "claimed").exists():
                shutil.rmtree(folder, ignore_errors=True)
            return
        except BlockingIOError:
            time.sleep(0.01)
        except OSError:
            return
