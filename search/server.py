"""gunicorn, set up for the site."""

import os
import socket
from typing import Any

from django.core.servers.basehttp import get_internal_wsgi_application
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.http import message

# The longest query, in a script that takes twelve characters a letter to percent-encode, and
# its filters. gunicorn's own ceiling is 8,190, unless there is to be no limit at all.
_MAX_REQUEST_LINE_BYTES = 32768


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket) -> None:
        self._descriptor = listener.detach()
        super().__init__()

    def load_config(self) -> None:
        message.MAX_REQUEST_LINE = _MAX_REQUEST_LINE_BYTES
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": min(max(os.cpu_count() or 0, 2), 4),
            # A browser opens connections that it may never use, and each would hold a sync worker.
            "worker_class": "gthread",
            "threads": 4,
            "preload_app": True,
            "limit_request_line": _MAX_REQUEST_LINE_BYTES,
            "graceful_timeout": 10,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        application = get_internal_wsgi_application()
        # Workers are forked from here, and must not share a connection.
        connections.close_all()
        return application
