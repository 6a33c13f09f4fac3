"""Where the marks of the summary's trend chart go.

Positions are percentages, so that the chart fits any width while its text keeps its size.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from search.findings.summary import TrendPoint

_MOST_INTERVALS = 4
_BAR_SHARE_OF_COLUMN = 0.3
_WIDEST_BAR_PERCENT = 5


class Bar(NamedTuple):
    series: str
    findings: int
    x: str
    y: str
    width: str
    height: str


class Column(NamedTuple):
    point: TrendPoint
    x: str
    y: str
    """Of the dot for what is still to do."""
    bars: list[Bar]


class Chart(NamedTuple):
    gridlines: list[tuple[int, str]]
    """Each has a count and its y."""
    columns: list[Column]

    @property
    def segments(self) -> list[tuple[Column, Column]]:
        return list(itertools.pairwise(self.columns))


def chart_of(trend: Sequence[TrendPoint]) -> Chart | None:
    if not trend:
        return None
    highest = max(max(p.to_do, p.opened + p.reopened, p.fixed, 1) for p in trend)
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_INTERVALS >= highest)
    top = highest + -highest % step
    column_width = 100 / len(trend)
    width = min(column_width * _BAR_SHARE_OF_COLUMN, _WIDEST_BAR_PERCENT)

    def y_of(count: int) -> str:
        return _percent(100 - 100 * count / top)

    def bar(series: str, count: int, x: float, below: int = 0) -> Bar:
        size = _percent(width), _percent(100 * count / top)
        return Bar(series, count, _percent(x), y_of(below + count), *size)

    columns = []
    for index, point in enumerate(trend):
        middle = (index + 0.5) * column_width
        bars = [
            bar("opened", point.opened, middle - width),
            bar("reopened", point.reopened, middle - width, below=point.opened),
            bar("fixed", point.fixed, middle),
        ]
        drawn = [each for each in bars if each.findings]
        columns.append(Column(point, _percent(middle), y_of(point.to_do), drawn))
    return Chart([(count, y_of(count)) for count in range(0, top + 1, step)], columns)


def _percent(value: float) -> str:
    return f"{value:.2f}%"
