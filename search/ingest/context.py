"""The options of an import, and the problems that its readers report."""

from collections.abc import Callable
from dataclasses import dataclass, field

from search.values import InvalidValue
from search.values.text import quoted
from search.values.times import DateOrder, now
from search.values.urls import Url


class Unreadable(Exception):
    """The rest of a source cannot be read. The rows read so far are kept."""


class NeedsOption(Unreadable):
    """A source cannot be read without another command-line option."""


def parse_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise InvalidValue(f"{quoted(name)} is not an encoding, such as cp1251") from None
    return name


@dataclass
class Context:
    """The options and the problem counts of one import."""

    log: Callable[[str], None]
    base_url: Url | None = None
    strip_prefix: str | None = None
    format: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    inspects: bool = True
    """Whether to inspect the files of a folder."""
    started: int = field(default_factory=now)
    rejected: int = 0
    gaps: int = 0
    """What was missed or had to be altered, apart from rejected rows."""
    unreadable: int = 0
    """How many sources could not be read to their end."""
    needs_option: bool = False
    _noted: set[str] = field(default_factory=set)

    def reject(self, place: str, cause: object) -> None:
        self.rejected += 1
        self.log(f"{place}: rejected: {cause}")

    def report_gap(self, place: str, cause: object) -> None:
        self.gaps += 1
        self.log(f"{place}: {cause}")

    def report_unreadable(self, name: str, error: OSError | Unreadable) -> None:
        self.unreadable += 1
        self.needs_option |= isinstance(error, NeedsOption)
        self.log(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}")

    def note(self, message: str) -> None:
        """Log a message once, however many rows it applies to."""
        if message not in self._noted and len(self._noted) < 10_000:
            self._noted.add(message)
            self.log(message)
