"""Resolve hashes, lists, tags, packages, targets and suppressed URLs in the database.

The index does not hold them. So a change to one takes effect at once, and the index is much
smaller.
"""

from collections import defaultdict
from dataclasses import replace

from search.backends.opensearch.mapping import MAX_TERMS
from search.backends.sql.normalize import OWN_HASHES
from search.backends.sql.plan import Plan
from search.backends.sql.tables import column_test, row_test
from search.db import dialect
from search.db.statements import Sql, joined, sql
from search.models import Suppression
from search.query.conditions import (
    Attribute,
    Equals,
    InSet,
    Predicate,
    ShippedBy,
    UnderSuppressedUrl,
)
from search.values.locations import location_key
from search.values.urls import DEFAULT_PORTS


def ids_with_hash(test: Equals) -> dict[str, list[int]]:
    """Return the ids that have a hash, keyed by the field of the index to find them in."""
    ways = [sql(f"SELECT 'file_id', id FROM search_file WHERE {test.attribute} = {{}}", test.value)]
    if own := OWN_HASHES.get(test.attribute):
        ways.append(sql(f"SELECT 'id', id FROM search_observation WHERE {own} = {{}}", test.value))
    found = defaultdict(list)
    for field, row_id in dialect().fetch_prepared(joined(" UNION ALL ", ways)):
        found[field].append(row_id)
    return found


def ids_in_set(test: InSet | ShippedBy, deadline: float) -> dict[str, list[int] | None]:
    """Like `ids_with_hash`, for a set. None stands for more ids than a search can send."""
    attribute = test.attribute if isinstance(test, InSet) else Attribute.SHA256
    rows: dict[str, Sql] = {}
    with dialect().deadline(deadline, force_plan=True):
        if attribute in (Attribute.ID, Attribute.EXPECTED):
            rows["id"] = Plan(test).rows()
        elif attribute == Attribute.FILE_ID:
            files = "SELECT o.file_id AS id FROM search_inspectiondetail o WHERE {}"
            rows["file_id"] = sql(files, row_test(test, "o"))
        else:
            table = "host" if attribute == Attribute.HOST else "file"
            rows[f"{table}_id"] = sql(
                f"SELECT t.id FROM search_{table} t WHERE {{}}", row_test(test)
            )
        if isinstance(test, InSet) and (own := OWN_HASHES.get(attribute)):
            rows["id"] = Plan(replace(test, attribute=own)).rows()
        return {field: dialect().read_ids(found, MAX_TERMS) for field, found in rows.items()}


def suppressed_locations(test: UnderSuppressedUrl) -> set[str]:
    """Return the location keys of the suppressed URLs."""
    rows = Suppression.objects.filter(kind=Suppression.Kind.URL)
    rows = rows if test.suppression_id is None else rows.filter(id=test.suppression_id)
    return {key for row in rows for key in row.location_keys}


def target_locations(test: Predicate) -> dict[int | None, set[str]]:
    """Return the location keys of the matching targets, by the port to require.

    Keys do not tell port 80 from 443, so a target such as https://example.org:80/ needs its own
    test. All others are under None.
    """
    rows = "SELECT t.host_name, t.port, t.directory FROM search_target t WHERE {}"
    found = defaultdict(set)
    for host, port, directory in sql(rows, column_test(test, "t")).fetch():
        default_port = port if port in DEFAULT_PORTS.values() else None
        found[default_port].add(location_key(host, port, directory))
    return found
