"""Times, held as whole seconds since 1970 in UTC. Nothing depends on our own zone or locale."""

import re
import time
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from search.values import InvalidValue
from search.values.text import quoted

HOUR_SECONDS = 3600
DAY_SECONDS = 24 * HOUR_SECONDS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_PART = rf"(?:[0-9]{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
TIME_PATTERN = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},?\s+)?
    (?![0-9]+\s+[0-9]|[0-9]{{3,}}\s)  # Numbers with only spaces between them are no date.
    (?P<a>{_PART})(?P<separator>[-/.]\s?|\s+)(?P<b>{_PART})(?:[-/]|[.,]?\s+|\.)(?P<c>[0-9]{{1,4}})
    (?:(?:T|,?\s+(?:at\s+)?)
       (?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{2}})(?::(?P<second>[0-9]{{2}})(?:[.,][0-9]+)?)?
       (?:\s*(?P<half>[AP])\.?M\b\.?)?
       (?P<zone>\s?(?:Z\b|UTC|GMT)?(?:(?P<sign>[+-])(?P<hours>[01][0-9])(?::?(?P<minutes>[0-5][0-9]))?)?
          (?:\sUTC)?)
    )?""",
    re.IGNORECASE | re.VERBOSE,
)


class DateOrder(StrEnum):
    """How to read 03/04/2025."""

    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class Moment(NamedTuple):
    """A time as it was written. A bare date starts at midnight and spans its day."""

    seconds: int
    span_seconds: int = 1
    has_zone: bool = True


def now() -> int:
    return int(time.time())


@lru_cache(maxsize=4096)
def parse_time(text: str, order: DateOrder | None = None) -> Moment:
    """A time with no zone is read as UTC. An ambiguous date is refused unless `order` is given."""
    text = text.strip()
    try:
        if len(text) == 20 and text[10] == "T" and text[19] == "Z":
            return Moment(to_seconds(datetime.fromisoformat(text)))
        if match := TIME_PATTERN.fullmatch(text):
            return _moment(match, order)
        if re.fullmatch(r"(?:19|20)[0-9]{6}(?:T?[0-9]{6}Z?)?", text):
            digits = re.sub("[TZ]", "", text)
            parsed = datetime.strptime(digits.ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
            return Moment(to_seconds(parsed), 1 if digits[8:] else DAY_SECONDS, "Z" in text)
        if match := re.fullmatch(r"([0-9]{9,10})(?:[0-9]{3})?(?:\.[0-9]+)?", text):
            return Moment(int(match[1]))
    except InvalidValue:
        raise
    except (ValueError, OverflowError):
        pass
    raise InvalidValue(
        f"{quoted(text)} is not a date or time, such as 2025-08-07 or 2025-08-07T14:39:13Z"
    )


def _moment(match: re.Match[str], order: DateOrder | None) -> Moment:
    hour = int(match["hour"] or 0)
    if match["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + (12 if match["half"].upper() == "P" else 0)
    year, month, day = _date(match, order)
    minute, second = int(match["minute"] or 0), int(match["second"] or 0)
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    local = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    utc = local + offset if match["sign"] == "-" else local - offset
    span = 1 if match["second"] else 60 if match["minute"] else DAY_SECONDS
    return Moment(to_seconds(utc), span, bool((match["zone"] or "").strip()))


def _date(match: re.Match[str], order: DateOrder | None) -> tuple[int, int, int]:
    a, b, c = match["a"], match["b"], match["c"]
    first, second = _number(a), _number(b)
    if a.isdigit() and len(a) == 4:
        return first, second, int(c)
    if len(c) not in (2, 4):
        raise ValueError
    year = int(c) if len(c) == 4 else int(c) + (2000 if int(c) < 70 else 1900)
    if a.isalpha() or b.isalpha():
        month_first = a.isalpha()
    elif order:
        month_first = order is DateOrder.MONTH_FIRST
    elif len(c) == 2 and match["separator"] == "-":
        raise AmbiguousDate(f"{quoted(match[0])} could start or end with its year")
    elif match["separator"].startswith("."):
        month_first = False
    elif first > 12 or second > 12 or first == second:
        month_first = second > 12
    else:
        raise AmbiguousDate(f"{quoted(match[0])} could be day first or month first")
    return (year, first, second) if month_first else (year, second, first)


class AmbiguousDate(InvalidValue):
    """A date such as 03/04/2025, read with no `DateOrder`."""


def _number(part: str) -> int:
    if not part.isalpha():
        return int(part.lower().rstrip("stndrh"))
    return [name.startswith(part.lower()) for name in _MONTHS].index(True) + 1


def to_seconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _SECOND


def to_datetime(seconds: int) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def format_iso(seconds: int) -> str:
    return to_datetime(seconds).isoformat()[:19] + "Z"


def format_plain(seconds: int) -> str:
    return to_datetime(seconds).isoformat(" ")[:19]


def is_representable(seconds: int) -> bool:
    """Whether it falls in the years 1 to 9999. A file system can claim others."""
    return -62135596800 <= seconds <= 253402300799


def format_span(first: int, last: int, length: int = 10) -> str:
    """Both ends cut to so many characters, and said once if they are then the same."""
    return " to ".join(dict.fromkeys(format_plain(end)[:length] for end in (first, last)))
