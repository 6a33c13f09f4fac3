"""What the reconciler needs to know of observations: their URL's current one, and their copies."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from search.db import dialect
from search.db.statements import Sql, sql
from search.values.record import Refusal, Status

_COLUMNS = "o.id, o.host_id, o.file_id, o.size, o.status, o.refusal"
# SQLite takes CROSS JOIN as an order to start from `a`.
_FROM = "FROM search_observation a CROSS JOIN search_observation o"
_SAME_URL = " AND ".join(
    f"o.{column} = a.{column}"
    for column in ("directory_id", "host_id", "name_id", "port", "is_https", "query_string")
)


class FileState(NamedTuple):
    id: int
    host_id: int
    file_id: int | None
    size: int | None
    status: int
    refusal: int | None

    @property
    def is_served(self) -> bool:
        return self.status == Status.PRESENT and self.refusal != Refusal.LISTED

    def has_content_of(self, other: "FileState") -> bool:
        return self.id == other.id or (self.file_id is not None and self.file_id == other.file_id)


def _among(alias: str, ids: Collection[int]) -> Sql:
    return dialect().indexed_id_in(Sql(f"{alias}.id"), sorted(ids))


def states_of(ids: Collection[int]) -> dict[int, FileState]:
    rows = sql(f"SELECT {_COLUMNS} FROM search_observation o WHERE {{}}", _among("o", ids))
    return {row[0]: FileState(*row) for row in (rows.fetch() if ids else ())}


def current_at_url(ids: Collection[int]) -> dict[int, FileState]:
    """Map observations to the one at their URL that is not replaced, where there is one."""
    is_current = f"o.status <> {Status.REPLACED.value}"
    rows = sql(
        f"SELECT a.id, {_COLUMNS} {_FROM} WHERE {{}} AND {_SAME_URL} AND {is_current}",
        _among("a", ids),
    )
    return {row[0]: FileState(*row[1:]) for row in (rows.fetch() if ids else ())}


def served_up_to(ids: Collection[int]) -> dict[int, list[int]]:
    """Map observations to the ids of themselves and of the earlier ones at their URLs."""
    rows = sql(
        f"SELECT a.id, o.id {_FROM} WHERE {{}} AND {_SAME_URL} "
        "AND (o.first_seen + 0, o.id) <= (a.first_seen, a.id)",
        _among("a", ids),
    )
    found = defaultdict(list)
    for row_id, earlier_id in rows.fetch() if ids else ():
        found[row_id].append(earlier_id)
    return dict(found)


def findings_at_url(ids: Collection[int]) -> defaultdict[int, list[int]]:
    """Map observations to the ids of the findings at their URLs, under any rule."""
    rows = sql(
        f"SELECT a.id, f.id {_FROM} CROSS JOIN search_finding f "
        f"WHERE {{}} AND {_SAME_URL} AND f.observation_id = o.id ORDER BY f.id",
        _among("a", ids),
    )
    found = defaultdict(list)
    for row_id, finding_id in rows.fetch() if ids else ():
        found[row_id].append(finding_id)
    return found


def served_copies(files: Collection[FileState]) -> defaultdict[tuple[int, int], list[FileState]]:
    """Map the (host id, content id) of some files to where that content is served on that host.

    Empty files are all alike, so they have no copies.
    """
    wanted = {(f.host_id, f.file_id) for f in files if f.file_id and f.size != 0}
    rows = sql(
        f"SELECT {_COLUMNS} FROM search_observation o WHERE {{}} AND o.status = 0 AND {{}}",
        dialect().indexed_id_in(Sql("o.file_id"), sorted({file_id for _, file_id in wanted})),
        # The sum keeps the database from reading the index of hosts instead.
        dialect().id_in(Sql("o.host_id + 0"), sorted({host_id for host_id, _ in wanted})),
    )
    found = defaultdict(list)
    for copy in sorted(FileState(*row) for row in (rows.fetch() if wanted else ())):
        if copy.is_served and (key := (copy.host_id, copy.file_id or 0)) in wanted:
            found[key].append(copy)
    return found
