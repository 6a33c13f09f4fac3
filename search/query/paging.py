"""Sort orders, and cursors that resume after a row, so that a deep page costs no more."""

import re
from dataclasses import dataclass

from django.db.models import Q

from search.models import Observation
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


@dataclass(frozen=True)
class Cursor:
    """The place of one row in one sort order, and which side of it is wanted."""

    sort: str
    value: int | None
    row_id: int
    is_backward: bool = False

    @classmethod
    def at(cls, row: Observation, sort: str, *, is_backward: bool = False) -> "Cursor":
        return cls(sort, getattr(row, sort.lstrip("-")), row.pk, is_backward)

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
    if not match or match[2] != sort:
        raise QueryError(
            "The cursor does not belong to this sort order", advice="Start from the first page."
        )
    return Cursor(sort, int(match[3]) if match[3] else None, int(match[4]), match[1] == "before")


def stretches(sort: str, cursor: Cursor | None) -> list[tuple[Q, list[str]]]:
    """The rows beyond the cursor, nearest first, as filters and orderings to read in turn.

    One condition with ORs in it would give the same rows. But one import can give a million rows
    the same time, and only separate ranges let an index seek into the middle of such a tie.
    """
    column = sort.lstrip("-")
    is_backward = cursor is not None and cursor.is_backward
    sign, beyond = ("-", "lt") if sort.startswith("-") != is_backward else ("", "gt")
    by_value = [f"{sign}{column}", f"{sign}id"]
    known = [(Q(**{f"{column}__isnull": False}), by_value)]
    can_be_unknown = Observation._meta.get_field(column).null
    unknown = [(Q(**{column: None}), by_value)] if can_be_unknown else []
    if cursor is None:
        return known + unknown
    tied = [(Q(**{column: cursor.value, f"id__{beyond}": cursor.row_id}), by_value)]
    if cursor.value is None:
        return tied + known if is_backward else tied
    further = [(Q(**{f"{column}__{beyond}": cursor.value}), by_value)]
    return tied + further if is_backward else tied + further + unknown
