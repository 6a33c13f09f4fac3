"""Group the results of a search by content or by host, in the order of each group's first match."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from search.backends.base import Count
from search.backends.loading import JOINED_TABLES, load_records
from search.backends.router import Router, Search
from search.backends.searches import Results
from search.db import dialect
from search.db.statements import Sql, sql
from search.models import Host
from search.query.budget import facet_budget
from search.query.conditions import Attribute, InIds, Not, all_of
from search.query.errors import QueryError
from search.query.paging import check_sort
from search.query.reader import Query
from search.values.text import quoted

GROUPINGS = {"content": Attribute.FILE_ID, "host": Attribute.HOST_ID}
# A file with no hash is a group of its own.
_GROUP_KEYS = {"content": "coalesce(o.file_id, -o.id)", "host": "h.name"}
_MAX_ROWS_PER_ROUND = 5000


@dataclass
class _Group:
    first_id: int
    keys: list[int] = field(default_factory=list)
    """The id of its file, or of its host with and without www. Empty if it has no hash."""


def search_groups(
    query: Query,
    by: str,
    *,
    sort: str = "",
    cursor: str = "",
    limit: int = 20,
    router: Router | None = None,
) -> tuple[Results, list[int]]:
    """Return the first match of each group on a page, and the size of each group.

    The count in the results is of matches, not of groups.
    """
    if by not in GROUPINGS:
        raise QueryError(f"Unknown group {quoted(by)}", advice="Use content or host.")
    if not (parsed := re.fullmatch(r"(?:groups\.([0-9]{1,6}))?", cursor)):
        raise QueryError("The cursor is not one for groups", advice="Start from the first page.")
    key, skip, sort = GROUPINGS[by], int(parsed[1] or 0), check_sort(sort)

    def find(search: Search) -> tuple[Results, list[int]]:
        count = search.backend.count(search.condition)
        groups = _first_groups(search, key, sort, skip + limit + 1)
        shown = groups[skip : skip + limit]
        keys = [k for group in shown for k in group.keys]
        sizes = search.backend.count_by_key(search.condition, key, keys) if keys else {}
        records = load_records([group.first_id for group in shown], search.is_visible)
        shown = [group for group in shown if group.first_id in records]
        results = Results(
            [records[group.first_id] for group in shown],
            *count,
            f"groups.{skip + limit}" if len(groups) > skip + limit else None,
            f"groups.{max(0, skip - limit)}" if skip else None,
        )
        return results, [sum(sizes.get(k, 0) for k in group.keys) or 1 for group in shown]

    return (router or Router(query)).run(find)


def count_groups(router: Router, by: str) -> Count:
    """Count the groups. Of over `MAX_COUNT` matches only a sample is read, so there may be more."""

    def count(search: Search) -> Count:
        ids, scale = search.backend.sample(search.condition)
        rows = sql(
            f"SELECT DISTINCT {_GROUP_KEYS[by]} FROM {JOINED_TABLES} WHERE {{}}",
            dialect().indexed_id_in(Sql("o.id"), ids),
        ).fetch()
        return Count(len({str(key).removeprefix("www.") for (key,) in rows}), scale == 1)

    return router.run(count, facet_budget())


def _first_groups(search: Search, key: Attribute, sort: str, limit: int) -> list[_Group]:
    """Find at least `limit` groups, if there are so many.

    Each round excludes the groups found so far, so that the backend can skip a huge one.
    """
    groups: dict[Hashable, _Group] = {}
    rows = 2 * limit
    while len(groups) < limit:
        keys = tuple(k for group in groups.values() for k in group.keys)
        unhashed_ids = tuple(group.first_id for group in groups.values() if not group.keys)
        found = [InIds(key, keys), InIds(Attribute.ID, unhashed_ids)]
        rest = all_of([search.condition, *(Not(known) for known in found if known.ids)])
        first = search.backend.find_keys(rest, key, sort, rows)
        aliases = _aliases(set(first.values())) if key == Attribute.HOST_ID else {}
        for row_id, own in first.items():
            same = aliases.get(own) or ((own,) if own else ())
            groups.setdefault(same or row_id, _Group(row_id, list(same)))
        if len(first) < rows:
            break
        rows = max(rows, min(8 * rows, _MAX_ROWS_PER_ROUND))
    return list(groups.values())


def _aliases(host_ids: set[int | None]) -> dict[int | None, tuple[int, ...]]:
    """Map each host's id to the ids of the same name with and without www."""
    names = Host.objects.filter(id__in=filter(None, host_ids)).values_list("name", flat=True)
    spellings = [prefix + name.removeprefix("www.") for name in names for prefix in ("", "www.")]
    sites: dict[str, list[int]] = {}
    for name, host_id in Host.objects.filter(name__in=spellings).values_list("name", "id"):
        sites.setdefault(name.removeprefix("www."), []).append(host_id)
    return {host_id: tuple(sorted(ids)) for ids in sites.values() for host_id in ids}
