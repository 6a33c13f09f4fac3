"""Keep clients that read slowly from using up the site's threads.

A response holds a thread until its client has read it all. So only half of a process's threads may
send downloads at once, and a client that stops reading is disconnected.
"""

import socket
import struct
import threading
import weakref
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from search.web.errors import error_response

STALL_SECONDS = 30
_LARGE_BYTES = 2**20
_RETRY_SECONDS = 10
# A client may ask for its next download just before the server has finished with its last.
_WAIT_FOR_SLOT_SECONDS = 0.2


class SlowReaderMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response
        self._slots = threading.BoundedSemaphore(settings.WEB_THREADS // 2)

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self._get_response(request)
        if connection := request.META.get("gunicorn.socket"):
            # Unlike `settimeout`, this spares a client that is slow but keeps reading.
            timeout = struct.pack("ll", STALL_SECONDS, 0)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, timeout)
        if not _is_download(response):
            return response
        if not self._slots.acquire(timeout=_WAIT_FOR_SLOT_SECONDS):
            message = f"Too many downloads are under way. Try again in {_RETRY_SECONDS} seconds."
            return error_response(request, 503, message, retry_seconds=_RETRY_SECONDS)
        # The server closes a response however it ends: sent, failed, or abandoned by the client.
        # If outer middleware replaces it, it is never closed, and frees its slot when collected.
        release_once = weakref.finalize(response, self._slots.release)
        response._resource_closers.append(release_once)  # type: ignore[attr-defined]
        return response


def _is_download(response: HttpResponseBase) -> bool:
    """Whether it is an attachment, or is as large as one, like the answer to a long lookup."""
    if isinstance(response, HttpResponse):
        return len(response.content) > _LARGE_BYTES
    return response.get("Content-Disposition", "").startswith("attachment")
