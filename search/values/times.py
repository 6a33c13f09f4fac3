"""Parse and format times, as whole seconds since 1970 in UTC, whatever the local zone is."""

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
# Hours ahead of UTC, for the abbreviations that have one meaning in common use.
_ZONES_BY_OFFSET = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "BRT",
    0: "WET UTC GMT UT Z",
    1: "WEST BST CET MET MEZ WAT",
    2: "CEST MEST MESZ EET SAST",
    3: "EEST MSK EAT",
    5: "PKT",
    7: "ICT WIB",
    8: "HKT SGT AWST",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONES = {name: hours for hours, names in _ZONES_BY_OFFSET.items() for name in names.split()}
_AMBIGUOUS_ZONES = ("CST", "IST", "AST")
_ZONE = rf"(?:(?-i:{'|'.join([*_ZONES, *_AMBIGUOUS_ZONES])})|z|utc|gmt)\b"
_PART = rf"(?:[0-9]{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
TIME_PATTERN = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},?\s+)?
    (?![0-9]+\s+[0-9]|[0-9]{{3,}}\s)  # Numbers with only spaces between them are no date.
    (?P<a>{_PART})(?P<separator>[-/.]\s?|\s+)(?P<b>{_PART})(?:[-/]|[.,]?\s+|\.)(?P<c>[0-9]{{1,4}})
    (?:(?:T|,?\s+(?:at\s+)?)
       (?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{2}})(?::(?P<second>[0-9]{{2}})(?:[.,][0-9]+)?)?
       (?:\s*(?P<half>[AP])\.?M\b\.?)?
       (?P<zone>\s?(?P<name>{_ZONE})?
          (?:(?P<sign>[+-])(?P<hours>[01][0-9]|(?<=[TC].)[0-9])(?::?(?P<minutes>[0-5][0-9]))?
             (?:\s{_ZONE})?)?)
    )?""",
    re.IGNORECASE | re.VERBOSE,
)
# As C's asctime and the date command write it: Sun Nov  6 08:49:37 1994, perhaps with a zone.
_YEAR_LAST = re.compile(
    rf"({_MONTH} +[0-9]{{1,2}}) "
    rf"([0-9:]{{8}}(?: [AP]M)?(?: {_ZONE}| [+-][0-9]{{2,4}})?) ([0-9]{{4}})\b",
    re.IGNORECASE,
)
# JavaScript and Java follow an offset with the zone's name.
_NAME_AFTER_OFFSET = re.compile(r"(?<=[+-][0-9]{4}) \([\w ]+\)$|(?<=[0-9Z])\[[\w/+-]+\]$")
_DIGITS_ONLY = re.compile(
    r"((?:19|20)[0-9]{6})(?:[T_ -]?([0-9]{4})(?:([0-9]{2})(?:[0-9]{3})?)?(Z)?)?"
)


class DateOrder(StrEnum):
    """How to read 03/04/2025."""

    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class ParsedTime(NamedTuple):
    """A time and its precision. A date alone starts at midnight and spans the whole day."""

    seconds: int
    span_seconds: int = 1
    has_zone: bool = True


def now() -> int:
    return int(time.time())


@lru_cache(maxsize=4096)
def parse_time(text: str, order: DateOrder | None = None) -> ParsedTime:
    """Parse a date or a time in any common format.

    With no zone it is read as UTC. An ambiguous date raises `AmbiguousDate` unless `order` is
    given.
    """
    text = text.strip()
    try:
        if len(text) == 20 and text[10] == "T" and text[19] == "Z":
            return ParsedTime(to_seconds(datetime.fromisoformat(text)))
        if match := TIME_PATTERN.fullmatch(text) or TIME_PATTERN.fullmatch(
            with_year_first(_NAME_AFTER_OFFSET.sub("", text))
        ):
            return _from_match(match, order)
        if match := _DIGITS_ONLY.fullmatch(text):
            day, clock, second, zone = match.groups("")
            span = 1 if second else 60 if clock else DAY_SECONDS
            return ParsedTime(_from_digits(day + clock + second), span, bool(zone))
        if match := re.fullmatch(r"([0-9]{9,10})([0-9]{3})?(?:\.[0-9]+)?", text):
            _reject_ambiguous_timestamp(text)
            return ParsedTime(int(match[1]))
    except InvalidValue:
        raise
    except (ValueError, OverflowError):
        pass
    raise InvalidValue(
        f"{quoted(text)} is not a date or time, such as 2025-08-07 or 2025-08-07T14:39:13Z"
    )


def with_year_first(text: str) -> str:
    """Move a year that follows the clock to its place before it, which `TIME_PATTERN` expects."""
    return _YEAR_LAST.sub(r"\1 \3 \2", text)


def _from_digits(digits: str) -> int:
    year, *rest = (int(part) for part in re.findall("^....|..", digits.ljust(14, "0")))
    month, day, hour, minute, second = rest
    return to_seconds(datetime(year, month, day, hour, minute, second, tzinfo=UTC))


def _reject_ambiguous_timestamp(digits: str) -> None:
    """Raise if a Unix timestamp could also be a date, written YYYYMMDDhh or YYMMDDhhmmss."""
    is_far_ahead = len(digits) == 10 and digits.isdigit() and int(digits) > now() + DAY_SECONDS
    has_milliseconds = len(digits) == 12 and digits.isdigit() and not digits.endswith("000")
    try:
        as_date = _from_digits(f"20{digits}" if has_milliseconds else digits)
    except ValueError:
        return
    if (is_far_ahead or has_milliseconds) and 0 < as_date < now() + DAY_SECONDS:
        raise InvalidValue(
            f"{quoted(digits)} could be a date or a count since 1970; "
            "write it like 2025-08-07 14:39"
        )


def _from_match(match: re.Match[str], order: DateOrder | None) -> ParsedTime:
    hour = int(match["hour"] or 0)
    if match["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + (12 if match["half"].upper() == "P" else 0)
    year, month, day = _date(match, order)
    minute, second = int(match["minute"] or 0), int(match["second"] or 0)
    utc = datetime(year, month, day, hour, minute, second, tzinfo=UTC) - _offset(match)
    span = 1 if match["second"] else 60 if match["minute"] else DAY_SECONDS
    return ParsedTime(to_seconds(utc), span, bool((match["zone"] or "").strip()))


def _offset(match: re.Match[str]) -> timedelta:
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return -offset if match["sign"] == "-" else offset
    if match["name"] in _AMBIGUOUS_ZONES:
        raise InvalidValue(
            f"{quoted(match['name'])} names several time zones; give an offset, such as +05:30"
        )
    return timedelta(hours=_ZONES[(match["name"] or "UTC").upper()])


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


def detect_date_order(text: str) -> DateOrder | None:
    """Return the order of a date such as 25/03/2025, if a day past the 12th reveals it."""
    match = re.match(r"\s*([0-9]{1,2})[/-]([0-9]{1,2})[/-]", text)
    if match and max(int(match[1]), int(match[2])) > 12:
        return DateOrder.DAY_FIRST if int(match[1]) > 12 else DateOrder.MONTH_FIRST
    return None


def _number(part: str) -> int:
    if not part.isalpha():
        return int(part.lower().rstrip("stndrh"))
    return [name.startswith(part.lower()) for name in _MONTHS].index(True) + 1


def to_seconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _SECOND


def to_datetime(seconds: int) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


@lru_cache(maxsize=4096)
def format_iso(seconds: int) -> str:
    return to_datetime(seconds).isoformat()[:19] + "Z"


@lru_cache(maxsize=4096)
def format_plain(seconds: int) -> str:
    return to_datetime(seconds).isoformat(" ")[:19]


def is_representable(seconds: int) -> bool:
    """Whether it falls in the years 1 to 9999. A file system can claim others."""
    return -62135596800 <= seconds <= 253402300799


def format_span(first: int, last: int, length: int = 10) -> str:
    """Format "FIRST to LAST", with each cut to `length` characters. Equal ends appear once."""
    return " to ".join(dict.fromkeys(format_plain(end)[:length] for end in (first, last)))
