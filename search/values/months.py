"""Calendar months in UTC, numbered so that they can be stored, compared and counted."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from search.values import InvalidValue
from search.values.text import quoted
from search.values.times import to_datetime, to_seconds


@dataclass(frozen=True, order=True)
class Month:
    number: int
    """Months since January 1970, which is 0."""

    @classmethod
    def of(cls, seconds: int) -> "Month":
        moment = to_datetime(seconds)
        return cls((moment.year - 1970) * 12 + moment.month - 1)

    @classmethod
    def parse(cls, text: str) -> "Month":
        match = re.fullmatch("([0-9]{4})-(0[1-9]|1[0-2])", text.strip())
        if not match or int(match[1]) < 1970:
            raise InvalidValue(f"{quoted(text)} is not a month since 1970, such as 2025-08")
        return cls((int(match[1]) - 1970) * 12 + int(match[2]) - 1)

    @property
    def previous(self) -> "Month":
        return Month(self.number - 1)

    @property
    def next(self) -> "Month":
        return Month(self.number + 1)

    @property
    def start(self) -> datetime:
        years, months = divmod(self.number, 12)
        return datetime(1970 + years, months + 1, 1, tzinfo=UTC)

    @property
    def end_seconds(self) -> int:
        """The first second of the next month."""
        return to_seconds(self.next.start)

    def __str__(self) -> str:
        return self.start.isoformat()[:7]
