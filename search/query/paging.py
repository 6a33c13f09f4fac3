"""Sort orders and cursors. A cursor resumes after a row, so deep pages are as fast as the first."""

import re
from typing import NamedTuple

from search.query.errors import QueryError
from search.values.text import quoted

DEFAULT_SORT = "-first_seen"
SORTS = {
    "-first_seen": "First seen, newest first",
    "first_seen": "First seen, oldest first",
    "-last_seen": "Last seen, newest first",
    "last_seen": "Last seen, oldest first",
    "-modified": "Modified, newest first",
    "modified": "Modified, oldest first",
    "-size": "Size, largest first",
    "size": "Size, smallest first",
}


class Cursor(NamedTuple):
    """A position in a sort order, and whether the page comes before or after it."""

    sort: str
    value: int | None
    row_id: int
    is_backward: bool = False

    def __str__(self) -> str:
        value = "" if self.value is None else self.value
        return f"{'before' if self.is_backward else 'after'}.{self.sort}.{value}.{self.row_id}"


def check_sort(sort: str) -> str:
    if sort and sort not in SORTS:
        raise QueryError(
            f"Unknown sort {quoted(sort)}",
            advice="Use first_seen, last_seen, modified or size, with - in front for descending.",
        )
    return sort or DEFAULT_SORT


def parse_cursor(text: str, sort: str) -> Cursor | None:
    if not text:
        return None
    match = re.fullmatch(r"(after|before)\.([-a-z_]+)\.(-?[0-9]{1,19})?\.([0-9]{1,18})", text)
    if not match or match[2] != sort or abs(int(match[3] or 0)) >= 2**63:
        raise QueryError(
            "The cursor does not belong to this sort order", advice="Start from the first page."
        )
    return Cursor(sort, int(match[3]) if match[3] else None, int(match[4]), match[1] == "before")
