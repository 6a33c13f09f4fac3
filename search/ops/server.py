"""The processes of `serve`: gunicorn, set up for the site, and one worker."""

import gc
import logging
import socket
import sys
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.http import message

from search.db import counters
from search.ops.logs import JsonFormatter
from search.ops.worker_process import WorkerProcess

# The longest query, in a script that takes twelve characters a letter to percent-encode, and
# its filters. gunicorn's own ceiling is 8,190, unless there is to be no limit at all.
_MAX_REQUEST_LINE_BYTES = 32768


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket, worker: WorkerProcess | None) -> None:
        self._descriptor, self._worker = listener.detach(), worker
        super().__init__()

    def load_config(self) -> None:
        message.MAX_REQUEST_LINE = _MAX_REQUEST_LINE_BYTES
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": settings.WEB_WORKERS,
            # A browser opens connections that it may never use, and each would hold a sync worker.
            "worker_class": "gthread",
            "threads": settings.WEB_THREADS,
            "preload_app": True,
            "limit_request_line": _MAX_REQUEST_LINE_BYTES,
            "graceful_timeout": 10,
            "control_socket_disable": True,
            "loglevel": "warning",
            # These may say, with X-Forwarded-Proto, that a request came by https.
            "forwarded_allow_ips": ",".join(["127.0.0.1", "::1", *map(str, settings.PROXIES)]),
            "on_exit": lambda arbiter: self._worker.stop() if self._worker else None,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        application = get_internal_wsgi_application()
        # Workers are forked from here, and must not share a connection.
        connections.close_all()
        counters.prepare()
        if settings.OPENSEARCH_NODES:
            # It takes a second, which each process's first search would wait.
            import_module("opensearchpy")
        for handler in (
            logging.getLogger("gunicorn.error").handlers if settings.LOGS_ARE_JSON else ()
        ):
            handler.setFormatter(JsonFormatter())
        # A query gives up the interpreter's lock for each row, and should soon have it back.
        sys.setswitchinterval(0.0005)
        # A collection in a forked process would copy all the memory that it shares with this one.
        gc.freeze()
        return application

    def run(self) -> None:
        _Arbiter(self, self._worker).run()


class _Arbiter(Arbiter):  # type: ignore[misc]
    """gunicorn's main loop, which also looks after the worker."""

    def __init__(self, server: Server, worker: WorkerProcess | None) -> None:
        self._worker = worker
        super().__init__(server)

    def manage_workers(self) -> None:
        super().manage_workers()
        if self._worker:
            self._worker.restart_if_ended()
