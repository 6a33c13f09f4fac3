"""What a reader must be told about an answer, where a cluster is down or behind.

A page asks many questions, in many places. So the notice is kept beside them, for whatever shows
the answers to pick up.
"""

from contextvars import ContextVar

from search.backends.base import BackendError
from search.values.text import counted

LAG_WORTH_TELLING_SECONDS = 30

_notice = ContextVar("notice", default="")


def fell_back(error: BackendError) -> None:
    _notice.set(f"The search cluster {error.summary}, so the database answered.")


def lagged(seconds: int) -> None:
    if seconds >= LAG_WORTH_TELLING_SECONDS and not _notice.get():
        span = counted(seconds // 60, "minute") if seconds >= 120 else counted(seconds, "second")
        _notice.set(f"The search cluster is {span} behind, so the latest changes may be missing.")


def current() -> str:
    return _notice.get()


def clear() -> None:
    _notice.set("")
