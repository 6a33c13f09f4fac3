"""Format targets as a table, JSON Lines or CSV. `target_file` reads the last two back."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from typing import Any

from search.models import Target
from search.monitoring.forms import LIST_FIELDS, TARGET_FIELDS
from search.monitoring.target_edits import COVERAGE_KEYS
from search.monitoring.target_file import BLANK_CELL
from search.output import aligned, csv_line, to_json
from search.values.spreadsheets import escape_formula
from search.values.text import printable
from search.values.times import format_iso, to_seconds

_KEYS = (*TARGET_FIELDS[:4], *COVERAGE_KEYS, *TARGET_FIELDS[4:])


def as_dict(target: Target) -> dict[str, Any]:
    """Return the settings and the coverage of a target from `covered_targets`."""
    scan = target.last_scan
    of_scan = {
        "last_scan": format_iso(scan.started) if scan else None,
        "problem": scan.cause if scan and scan.could_not_look else None,
    }
    return {key: of_scan[key] if key in of_scan else public_value(target, key) for key in _KEYS}


def public_value(target: Target, name: str) -> Any:
    value = getattr(target, name)
    if name in LIST_FIELDS:
        return list(filter(None, map(str.strip, value.splitlines())))
    if isinstance(value, datetime):
        return format_iso(to_seconds(value))
    return value.isoformat() if isinstance(value, date) else value


def json_lines(targets: Iterable[Target]) -> Iterator[str]:
    return (to_json(as_dict(target)) + "\n" for target in targets)


def csv_lines(targets: Iterable[Target]) -> Iterator[str]:
    yield csv_line(_KEYS)
    for target in targets:
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(
            _cell(*item) for item in as_dict(target).items()
        )
        yield line.getvalue()


def _cell(name: str, value: Any) -> str:
    """Unlike a record's cell, this keeps line breaks, which lists and certificates need."""
    if value is None:
        # An empty cell would be read back as the default.
        return BLANK_CELL if name in TARGET_FIELDS and getattr(Target(), name) else ""
    if isinstance(value, bool):
        return str(value).lower()
    lines = value if isinstance(value, list) else str(value).splitlines()
    return escape_formula("\n".join(map(printable, lines)))


def table_lines(targets: Iterable[Target]) -> Iterator[str]:
    rows = (
        (
            row["state"],
            f"{row['exposed_files']:,}",
            row["last_scan"] and row["last_scan"][:16].replace("T", " "),
            row["authorised_until"] + " (ended)" * row["is_expired"],
            row["owner"],
            row["url"] + (f"  ({row['problem']})" if row["problem"] else ""),
        )
        for row in map(as_dict, targets)
    )
    return aligned(["STATE", "FILES", "LAST SCAN (UTC)", "AUTHORISED UNTIL", "OWNER", "URL"], rows)


FORMATS: dict[str, Callable[[Iterable[Target]], Iterator[str]]] = {
    "table": table_lines,
    "jsonl": json_lines,
    "csv": csv_lines,
}
