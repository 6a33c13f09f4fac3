"""Load complete records by id, in a fixed number of queries.

This is plain SQL, because building five model instances for each result cost more than the search.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import groupby

from search.db import dialect
from search.db.common import Row
from search.db.statements import TRUE, Sql, conjunction, sql
from search.models.names import url_name
from search.values.hashes import EMPTY_SHA256, Hashes
from search.values.inspection import PARTIAL, Evidence
from search.values.record import COLUMNS, Expectation, HostFacts, Record, Refusal, Status
from search.values.urls import Url
from search.values.versions import Release, version_key

JOINED_TABLES = """search_observation o
    LEFT JOIN search_host h ON h.id = o.host_id
    LEFT JOIN search_directory d ON d.id = o.directory_id
    LEFT JOIN search_name n ON n.id = o.name_id
    LEFT JOIN search_file f ON f.id = o.file_id
    LEFT JOIN search_mediatype t ON t.id = o.media_type_id"""
DECLARED_COLUMNS = {
    column: f"{'f' if column.is_per_content else 'o'}.{column.name}" for column in COLUMNS
}
"""The SQL for each declared column, in a query on `JOINED_TABLES`."""

_URL_COLUMNS = "o.is_https, h.name, o.port, d.text, d.original, n.text, n.original, o.query_string"
# Both databases skip the joins that are not used.
_URLS = f"SELECT o.id, {_URL_COLUMNS} FROM {JOINED_TABLES} WHERE {{}}"
_OBSERVATIONS = f"""
    SELECT o.id, o.expected_id, o.file_id,
        (SELECT 1 FROM search_member m WHERE m.sha256 = f.sha256 LIMIT 1),
        {_URL_COLUMNS},
        h.ip, h.country_code, h.asn, h.organization,
        f.sha256, coalesce(f.sha1, o.own_sha1), coalesce(f.md5, o.own_md5),
        t.name, o.size, o.size_is_exact, o.modified, o.modified_is_exact,
        o.first_seen, o.last_seen, o.status, o.is_sample, o.refusal,
        {", ".join(DECLARED_COLUMNS.values())}
    FROM {JOINED_TABLES} WHERE {{}}"""
# A package is named by its key, since conda and Python may spell one name differently.
_RELEASES = """
    JOIN search_packagefile b ON b.id = m.package_file_id
    JOIN search_package p ON p.id = b.package_id"""
_STATUSES = list(Status)


def load_records(ids: Collection[int], where: Sql = TRUE) -> dict[int, Record]:
    """Load observations, leaving out any that no longer exists or that fails `where`."""
    wanted = conjunction([dialect().indexed_id_in(Sql("o.id"), list(ids)), where])
    rows = dialect().fetch_prepared(sql(_OBSERVATIONS, wanted)) if ids else []
    records = {row[0]: _record(row) for row in rows}
    packages = _load_packages({row[2] for row in rows if row[3]})
    expectations = _load_expectations({row[1] for row in rows if row[1]})
    for row in rows if packages or expectations else ():
        records[row[0]].packages = packages.get(row[2], ())
        records[row[0]].expected = expectations.get(row[1])
    _load_inspections(rows, records)
    return records


def load_urls(ids: Collection[int]) -> dict[int, str]:
    """Load only the URLs of observations, which takes a third of the time."""
    rows = dialect().fetch_prepared(sql(_URLS, dialect().indexed_id_in(Sql("o.id"), sorted(ids))))
    return {row[0]: str(_url(*row[1:])) for row in rows}


def _url(
    is_https: bool,
    host: str,
    port: int,
    directory: str,
    directory_bytes: bytes | None,
    name: str,
    name_bytes: bytes | None,
    query: str,
) -> Url:
    path = directory.encode() if directory_bytes is None else directory_bytes
    return Url("https" if is_https else "http", host, port, path, url_name(name, name_bytes), query)


def _load_inspections(rows: list[Row], records: dict[int, Record]) -> None:
    """Add their evidence and gaps to the records that have any."""
    waiting: dict[str, defaultdict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        record = records[row[0]]
        if record.secret_kinds or record.content_labels or record.inspected == PARTIAL:
            waiting["file_id"][row[2]].append(record)
        elif record.own_labels and not record.inspected:
            waiting["observation_id"][row[0]].append(record)
    for column, by_key in waiting.items():
        found = sql(
            f"SELECT i.{column}, i.gap, e.kind, e.member, e.line, e.fingerprint "
            "FROM search_inspectiondetail i LEFT JOIN search_evidenceitem e "
            f"ON e.inspection_id = i.id WHERE {{}} ORDER BY i.{column}, e.id",
            dialect().indexed_id_in(Sql(f"i.{column}"), list(by_key)),
        ).fetch()
        for (key, gap), group in groupby(found, lambda row: row[:2]):
            evidence = tuple(Evidence(*row[2:]) for row in group if row[2])
            for record in by_key[key]:
                record.evidence, record.inspection_gap = evidence, gap


def _record(row: Row) -> Record:
    mime, size, size_is_exact, modified, modified_is_exact = row[19:24]
    first_seen, last_seen, status, is_sample, refusal = row[24:29]
    record = Record(
        id=row[0],
        url=_url(*row[4:12]),
        facts=_facts(row[12:16]),
        hashes=Hashes(*row[16:19]),
        mime=mime,
        size=size,
        size_is_exact=size_is_exact,
        modified=modified,
        modified_is_exact=modified_is_exact,
        first_seen=first_seen,
        last_seen=last_seen,
        status=_STATUSES[status],
        is_sample=is_sample,
        refusal=refusal and Refusal(refusal),
    )
    for name, value in _declared_values(row[29:]):
        setattr(record, name, value)
    return record


@lru_cache(maxsize=256)
def _declared_values(stored: Row) -> list[tuple[str, object]]:
    """Nearly all rows have the same."""
    pairs = zip(COLUMNS, stored, strict=True)
    return [(c.name, c.from_database(value)) for c, value in pairs if value is not None]


_facts = lru_cache(maxsize=256)(HostFacts._make)


def _load_packages(file_ids: set[int]) -> dict[int, tuple[Release, ...]]:
    """Map the id of each file to the releases that ship it."""
    if not file_ids:
        return {}
    rows = sql(
        "SELECT DISTINCT f.id, p.key, b.version, p.ecosystem FROM search_file f "
        f"JOIN search_member m ON m.sha256 = f.sha256 {_RELEASES} WHERE {{}} AND f.sha256 <> {{}}",
        dialect().indexed_id_in(Sql("f.id"), list(file_ids)),
        EMPTY_SHA256,  # An empty file proves nothing.
    ).fetch()
    packages = defaultdict(list)
    for file_id, *release in sorted(rows, key=lambda row: (row[3], row[1], version_key(row[2]))):
        packages[file_id].append(Release(*release))
    return {file_id: tuple(releases) for file_id, releases in packages.items()}


def _load_expectations(member_ids: set[int]) -> dict[int, Expectation]:
    if not member_ids:
        return {}
    rows = sql(
        f"SELECT m.id, m.sha256, p.key, b.version, p.ecosystem FROM search_member m {_RELEASES} "
        "WHERE {}",
        dialect().indexed_id_in(Sql("m.id"), list(member_ids)),
    ).fetch()
    return {row_id: Expectation(digest or b"", Release(*rest)) for row_id, digest, *rest in rows}
