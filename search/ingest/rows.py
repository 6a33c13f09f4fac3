"""Validate one row of named values, from any format, and build its record."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from search.ingest.context import Context
from search.values import InvalidValue
from search.values.columns import Column, Flag, Labels, parse_boolean
from search.values.countries import parse_country
from search.values.hashes import Hashes, parse_hash
from search.values.hosts import parse_address, parse_asn, parse_organization
from search.values.media_types import parse_media_type
from search.values.record import (
    PUBLIC_COLUMNS,
    RECORD_KEYS,
    HostFacts,
    Record,
    Refusal,
    Status,
    parse_status,
)
from search.values.sizes import parse_size
from search.values.text import quoted, storable
from search.values.times import DAY_SECONDS, AmbiguousDate, DateOrder, format_iso, now, parse_time
from search.values.urls import Url, parse_url

T = TypeVar("T")

_OTHER_NAMES = {
    "filename": ["name"],
    "directory": ["dir", "folder"],
    "host": ["hostname"],
    "ip": ["ipaddress"],
    "organization": ["org", "organisation"],
    "mime": ["mimetype", "mediatype", "contenttype"],
    "size": ["bytes", "sizebytes", "filesize"],
    "modified": ["lastmodified", "mtime"],
    "last_seen": ["lastupdated"],
}
_KEYS = {key.replace("_", ""): key for key in RECORD_KEYS}
_KEYS |= {name: key for key, names in _OTHER_NAMES.items() for name in names}
# How spreadsheets, databases and data frames write a missing value.
_BLANKS = {"", "-", "\\N", "null", "NULL", "None", "nan", "NaN", "N/A", "n/a", "#N/A"}
# What geo databases write for a continent, a proxy, a satellite or an unknown place.
_NO_COUNTRY = {"EU", "AP", "A1", "A2", "O1", "T1", "XX", "ZZ", "--", "UNKNOWN"}
# A date that has lost its cell format is a count of days. These span 1954 to 2091.
_SPREADSHEET_DAYS = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?")
# How MySQL and some other tools write an unknown time.
_ZERO_DATE = re.compile(r"0[-0/.:T +]*(?:Z|UTC)?")
_DAYS_BEFORE_1970 = 25569
_IMPORTED_COLUMNS = [column for column in PUBLIC_COLUMNS if column.is_imported]
_LIST_KEYS = {"packages", "secrets", "content"}
_LIST_KEYS |= {column.key for column in PUBLIC_COLUMNS if isinstance(column, Labels)}


@lru_cache(maxsize=1024)
def record_key(heading: str) -> str | None:
    """The key that a heading stands for, whatever its case, spacing and punctuation."""
    return _KEYS.get(re.sub(r"[\W_]", "", heading.lower()))


def note_ignored(context: Context, source_name: str, heading: str) -> None:
    context.note(f"{source_name}: {quoted(heading)} is not a key of the record, and is ignored")


def read_row(
    row: Mapping[str, Any], context: Context, place: str, order: DateOrder | None = None
) -> Record | None:
    """Build a record, or reject the row. `order` is the date order of the file's other rows."""
    try:
        return to_record(row, context, place, order)
    except InvalidValue as error:
        context.reject(place, error)
        return None


def to_record(
    row: Mapping[str, Any], context: Context, place: str = "", order: DateOrder | None = None
) -> Record:
    get, order = row.get, context.date_order or order
    url = _read("url", get("url"), parse_url) or _url_from_parts(row, context)
    if not url.name and not url.query:
        raise InvalidValue(f"url: {quoted(url)} is a directory, not a file; `crawl` can read it")
    try:
        first_seen, last_seen = _span(get("first_seen"), get("last_seen"), order)
        facts = _facts(
            get("ip"), get("country_code"), get("country"), get("asn"), get("organization")
        )
        mime, size_is_exact, modified_is_exact, status, refusal = _labels(
            get("mime"),
            get("size_is_exact"),
            get("modified_is_exact"),
            get("status"),
            get("refused"),
        )
        modified = _time("modified", get("modified"), order)
    except TypeError:
        # A list or an object cannot be looked up in a cache.
        for key in sorted(RECORD_KEYS.keys() - _LIST_KEYS):
            _single(key, get(key))
        raise
    size, size_has_no_unit = _read("size", get("size"), parse_size) or (None, True)
    record = Record(
        url=url,
        facts=facts,
        hashes=Hashes(
            _read("sha256", get("sha256"), _sha256),
            _read("sha1", get("sha1"), _sha1),
            _read("md5", get("md5"), _md5),
        ),
        mime=mime,
        size=size,
        size_is_exact=size_is_exact and size_has_no_unit,
        modified=modified,
        modified_is_exact=modified_is_exact,
        first_seen=context.started if first_seen is None else first_seen,
        last_seen=context.started if last_seen is None else last_seen,
        status=status,
        refusal=None if status == Status.REPLACED else refusal,
        is_dated=first_seen is not None,
        source=place,
    )
    for column in _IMPORTED_COLUMNS:
        if (value := get(column.key)) is not None:
            setattr(record, column.name, _read_column(column, value))
    if record.last_seen > context.started:
        _clamp_to_now(record, context)
    return record


def _clamp_to_now(record: Record, context: Context) -> None:
    """Replace a future sighting with now, or no later record could ever change the file."""
    stated, latest = record.last_seen, now()
    if stated > latest + DAY_SECONDS:
        cause = f"{format_iso(stated)} is in the future, so the time of the import is stored"
        context.report_gap(record.source, f"last_seen: {cause}")
    elif stated > latest:
        context.note("Times of sightings that lie up to a day ahead are stored as now.")
    record.first_seen, record.last_seen = min(record.first_seen, latest), min(stated, latest)


def _read(key: str, value: Any, parse: Callable[[str], T]) -> T | None:
    text = (value if type(value) is str else _single(key, value)).strip()
    try:
        return None if text in _BLANKS else parse(text)
    except AmbiguousDate as error:
        raise InvalidValue(f"{key}: {error}; give --date-order dmy or mdy") from None
    except InvalidValue as error:
        raise InvalidValue(f"{key}: {error}") from None


def _read_column(column: Column, value: Any) -> Any:
    if type(value) is bool and isinstance(column, Flag):
        return value
    if type(value) is list and isinstance(column, Labels):
        # An empty list says that there are none, where an empty cell says nothing.
        text = " ".join(_single(f"each label of {column.key}", label) for label in value)
        return _read(column.key, text, column.parse) or ()
    return _read(column.key, value, column.parse)


# Rows that follow one another mostly agree in these values, so each group is read once.
_remembered = lru_cache(maxsize=64, typed=True)


@_remembered
def _facts(ip: Any, code: Any, country: Any, asn: Any, organization: Any) -> HostFacts:
    return HostFacts(
        _read("ip", ip, _address),
        _read("country_code", code, _country) or _read("country", country, _country),
        _read("asn", asn, parse_asn) or None,
        _read("organization", organization, parse_organization),
    )


@_remembered
def _labels(
    mime: Any, size_is_exact: Any, modified_is_exact: Any, status: Any, refused: Any
) -> tuple[str | None, bool, bool, Status, Refusal | None]:
    return (
        _read("mime", mime, parse_media_type),
        _read("size_is_exact", size_is_exact, parse_boolean) is not False,
        _read("modified_is_exact", modified_is_exact, parse_boolean) is not False,
        _read("status", status, parse_status) or Status.PRESENT,
        Refusal.LISTED if _read("refused", refused, parse_boolean) else None,
    )


@_remembered
def _span(first: Any, last: Any, order: DateOrder | None) -> tuple[int | None, int | None]:
    ends = _time("first_seen", first, order), _time("last_seen", last, order)
    times = [time for time in ends if time is not None]
    if times and times[0] > times[-1]:
        raise InvalidValue("first_seen is later than last_seen")
    return (times[0], times[-1]) if times else ends


@_remembered
def _time(key: str, value: Any, order: DateOrder | None) -> int | None:
    def seconds(text: str) -> int | None:
        if _ZERO_DATE.fullmatch(text):
            return None
        if _SPREADSHEET_DAYS.fullmatch(text):
            return round((float(text.replace(",", ".")) - _DAYS_BEFORE_1970) * DAY_SECONDS)
        return parse_time(text, order).seconds

    return _read(key, value, seconds)


def _single(key: str, value: Any) -> str:
    if isinstance(value, (dict, list)):
        raise InvalidValue(f"{key} must be a single value")
    return "" if value is None else str(value)


def _country(text: str) -> str | None:
    return None if text.upper() in _NO_COUNTRY else parse_country(text)


def _url_from_parts(row: Mapping[str, Any], context: Context) -> Url:
    host, directory, name = (
        _single(key, row.get(key)) for key in ("host", "directory", "filename")
    )
    host = host.strip()
    if not name or not (host or context.base_url):
        raise InvalidValue("it needs a url, or a filename with a host or --base-url")
    base = context.base_url
    if host:
        if "://" not in host:
            scheme = base.scheme if base else "https"
            context.note(f"Rows with a host but no url are assumed to use {scheme}.")
            host = f"{scheme}://{f'[{host}]' if host.count(':') > 1 and '[' not in host else host}"
        try:
            base = parse_url(host).as_directory()
        except InvalidValue as error:
            raise InvalidValue(f"host: {error}") from None
    assert base is not None
    directory = directory.removeprefix("/").removesuffix("/")
    return base.child(storable(f"{directory}/{name}" if directory else name).encode())


@lru_cache(maxsize=16384)
def _address(text: str) -> str:
    return str(parse_address(text))


def _sha256(text: str) -> bytes:
    return parse_hash("sha256", text)


def _sha1(text: str) -> bytes:
    return parse_hash("sha1", text)


def _md5(text: str) -> bytes:
    return parse_hash("md5", text)
