"""Checked tree to Django `Q`.

Text lives in small tables of distinct values, so a test on it is first put to that table. Where
few rows pass, the observations are then found by id; otherwise the test stays as a subquery.
"""

from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, Length, Substr
from django.db.models.lookups import Exact

from search.database.lookups import AnyId, FullMatch, IndexedLike, Like
from search.models import (
    Directory,
    File,
    Host,
    MediaType,
    Member,
    Name,
    Package,
    PackageFile,
    Target,
)
from search.models.names import lookup_key
from search.query.conditions import (
    All,
    AnyOf,
    Attribute,
    Between,
    Condition,
    Equals,
    Known,
    Not,
    Pattern,
    Regex,
    ShippedBy,
    Term,
    Test,
)
from search.values.hashes import EMPTY_SHA256
from search.values.text import decode, fold
from search.values.urls import DEFAULT_PORTS
from search.values.versions import version_key

_FEW_IDS = 2000
_NOTHING = Q(pk__in=[])
_EVERYTHING = ~_NOTHING


@dataclass(frozen=True)
class _Column:
    relation: str
    """The observation's foreign key to the table that has the column; empty for its own."""
    name: str
    folded: str = ""


_TABLES: dict[str, type[Model]] = {
    "name": Name,
    "directory": Directory,
    "host": Host,
    "file": File,
    "media_type": MediaType,
}
_OPTIONAL_RELATIONS = {"file", "media_type"}
_COLUMNS = {
    Attribute.NAME: _Column("name", "text", "folded"),
    Attribute.NAME_BYTES: _Column("name", "original"),
    Attribute.DIRECTORY: _Column("directory", "text", "folded"),
    Attribute.DIRECTORY_BYTES: _Column("directory", "original"),
    Attribute.HOST: _Column("host", "name", "name"),
    Attribute.DECODED_HOST: _Column("host", "text", "folded"),
    Attribute.IP: _Column("host", "ip_key"),
    Attribute.COUNTRY_CODE: _Column("host", "country_code"),
    Attribute.ASN: _Column("host", "asn"),
    Attribute.ORGANIZATION: _Column("host", "organization", "organization_folded"),
    Attribute.SHA256: _Column("file", "sha256"),
    Attribute.SHA1: _Column("file", "sha1"),
    Attribute.MD5: _Column("file", "md5"),
    Attribute.OWNER: _Column("target", "owner", "owner_folded"),
    Attribute.MIME: _Column("media_type", "name", "name"),
}


def to_q(condition: Condition) -> Q:
    match condition:
        case Term(condition=inner):
            return to_q(inner)
        case Not(member):
            return ~to_q(member)
        case All(members):
            return reduce(and_, map(to_q, members)) if members else _EVERYTHING
        case AnyOf(members):
            return reduce(or_, map(to_q, members))
        case ShippedBy():
            return _through("file", Q(sha256__in=_members(condition).values("sha256")))
    column = _COLUMNS.get(condition.attribute) or _Column("", condition.attribute)
    test = _test(condition, column)
    if column.relation == "target":
        return _under_targets(test)
    if condition.attribute in (Attribute.SHA1, Attribute.MD5):
        return _through("file", test) | _test(condition, _Column("", f"own_{column.name}"))
    # Under a negation, Django keeps the NULLs of the observation's own columns by itself.
    return _through(column.relation, test) if column.relation else test


def _members(shipped: ShippedBy) -> QuerySet[Member]:
    parts, version = shipped.parts, shipped.version
    packages = Package.objects.filter(Like(F("key"), parts) if parts[1:] else Q(key=parts[0]))
    files = PackageFile.objects.filter(package__in=packages, has_contents=True)
    if version:
        # As for pip, 2.8.0 takes in 2.8.0+cpu.
        files = files.filter(
            Q(version_key=version_key(version)) | Q(version__startswith=f"{version}+")
        )
    return Member.objects.filter(package_file__in=files).exclude(sha256=EMPTY_SHA256)


def _under_targets(test: Q) -> Q:
    targets = Target.objects.filter(test)
    # A target on the default port covers both schemes, since a server may upgrade to https.
    on_port = reduce(
        or_, (Q(Exact(Coalesce("port", p), OuterRef("port"))) for p in DEFAULT_PORTS.values())
    )
    start_of_path = Substr(OuterRef("directory__text"), 1, Length("directory"))
    covering = targets.filter(on_port, host_name=OuterRef("host__name"), directory=start_of_path)
    return _through("host", Q(name__in=targets.values("host_name"))) & Q(Exists(covering))


def _through(relation: str, test: Q) -> Q:
    matches = _TABLES[relation]._default_manager.filter(test).values_list("pk", flat=True)
    ids = list(matches[: _FEW_IDS + 1])
    if not ids:
        return _NOTHING
    if len(ids) > _FEW_IDS:
        return Q(**{f"{relation}__in": matches})
    if len(ids) == 1:
        return Q(**{relation: ids[0]})
    among = Q(AnyId(F(f"{relation}_id"), ids))
    return among & Q(**{f"{relation}__isnull": False}) if relation in _OPTIONAL_RELATIONS else among


def _test(test: Test, column: _Column) -> Q:
    is_path_part = column.relation in {"name", "directory"}
    like = IndexedLike if is_path_part else Like
    match test:
        case Known():
            return Q(**{f"{column.name}__isnull": False})
        case Equals(value=bytes(raw)) if is_path_part:
            return Q(key=lookup_key(raw)) & (Q(original=raw) | Q(original=None, text=decode(raw)))
        case Equals(value=str(text)) if is_path_part:
            return Q(like(F(column.folded), (fold(text),)), text=text)
        case Equals(value=value):
            return Q(**{column.name: value})
        case Between(low=low, high=high):
            ends: dict[str, Any] = {f"{column.name}__gte": low, f"{column.name}__lte": high}
            return Q(**{lookup: end for lookup, end in ends.items() if end is not None})
        case Pattern(parts=parts):
            return Q(like(F(column.folded), parts))
        case Regex(expression=expression, folded_literals=literals):
            hint = [like(F(column.folded), ("", *literals, ""))] if literals else []
            return Q(*hint, FullMatch(F(column.name), expression))
