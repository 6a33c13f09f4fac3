"""Field types for a file's location: host, address, country, scheme and URL."""

import ipaddress
import re

from search.models.names import stored_name
from search.query.conditions import (
    EVERYTHING,
    Attribute,
    Between,
    Condition,
    Equals,
    HasValue,
    Pattern,
    Regex,
    Term,
    all_of,
    any_of,
)
from search.query.field_types import FieldType, in_quotes
from search.query.field_types.text import describe_match, pattern_parts
from search.query.regex import check_regex, escape
from search.query.syntax import Value
from search.values import InvalidValue
from search.values.countries import country_name, parse_country
from search.values.hosts import address_key, canonical_host, decoded_host, is_address, parse_address
from search.values.text import decode, normal, quoted
from search.values.urls import DEFAULT_PORTS, parse_url

_SPELLINGS = (Attribute.HOST, Attribute.DECODED_HOST)


def host_pattern(parts: tuple[str, ...]) -> Condition:
    return any_of(Pattern(spelling, parts) for spelling in _SPELLINGS)


def _read_host(subject: str, value: Value) -> Term:
    if value.operator == "~":
        either = any_of(check_regex(spelling, value.text) for spelling in _SPELLINGS)
        return Term(subject, *describe_match(value), either)
    if value.is_pattern:
        return Term(subject, *describe_match(value), host_pattern(pattern_parts(value)))
    if re.fullmatch(r"[^:]+:[0-9]+", value.text):
        raise InvalidValue("the port has a field of its own, as in host:example.org port:8080")
    name = canonical_host(value.text.removeprefix("."))
    itself = Equals(Attribute.HOST, name)
    if value.operator == "=" or is_address(name):
        return Term(subject, "is", decoded_host(name), itself)
    either = any_of([itself, Pattern(Attribute.HOST, ("", f".{name}"))])
    return Term(subject, "is", f"{decoded_host(name)} or a subdomain of it", either)


def _read_address(subject: str, value: Value) -> Term:
    if "/" not in value.text:
        address = parse_address(value.text)
        return Term(subject, "is", str(address), Equals(Attribute.IP, address_key(address)))
    try:
        block = ipaddress.ip_network(value.text, strict=False)
    except ValueError:
        raise InvalidValue(
            f"{quoted(value.text)} is not a CIDR range, such as 192.0.2.0/24"
        ) from None
    within = Between(Attribute.IP, address_key(block[0]), address_key(block[-1]))
    return Term(subject, "is", f"in {block}", within)


def _read_country(subject: str, value: Value) -> Term:
    code = parse_country(value.text)
    return Term(subject, "is", country_name(code) or code, Equals(Attribute.COUNTRY_CODE, code))


def _read_scheme(subject: str, value: Value) -> Term:
    scheme = value.text.lower()
    if scheme not in DEFAULT_PORTS:
        raise InvalidValue(f"{quoted(value.text)} is neither http nor https")
    return Term(subject, "is", scheme, Equals(Attribute.IS_HTTPS, scheme == "https"))


def _read_url(subject: str, value: Value) -> Term:
    url = parse_url(value.text)
    origin: list[Condition] = [
        Equals(Attribute.HOST, url.host),
        Equals(Attribute.IS_HTTPS, url.scheme == "https"),
        Equals(Attribute.PORT, url.port),
    ]
    itself = all_of(
        [
            Equals(Attribute.DIRECTORY_BYTES, url.directory),
            Equals(Attribute.NAME_BYTES, stored_name(url)),
            Equals(Attribute.QUERY_STRING, url.query),
        ]
    )
    if value.operator == "=":
        return Term(subject, "is", in_quotes(str(url)), all_of([*origin, itself]))
    # People often omit a directory's final slash, so the URL may be a file or a directory.
    directory = url.as_directory().directory
    prefix = normal(decode(directory))
    hint = (prefix.lower() if prefix.isascii() else "", "")
    under = Regex(Attribute.DIRECTORY, escape(prefix) + ".*", hint)
    if url.name or (url.query and not _is_sort_order(url.query)):
        places = [itself] if url.query else [itself, under]
        return Term(
            subject, "is", f"at or under {in_quotes(str(url))}", all_of([*origin, any_of(places)])
        )
    everything_here = origin if directory == b"/" else [*origin, under]
    return Term(
        subject, "is", f"under {in_quotes(str(url.as_directory()))}", all_of(everything_here)
    )


def _is_sort_order(query: str) -> bool:
    """Whether a query string only sorts an Apache listing, as `?C=M;O=D` does."""
    return bool(re.fullmatch(r"[A-Z]=[A-Z](?:[;&][A-Z]=[A-Z0-9])*", query))


HOST = FieldType("host", _read_host, EVERYTHING, ("=", "~"))
ADDRESS = FieldType("address", _read_address, HasValue(Attribute.IP))
COUNTRY = FieldType("country", _read_country, HasValue(Attribute.COUNTRY_CODE))
SCHEME = FieldType("choice", _read_scheme, EVERYTHING)
URL = FieldType("URL", _read_url, EVERYTHING)
