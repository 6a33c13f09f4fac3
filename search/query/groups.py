"""Results folded by content or by host. A group stands where its first match does."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from search.database import engine
from search.database.statements import Sql, sql
from search.models import Host
from search.query.conditions import Among, Attribute, Not
from search.query.errors import QueryError
from search.query.indexes import ID
from search.query.loading import load_records
from search.query.paging import Order, check_sort, order_from
from search.query.plan import MAX_COUNT, Plan
from search.query.reader import Query
from search.query.run import Results, time_budget
from search.query.strategies import Gathered, first_ids, gather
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
    key, skip, order = GROUPINGS[by], int(place[1] or 0), order_from(check_sort(sort), None)
    with time_budget(is_planned=True):
        total = gather(Plan(query.condition), MAX_COUNT).total
        groups = _first_groups(query, key, order, skip + limit + 1)
        shown = groups[skip : skip + limit]
        sizes = _sizes(query, key, [k for group in shown for k in group.keys])
        records = load_records([group.first_id for group in shown])
    shown = [group for group in shown if group.first_id in records]
    results = Results(
        [records[group.first_id] for group in shown],
        MAX_COUNT if total is None else total,
        total is not None,
        f"groups.{skip + limit}" if len(groups) > skip + limit else None,
        f"groups.{max(0, skip - limit)}" if skip else None,
    )
    return results, [sum(sizes.get(k, 0) for k in group.keys) or 1 for group in shown]


def _first_groups(query: Query, key: Attribute, order: Order, wanted: int) -> list[_Group]:
    """Each round leaves out the groups found so far, so the database passes over a huge one."""
    groups: dict[Hashable, _Group] = {}
    rows = 2 * wanted
    while len(groups) < wanted:
        keys = tuple(k for group in groups.values() for k in group.keys)
        loners = tuple(group.first_id for group in groups.values() if not group.keys)
        found = [Among(key, keys), Among(Attribute.ID, loners)]
        rest = query.narrowed(Not(among) for among in found if among.ids)
        ids = first_ids(Plan(rest.condition), Gathered(), order, rows)
        keys_of = _keys_of(ids, key)
        for row_id in filter(keys_of.__contains__, ids):
            groups.setdefault(keys_of[row_id] or row_id, _Group(row_id, list(keys_of[row_id])))
        if len(ids) < rows:
            break
        rows = max(rows, min(8 * rows, _MOST_ROWS_AT_A_TIME))
    return list(groups.values())


def _keys_of(ids: list[int], key: Attribute) -> dict[int, tuple[int, ...]]:
    among = engine().found_by(ID, ids)
    keys: dict[int, int] = dict(
        sql(f"SELECT id, {key} FROM search_observation o WHERE {{}}", among).fetch()
    )
    aliases = _aliases(set(keys.values())) if key == Attribute.HOST_ID else {}
    return {row_id: aliases.get(k) or ((k,) if k else ()) for row_id, k in keys.items()}


def _aliases(host_ids: set[int]) -> dict[int, tuple[int, ...]]:
    names = Host.objects.filter(id__in=host_ids).values_list("name", flat=True)
    spellings = [prefix + name.removeprefix("www.") for name in names for prefix in ("", "www.")]
    sites: dict[str, list[int]] = {}
    for name, host_id in Host.objects.filter(name__in=spellings).values_list("name", "id"):
        sites.setdefault(name.removeprefix("www."), []).append(host_id)
    return {host_id: tuple(sorted(ids)) for ids in sites.values() for host_id in ids}


def _sizes(query: Query, key: Attribute, keys: list[int]) -> dict[int, int]:
    if not keys:
        return {}
    rows = Plan(query.narrowed([Among(key, tuple(keys))]).condition).rows(Sql(f"o.id, o.{key}"))
    return dict(sql(f"SELECT {key}, count(*) FROM ({{}}) r GROUP BY {key}", rows).fetch())
