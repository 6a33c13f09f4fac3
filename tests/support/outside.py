"""Helpers for tests that run the product in other processes."""

import threading
import urllib.request
from urllib.error import HTTPError

from tests.support.programs import MANAGE, call

ADD_TARGET = (
    "from search.monitoring.targets import save_target; "
    "save_target(Target(url='{}', authorised_until='2999-01-01', connections=1))"
)


def held_once(reply):
    """Return a route that blocks its first request, and its `asked` and `released` events."""
    asked, released = threading.Event(), threading.Event()

    def route(request):
        if not asked.is_set():
            asked.set()
            released.wait(60)
        return reply

    return route, asked, released


def ask(url, **headers):
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, headers=headers))
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def indexed(env):
    return sorted(call(*MANAGE, "search", "status:any", "--format=urls", env=env).stdout.split())
