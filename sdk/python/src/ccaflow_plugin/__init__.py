"""Serve estimators and operations to ccaflow. The whole of a plugin's main program is ``serve(MyEstimator)``."""

from ccaflow_plugin import _loaded
from ccaflow_plugin._server import serve

__all__ = ["serve"]

_loaded.watch()
