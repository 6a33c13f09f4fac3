"""Leaving out the records that curators have suppressed."""

from typing import Any, NamedTuple, TypeVar

from django.db.models import F, QuerySet

from search.db import dialect
from search.db.lookups import IsObservationWhere
from search.db.statements import TRUE, Sql, conjunction, disjunction, joined, sql
from search.models import File, Suppression
from search.query.conditions import Attribute, Condition, InIds, any_of

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])

COLUMNS = Sql("o.id, o.host_id, o.file_id, o.directory_id, o.name_id, o.port, o.query_string")
"""All that the test reads."""

_UNDER_A_URL = """EXISTS (
    SELECT 1 FROM search_host h CROSS JOIN search_directory d CROSS JOIN search_suppression s
    WHERE h.id = o.host_id AND d.id = o.directory_id AND s.host_name = h.name AND s.kind = 'url'
    AND {} AND (s.port = o.port OR s.port IS NULL AND o.port IN (80, 443))
    AND (s.folder <> '' AND s.folder = substr(d.text, 1, length(s.folder))
        OR s.directory = d.text AND s.query = o.query_string
        AND s.name = (SELECT n.text FROM search_name n WHERE n.id = o.name_id)))"""


class Hidden(NamedTuple):
    """What some suppressions come to, as ids."""

    chosen: Sql
    """A test on a suppression called `s`."""
    hosts: list[int]
    hosts_in_part: list[int]
    files: list[int]
    observations: list[int]
    """Those that have the hash as their own."""

    @property
    def test(self) -> Sql:
        """On an observation called `o`."""
        among = dialect().id_in
        whole = {"host_id": self.hosts, "file_id": self.files, "id": self.observations}
        tests = [among(Sql(f"o.{column}"), ids) for column, ids in whole.items() if ids]
        if self.hosts_in_part:
            host_query = among(Sql("o.host_id"), self.hosts_in_part)
            tests.append(conjunction([host_query, sql(_UNDER_A_URL, self.chosen)]))
        return disjunction(tests)

    @property
    def opposite(self) -> Sql:
        """TRUE itself if nothing in the index is hidden."""
        return sql("({}) IS NOT TRUE", self.test) if any(self[1:]) else TRUE

    @property
    def candidates(self) -> Condition:
        """Finds all that pass the test, and some more, through indexes."""
        return any_of(
            [
                InIds(Attribute.HOST_ID, (*self.hosts, *self.hosts_in_part)),
                InIds(Attribute.FILE_ID, tuple(self.files)),
                InIds(Attribute.ID, tuple(self.observations)),
            ]
        )


def hidden_by(suppression: Suppression) -> Hidden:
    return _hidden(sql("s.id = {}", suppression.pk), {suppression.kind})


def all_hidden() -> Hidden:
    kinds = dialect().fetch_prepared(Sql("SELECT DISTINCT kind FROM search_suppression"))
    return _hidden(TRUE, {kind for (kind,) in kinds})


def visible_test() -> Sql:
    return all_hidden().opposite


def exclude_suppressed(rows: Rows, column: str = "observation_id") -> Rows:
    """Without those whose observation is hidden."""
    test = visible_test()
    return rows if test == TRUE else rows.filter(IsObservationWhere(F(column), test))


def hidden_digests() -> set[bytes]:
    """The suppressed hashes, and the other hashes of the same contents."""
    given = Suppression.objects.exclude(digest=None).values_list("digest", flat=True)
    digests = {bytes(digest or b"") for digest in given}
    files = File.objects.filter(id__in=_hidden(TRUE, {"hash"}).files if digests else [])
    return digests | {digest for file in files for digest in file.hashes if digest}


def _hidden(chosen: Sql, kinds: set[str]) -> Hidden:
    def ids(kind: str, table: str, *ways: str) -> list[int]:
        if kind not in kinds:
            return []
        rows = f"SELECT t.id FROM search_suppression s CROSS JOIN {table} t WHERE s.kind = '{kind}'"
        found = joined(" UNION ", (sql(f"{rows} AND {{}} AND {way}", chosen) for way in ways))
        return [row_id for (row_id,) in found.fetch()]

    same_name = "t.name = s.host_name"
    subdomain = "t.reversed_name BETWEEN s.first_subdomain AND s.last_subdomain"
    return Hidden(
        chosen,
        ids("host", "search_host", same_name, subdomain),
        ids("url", "search_host", same_name),
        ids("hash", "search_file", *(f"t.{c} = s.digest" for c in ("sha256", "sha1", "md5"))),
        ids("hash", "search_observation", "t.own_sha1 = s.digest", "t.own_md5 = s.digest"),
    )
