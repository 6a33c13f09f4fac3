"""Format copies of components as a table, JSON Lines, CSV or CycloneDX, a line at a time."""

from collections.abc import Iterator

from search.components.cyclonedx import cyclonedx_lines
from search.components.filtersets import Selection
from search.components.services import COPY_KEYS, Copy, all_copies
from search.output import aligned, csv_line, to_json

FORMATS = ("table", "jsonl", "csv", "cyclonedx")

_HEADINGS = ["ECOSYSTEM", "NAME", "VERSION", "EVIDENCE", "STATUS", "FIXED IN", "ADVISORIES", "URL"]
_FLAWS_IN_A_CELL = 2


def export_lines(file_format: str, selection: Selection) -> Iterator[str]:
    """Yield the lines of an export. Only CycloneDX has a place for the warnings."""
    copies = all_copies(selection.copies)
    match file_format:
        case "cyclonedx":
            yield from cyclonedx_lines(copies, selection.warnings(), bool(selection.gap_count))
        case "jsonl":
            yield from (to_json(copy.as_dict()) + "\n" for copy in copies)
        case "csv":
            yield csv_line(COPY_KEYS)
            yield from (csv_line(copy.as_dict().values()) for copy in copies)
        case "table":
            yield from aligned(_HEADINGS, map(_table_row, copies))


def _table_row(copy: Copy) -> list[object]:
    component, member = copy.component, copy.row.member
    ids = [flaw.id + "?" * (not flaw.is_certain) for flaw in copy.flaws]
    if more := ids[_FLAWS_IN_A_CELL:]:
        ids[_FLAWS_IN_A_CELL:] = [f"+{len(more):,}"]
    status = copy.status.label + (f" ({copy.severity_word})" if copy.severity_word else "")
    return [
        *(component.ecosystem, component.name, component.version, copy.evidence, status),
        *(copy.fixed_in, " ".join(ids) or None),
        str(copy.record.url) + (f"  (in {member})" if member else ""),
    ]
