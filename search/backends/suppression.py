"""Decide which observations are suppressed.

Suppressions become an ordinary condition here, which is added to every search before a backend
sees it. Filters on querysets are compiled from the same condition.
"""

from typing import Any, NamedTuple, TypeVar

from django.db.models import F, QuerySet

from search.backends.base import TooFarBehind
from search.backends.sql.clauses import as_test, compile_condition
from search.db import dialect
from search.db.lookups import AnyId, IsObservationWhere
from search.db.remembering import remembered
from search.db.statements import TRUE, Sql, joined, sql
from search.models import File, Observation, Suppression
from search.query.conditions import (
    Attribute,
    Condition,
    Excluding,
    InIds,
    UnderSuppressedUrl,
    all_of,
    any_of,
)

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])

_MAX_LISTED_OBSERVATIONS = 200_000


class Hidden(NamedTuple):
    """The ids of what one suppression hides, or all of them do."""

    hosts: list[int]
    hosts_in_part: list[int]
    """Hosts that have a suppressed URL."""
    files: list[int]
    observations: list[int]
    suppression_id: int | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.hosts or self.hosts_in_part or self.files or self.observations)

    @property
    def condition(self) -> Condition:
        """Matches exactly the hidden observations."""
        whole = {
            Attribute.HOST_ID: self.hosts,
            Attribute.FILE_ID: self.files,
            Attribute.ID: self.observations,
        }
        ways: list[Condition] = [InIds(key, tuple(ids)) for key, ids in whole.items() if ids]
        if self.hosts_in_part:
            on_host = InIds(Attribute.HOST_ID, tuple(self.hosts_in_part))
            ways.append(all_of([on_host, UnderSuppressedUrl(self.suppression_id)]))
        return any_of(ways)

    def exclude_from(self, condition: Condition) -> Condition:
        return condition if self.is_empty else all_of([condition, Excluding(self.condition)])

    def visible_sql(self) -> Sql:
        """Return a test that an observation called `o` is not hidden."""
        return TRUE if self.is_empty else as_test(compile_condition(Excluding(self.condition)))


def hidden_by(suppression: Suppression) -> Hidden:
    return _look_up({suppression.kind}, suppression.pk)


def all_hidden(*, by_observation: bool = False) -> Hidden:
    """Look up what all suppressions hide.

    `by_observation` also lists each observation of a hidden file. A backend that is behind needs
    that, since it may not know yet which file an observation has.
    """
    hidden = _look_up_all()
    if by_observation and hidden.files:
        rows = Observation.objects.filter(AnyId(F("file_id"), hidden.files))
        ids = rows.values_list("id", flat=True)[:_MAX_LISTED_OBSERVATIONS]
        hidden = hidden._replace(observations=[*hidden.observations, *ids])
        if len(hidden.observations) >= _MAX_LISTED_OBSERVATIONS:
            raise TooFarBehind
    return hidden


def exclude_suppressed(rows: Rows, column: str = "observation_id") -> Rows:
    """Leave out the rows whose `column` holds the id of a hidden observation."""
    test = all_hidden().visible_sql()
    return rows if test == TRUE else rows.filter(IsObservationWhere(F(column), test))


def hidden_digests() -> set[bytes]:
    """Return the suppressed hashes, and the other hashes of the same contents."""
    given = Suppression.objects.exclude(digest=None).values_list("digest", flat=True)
    digests = {bytes(digest or b"") for digest in given}
    files = File.objects.filter(id__in=_look_up({"hash"}).files if digests else [])
    return digests | {digest for file in files for digest in file.hashes if digest}


@remembered
def _look_up_all() -> Hidden:
    kinds = dialect().fetch_prepared(Sql("SELECT DISTINCT kind FROM search_suppression"))
    return _look_up({kind for (kind,) in kinds})


def _look_up(kinds: set[str], suppression_id: int | None = None) -> Hidden:
    chosen = TRUE if suppression_id is None else sql("s.id = {}", suppression_id)

    def ids(kind: str, table: str, *joins: str) -> list[int]:
        if kind not in kinds:
            return []
        rows = f"SELECT t.id FROM search_suppression s CROSS JOIN {table} t WHERE s.kind = '{kind}'"
        found = joined(" UNION ", (sql(f"{rows} AND {{}} AND {join}", chosen) for join in joins))
        return sorted(row_id for (row_id,) in found.fetch())

    same_name = "t.name = s.host_name"
    subdomain = "t.reversed_name BETWEEN s.first_subdomain AND s.last_subdomain"
    return Hidden(
        ids("host", "search_host", same_name, subdomain),
        ids("url", "search_host", same_name),
        ids("hash", "search_file", *(f"t.{c} = s.digest" for c in ("sha256", "sha1", "md5"))),
        ids("hash", "search_observation", "t.own_sha1 = s.digest", "t.own_md5 = s.digest"),
        suppression_id,
    )
