"""The message that tells a user that a backend failed or is behind, or that a query may mislead.

One page runs several searches in different places, so the message is kept in a context variable,
where whatever shows the results can pick it up.
"""

from contextvars import ContextVar

from search.backends.base import BackendError
from search.values.text import counted

_MIN_REPORTED_LAG_SECONDS = 30

_notice = ContextVar("notice", default="")
_warnings: ContextVar[tuple[str, ...]] = ContextVar("warnings", default=())


def report_fallback(backend: str, error: BackendError, fallback: str) -> None:
    _notice.set(f"The {backend} {error.summary}, so the {fallback} answered.")


def report_lag(backend: str, seconds: int) -> None:
    if seconds >= _MIN_REPORTED_LAG_SECONDS and not _notice.get():
        span = counted(seconds // 60, "minute") if seconds >= 120 else counted(seconds, "second")
        _notice.set(f"The {backend} is {span} behind, so the latest changes may be missing.")


def warn(text: str) -> None:
    """Add a warning about the query itself. It is shown once, beside any other message."""
    if text not in _warnings.get():
        _warnings.set((*_warnings.get(), text))


def current() -> str:
    return " ".join(filter(None, (_notice.get(), *_warnings.get())))


def clear() -> None:
    _notice.set("")
    _warnings.set(())
