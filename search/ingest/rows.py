"""One row of named values, from any format, to a clean record."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from search.ingest.context import Context
from search.values import InvalidValue
from search.values.countries import parse_country
from search.values.hashes import Hashes, parse_hash
from search.values.hosts import parse_address, parse_asn
from search.values.media_types import parse_media_type
from search.values.record import RECORD_KEYS, HostFacts, Record, Status, parse_status
from search.values.sizes import parse_size
from search.values.text import clean_label, quoted, storable
from search.values.times import DAY_SECONDS, AmbiguousDate, parse_time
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
_DAYS_BEFORE_1970 = 25569
_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}


@lru_cache(maxsize=1024)
def record_key(heading: str) -> str | None:
    """The key that a heading stands for, whatever its case, spacing and punctuation."""
    return _KEYS.get(re.sub(r"[\W_]", "", heading.lower()))


def note_ignored(context: Context, source_name: str, heading: str) -> None:
    context.note(f"{source_name}: {quoted(heading)} is not a key of the record, and is ignored")


def read_row(row: Mapping[str, Any], context: Context, place: str) -> Record | None:
    """A bad row is rejected, and gives None."""
    try:
        return to_record(row, context, place)
    except InvalidValue as error:
        context.reject(place, error)
        return None


def to_record(row: Mapping[str, Any], context: Context, place: str = "") -> Record:
    def read(key: str, parse: Callable[[str], T]) -> T | None:
        if row.get(key) is None:
            return None
        text = _single(row, key).strip()
        try:
            return None if text in _BLANKS else parse(text)
        except AmbiguousDate as error:
            raise InvalidValue(f"{key}: {error}; give --date-order dmy or mdy") from None
        except InvalidValue as error:
            raise InvalidValue(f"{key}: {error}") from None

    def seconds(text: str) -> int:
        if _SPREADSHEET_DAYS.fullmatch(text):
            return round((float(text.replace(",", ".")) - _DAYS_BEFORE_1970) * DAY_SECONDS)
        return parse_time(text, context.date_order).seconds

    url = read("url", parse_url) or _url_from_parts(row, context)
    if not url.name and not url.query:
        raise InvalidValue(f"url: {quoted(url)} is a directory, not a file; `crawl` can read it")
    first_seen, last_seen = read("first_seen", seconds), read("last_seen", seconds)
    times = [time for time in (first_seen, last_seen) if time is not None]
    if times and times[0] > times[-1]:
        raise InvalidValue("first_seen is later than last_seen")
    size, size_has_no_unit = read("size", parse_size) or (None, True)
    return Record(
        url=url,
        facts=HostFacts(
            read("ip", _address),
            read("country_code", _country) or read("country", _country),
            read("asn", parse_asn) or None,
            read("organization", clean_label),
        ),
        hashes=Hashes(read("sha256", _sha256), read("sha1", _sha1), read("md5", _md5)),
        mime=read("mime", parse_media_type),
        size=size,
        size_is_exact=read("size_is_exact", _truth) is not False and size_has_no_unit,
        modified=read("modified", seconds),
        modified_is_exact=read("modified_is_exact", _truth) is not False,
        first_seen=times[0] if times else context.started,
        last_seen=times[-1] if times else context.started,
        status=read("status", parse_status) or Status.PRESENT,
        is_unlisted=read("unlisted", _truth),
        is_dated=bool(times),
        source=place,
    )


def _single(row: Mapping[str, Any], key: str) -> str:
    value = row.get(key)
    if isinstance(value, dict | list):
        raise InvalidValue(f"{key} must be a single value")
    return "" if value is None else str(value)


def _country(text: str) -> str | None:
    return None if text.upper() in _NO_COUNTRY else parse_country(text)


def _url_from_parts(row: Mapping[str, Any], context: Context) -> Url:
    host, directory, name = (_single(row, key) for key in ("host", "directory", "filename"))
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


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise InvalidValue(f"{quoted(text)} is neither true nor false")
    return _TRUTHS[text.lower()]
