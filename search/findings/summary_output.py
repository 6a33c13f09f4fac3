"""The monthly summary as a file: JSON, CSV, or HTML that needs nothing else to be read."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from search.findings.summary import Figures, Summary
from search.findings.trend_chart import chart_of
from search.monitoring.ownership import NO_OWNER
from search.output import csv_line, to_json
from search.values.times import format_iso


def as_dict(summary: Summary) -> dict[str, Any]:
    return {
        "month": str(summary.month),
        "owner": summary.owner,
        "complete": summary.is_complete,
        "as_of": format_iso(summary.as_of),
        "total": summary.total._asdict(),
        "by_severity": [
            {"severity": str(level.label), **figures._asdict()}
            for level, figures in summary.by_severity
        ],
        "by_owner": [
            {"owner": owner.name if owner else None, **figures._asdict()}
            for owner, figures in summary.by_owner
        ],
        "trend": [point._asdict() | {"month": str(point.month)} for point in summary.trend],
        "warnings": summary.warnings,
    }


def json_lines(summary: Summary) -> Iterator[str]:
    yield to_json(as_dict(summary)) + "\n"


def csv_lines(summary: Summary) -> Iterator[str]:
    """The rows of each group add up to the total. A blank severity or owner is all of them."""
    month = str(summary.month)
    yield csv_line(["month", "group", "severity", "owner", *Figures._fields])
    yield csv_line([month, "total", None, summary.owner, *summary.total])
    for level, figures in summary.by_severity:
        yield csv_line([month, "severity", str(level.label), summary.owner, *figures])
    for owner, figures in summary.by_owner:
        yield csv_line([month, "owner", None, owner.name if owner else NO_OWNER, *figures])


def html_lines(summary: Summary) -> Iterator[str]:
    styles = Path(str(finders.find("site.css"))).read_text(encoding="utf-8")
    context = {"summary": summary, "chart": chart_of(summary.trend), "styles": styles}
    yield render_to_string("findings/summary_file.html", context)


FORMATS: dict[str, Callable[[Summary], Iterator[str]]] = {
    "html": html_lines,
    "json": json_lines,
    "csv": csv_lines,
}
