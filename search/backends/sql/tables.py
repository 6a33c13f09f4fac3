"""Compile single tests to SQL, on the observation or on a related table."""

from typing import NamedTuple

from search.backends.catalogue import archives_of
from search.backends.sql.sets import members_of
from search.db import dialect
from search.db.common import like_pattern
from search.db.statements import Sql, conjunction, disjunction, from_queryset, sql
from search.models.names import lookup_key
from search.query.conditions import (
    All,
    AnyOf,
    Attribute,
    Between,
    Condition,
    Equals,
    HasValue,
    InIds,
    InSet,
    InspectedWith,
    Not,
    Pattern,
    Predicate,
    Regex,
    ShippedBy,
)
from search.values.hashes import EMPTY_SHA256
from search.values.record import COLUMNS
from search.values.text import decode, fold


class SqlColumn(NamedTuple):
    relation: str
    """The observation's foreign key to the column's table. Empty for its own columns."""
    name: str
    folded: str = ""
    """The column that patterns are matched against."""


PATH_PARTS = ("name", "directory")
_COLUMNS = {
    Attribute.NAME: SqlColumn("name", "text", "folded"),
    Attribute.NAME_BYTES: SqlColumn("name", "original"),
    Attribute.DIRECTORY: SqlColumn("directory", "text", "folded"),
    Attribute.DIRECTORY_BYTES: SqlColumn("directory", "original"),
    Attribute.HOST: SqlColumn("host", "name", "name"),
    Attribute.DECODED_HOST: SqlColumn("host", "text", "folded"),
    Attribute.IP: SqlColumn("host", "ip_key"),
    Attribute.COUNTRY_CODE: SqlColumn("host", "country_code"),
    Attribute.ASN: SqlColumn("host", "asn"),
    Attribute.ORGANIZATION: SqlColumn("host", "organization", "organization_folded"),
    Attribute.SHA256: SqlColumn("file", "sha256"),
    Attribute.SHA1: SqlColumn("file", "sha1"),
    Attribute.MD5: SqlColumn("file", "md5"),
    Attribute.MIME: SqlColumn("media_type", "name", "name"),
    Attribute.OWNER: SqlColumn("target", "owner", "owner_folded"),
    Attribute.MEMBER: SqlColumn("archive_member", "path", "folded"),
    Attribute.FINGERPRINT: SqlColumn("evidence_item", "fingerprint"),
    Attribute.EXPECTED: SqlColumn("", "expected_id"),
    **{
        Attribute(column.name): SqlColumn(
            "file" if column.is_per_content else "", column.name, column.name
        )
        for column in COLUMNS
    },
}


def column_of(attribute: Attribute) -> SqlColumn:
    return _COLUMNS.get(attribute) or SqlColumn("", attribute.value)


def table_of(relation: str) -> str:
    return f"search_{relation.replace('_', '')}"


def row_test(condition: Condition, alias: str = "t", *, is_for_one_row: bool = False) -> Sql:
    """Compile a condition whose tests are all on one table.

    `is_for_one_row` gives the form that is quickest for a row already found. Otherwise the form is
    one that an index can serve.
    """
    match condition:
        case All(members) | AnyOf(members):
            tests = (row_test(member, alias, is_for_one_row=is_for_one_row) for member in members)
            return conjunction(tests) if isinstance(condition, All) else disjunction(tests)
        case Not(HasValue(attribute)):
            return Sql(f"{alias}.{column_of(attribute).name} IS NULL")
        case Not(member):
            return sql("({}) IS NOT TRUE", row_test(member, alias, is_for_one_row=True))
        case ShippedBy():
            return _shipped(condition, is_for_one_row)
    assert isinstance(condition, Predicate)
    return column_test(condition, alias)


def column_test(test: Predicate, alias: str) -> Sql:
    relation, name, folded_name = column_of(test.attribute)
    column, folded = Sql(f"{alias}.{name}"), Sql(f"{alias}.{folded_name}")
    match test:
        case HasValue():
            return sql("{} IS NOT NULL", column)
        case Equals(value=bytes(raw)) if relation in PATH_PARTS:
            as_text = sql(f"{{}} IS NULL AND {alias}.text = {{}}", column, decode(raw))
            same = disjunction([sql("{} = {}", column, raw), as_text])
            return conjunction([sql(f"{alias}.key = {{}}", lookup_key(raw)), same])
        case Equals(value=str(text)) if relation in PATH_PARTS:
            return conjunction([_like(folded, (fold(text),)), sql("{} = {}", column, text)])
        case Equals(value=True):
            return column  # A partial index is used only by a query that repeats its condition.
        case Equals(value=value):
            return sql("{} = {}", column, value)
        case InIds(ids=ids):
            return dialect().id_in(column, list(ids))
        case InSet(attribute, InspectedWith(inner)):
            owner = "file_id" if attribute == Attribute.FILE_ID else "observation_id"
            table = table_of(column_of(inner.attribute).relation)
            return sql(
                f"{{}} IN (SELECT i.{owner} FROM search_inspectiondetail i "
                f"WHERE i.{owner} IS NOT NULL AND i.id IN "
                f"(SELECT x.inspection_id FROM {table} x WHERE {{}}))",
                column,
                column_test(inner, "x"),
            )
        case InSet():
            return sql("{} IN ({})", column, members_of(test))
        case Between(low=low, high=high) if low == high:
            return sql("{} = {}", column, low)
        case Between(low=low, high=high):
            ends = (("{} >= {}", low), ("{} <= {}", high))
            return conjunction(sql(form, column, end) for form, end in ends if end is not None)
        case Pattern(Attribute.HOST, ("", ending)):
            start = ending.encode()[::-1]
            return sql("t.reversed_name BETWEEN {} AND {}", start, start + b"\xff")
        case Pattern(parts=parts):
            return _like(folded, parts)
        case Regex(expression=expression, folded_parts=parts):
            hint = [_like(folded, parts)] if any(parts) else []
            return conjunction([*hint, dialect().full_match(column, expression)])


def _like(column: Sql, parts: tuple[str, ...]) -> Sql:
    return sql(r"{} LIKE {} ESCAPE '\'", column, like_pattern(parts))


def trigram_patterns(condition: Condition) -> list[list[tuple[str, ...]]]:
    """Return patterns for a trigram index to look up, or none if it cannot help.

    Every match fits all the patterns of at least one of the inner lists.
    """
    match condition:
        case Pattern(parts=parts) | Regex(folded_parts=parts):
            return [[parts]] if len(max(f"/{chr(0).join(parts)}/".split("\0"), key=len)) > 2 else []
        case Equals(value=str(text)):
            return trigram_patterns(Pattern(condition.attribute, (fold(text),)))
        case AnyOf(members):
            found = [trigram_patterns(member) for member in members]
            return [way for ways in found for way in ways] if all(found) else []
        case All(members):
            found = sorted(filter(None, map(trigram_patterns, members)), key=len)
            certain = [parts for ways in found[1:] if len(ways) == 1 for parts in ways[0]]
            return [way + certain for way in found[0]] if found else []
    return []


def _shipped(shipped: ShippedBy, is_for_one_row: bool) -> Sql:
    members = sql(
        "SELECT m.sha256 FROM search_member m WHERE m.sha256 <> {} AND m.package_file_id IN ({})",
        EMPTY_SHA256,
        from_queryset(archives_of(shipped).values("id")),
    )
    if is_for_one_row:
        return sql("EXISTS ({} AND m.sha256 = t.sha256)", members)
    return sql("t.sha256 IN ({})", members)
