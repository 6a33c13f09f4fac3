"""Results folded by content or by host. A group stands where its first match does."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from search.backends.router import Router, Search
from search.backends.searches import Results
from search.models import Host
from search.query.conditions import Attribute, InIds, Not, all_of
from search.query.errors import QueryError
from search.query.paging import check_sort
from search.query.reader import Query
from search.values.text import quoted

GROUPINGS = {"content": Attribute.FILE_ID, "host": Attribute.HOST_ID}
_MOST_ROWS_AT_A_TIME = 5000


@dataclass
class _Group:
    first_id: int
    keys: list[int] = field(default_factory=list)
    """Its file, or its host with and without www. Empty for a file that nothing hashed."""


def search_groups(
    query: Query, by: str, *, sort: str = "", cursor: str = "", limit: int = 20
) -> tuple[Results, list[int]]:
    """The first match of each group, and how many matches each has. The count is of all matches."""
    if by not in GROUPINGS:
        raise QueryError(f"Unknown group {quoted(by)}", advice="Use content or host.")
    if not (place := re.fullmatch(r"(?:groups\.([0-9]{1,6}))?", cursor)):
        raise QueryError("The cursor is not one for groups", advice="Start from the first page.")
    key, skip, sort = GROUPINGS[by], int(place[1] or 0), check_sort(sort)

    def find(search: Search) -> tuple[Results, list[int]]:
        count = search.backend.count(search.condition)
        groups = _first_groups(search, key, sort, skip + limit + 1)
        shown = groups[skip : skip + limit]
        keys = [k for group in shown for k in group.keys]
        sizes = search.backend.count_by_key(search.condition, key, keys) if keys else {}
        records = search.load([group.first_id for group in shown])
        shown = [group for group in shown if group.first_id in records]
        results = Results(
            [records[group.first_id] for group in shown],
            *count,
            f"groups.{skip + limit}" if len(groups) > skip + limit else None,
            f"groups.{max(0, skip - limit)}" if skip else None,
        )
        return results, [sum(sizes.get(k, 0) for k in group.keys) or 1 for group in shown]

    return Router(query).run(find)


def _first_groups(search: Search, key: Attribute, sort: str, wanted: int) -> list[_Group]:
    """Each round leaves out the groups found so far, so the engine passes over a huge one."""
    groups: dict[Hashable, _Group] = {}
    rows = 2 * wanted
    while len(groups) < wanted:
        keys = tuple(k for group in groups.values() for k in group.keys)
        loners = tuple(group.first_id for group in groups.values() if not group.keys)
        found = [InIds(key, keys), InIds(Attribute.ID, loners)]
        rest = all_of([search.condition, *(Not(among) for among in found if among.ids)])
        first = search.backend.find_keys(rest, key, sort, rows)
        aliases = _aliases(set(first.values())) if key == Attribute.HOST_ID else {}
        for row_id, own in first.items():
            same = aliases.get(own) or ((own,) if own else ())
            groups.setdefault(same or row_id, _Group(row_id, list(same)))
        if len(first) < rows:
            break
        rows = max(rows, min(8 * rows, _MOST_ROWS_AT_A_TIME))
    return list(groups.values())


def _aliases(host_ids: set[int | None]) -> dict[int | None, tuple[int, ...]]:
    names = Host.objects.filter(id__in=filter(None, host_ids)).values_list("name", flat=True)
    spellings = [prefix + name.removeprefix("www.") for name in names for prefix in ("", "www.")]
    sites: dict[str, list[int]] = {}
    for name, host_id in Host.objects.filter(name__in=spellings).values_list("name", "id"):
        sites.setdefault(name.removeprefix("www."), []).append(host_id)
    return {host_id: tuple(sorted(ids)) for ids in sites.values() for host_id in ids}
