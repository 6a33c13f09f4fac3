"""Turn counts by time into the bars of a timeline."""

from bisect import bisect_right
from collections import Counter
from datetime import MAXYEAR, UTC, datetime
from typing import NamedTuple

from search.values.times import DAY_SECONDS, HOUR_SECONDS, format_plain, to_datetime, to_seconds

_MAX_BARS = 48


class Bar(NamedTuple):
    label: str
    first: int
    last: int
    """The bar covers the seconds from `first` to `last`, both included."""
    files: int


def timeline(times: Counter[int], scale: int = 1) -> list[Bar]:
    """Sum counts into bars of an hour, a day, a month or years, multiplied by `scale`."""
    if not times:
        return []
    edges, label_length = _edges(min(times), max(times))
    counts: Counter[int] = Counter()
    for time, files in times.items():
        counts[bisect_right(edges, time) - 1] += files
    return [
        Bar(format_plain(first)[:label_length], first, edges[i + 1] - 1, counts[i] * scale)
        for i, first in enumerate(edges[:-1])
    ]


def _edges(first: int, last: int) -> tuple[list[int], int]:
    """Return the times at which bars start and end, and how much of a date a label shows."""
    for step, label_length in ((HOUR_SECONDS, 16), (DAY_SECONDS, 10)):
        if last - first < step * (_MAX_BARS - 1):
            return list(range(first - first % step, last + step + 1, step)), label_length
    start, end = (moment.year * 12 + moment.month - 1 for moment in map(to_datetime, (first, last)))
    step = 1
    if end - start >= _MAX_BARS:
        start -= start % 12
        step = 12 * ((end - start) // 12 // _MAX_BARS + 1)
    return list(map(_start_of_month, range(start, end + step + 1, step))), 7 if step == 1 else 4


def _start_of_month(number: int) -> int:
    year, month = divmod(number, 12)
    if year > MAXYEAR:
        return to_seconds(datetime.max.replace(tzinfo=UTC)) + 1
    return to_seconds(datetime(year, month + 1, 1, tzinfo=UTC))
