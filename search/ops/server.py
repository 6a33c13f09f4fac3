"""The processes of `serve`: gunicorn, set up for the site, and one worker."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.http import message

from search.db import counters
from search.ops.logs import JsonFormatter
from search.ops.worker import Worker

# The longest query, in a script that takes twelve characters a letter to percent-encode, and
# its filters. gunicorn's own ceiling is 8,190, unless there is to be no limit at all.
_MAX_REQUEST_LINE_BYTES = 32768


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket, worker_id: int | None) -> None:
        self._descriptor, self._worker_id = listener.detach(), worker_id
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
            "on_exit": lambda arbiter: self._stop_worker(),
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
        return application

    def _stop_worker(self) -> None:
        """Wait until it has stored what it found and given its target back."""
        with suppress(ChildProcessError):
            # If it ended earlier, its id may be another process's by now.
            if self._worker_id and os.waitpid(self._worker_id, os.WNOHANG)[0] == 0:
                os.kill(self._worker_id, signal.SIGTERM)
                os.waitpid(self._worker_id, 0)


def fork_worker(listener: socket.socket, log: Callable[[str], None]) -> int:
    """Start a worker that ends when the server does, however that happens. Return its id."""
    connections.close_all()
    server = os.getpid()
    if worker_id := os.fork():
        return worker_id
    listener.close()
    worker = Worker(log)

    def stop_with_server() -> None:
        while os.getppid() == server:
            time.sleep(0.2)
        worker.stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: worker.stopping.set())
    threading.Thread(target=stop_with_server, daemon=True).start()
    worker.run_forever()
    sys.exit()
