"""Format findings as a table, JSON Lines, CSV or SARIF, a line at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from search.findings.sarif import sarif_lines
from search.findings.services import FINDING_KEYS, Item
from search.output import aligned, csv_line, to_json

FORMATS = ("table", "jsonl", "csv", "sarif")

_HEADINGS = ["ID", "SEVERITY", "STATE", "RULE", "OWNER", "OPENED", "DUE", "CLOSED", "URL", "WHY"]


def export_lines(file_format: str, items: Iterable[Item], warnings: Sequence[str]) -> Iterator[str]:
    """Yield the lines of an export. Only SARIF has a place for the warnings."""
    rows = (item.as_dict() for item in items)
    match file_format:
        case "sarif":
            yield from sarif_lines(items, warnings)
        case "jsonl":
            yield from (to_json(row) + "\n" for row in rows)
        case "csv":
            yield csv_line(FINDING_KEYS)
            yield from (csv_line(row[key] for key in FINDING_KEYS) for row in rows)
        case "table":
            yield from aligned(_HEADINGS, map(_table_row, rows))


def _table_row(row: dict[str, Any]) -> list[object]:
    return [
        *(row[key] for key in ("id", "severity", "state", "rule", "owner")),
        *(row[key] and row[key][:10] for key in ("opened", "due", "closed")),
        row["url"] + "  (overdue)" * row["overdue"],
        row["why"],
    ]
