"""Parse and normalise host names, IP addresses and AS numbers."""

import ipaddress
import re
from functools import lru_cache

import idna

from search.values import InvalidValue
from search.values.text import clean_label, quoted

MAX_ORGANIZATION_LENGTH = 1000

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_ENDS_IN_NUMBER = re.compile(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$")
_ASN = re.compile(r"(?:AS ?)?([0-9]{1,10})(?:\.0+)?", re.IGNORECASE)


@lru_cache(maxsize=16384)
def parse_address(text: str) -> Address:
    try:
        address = ipaddress.ip_address(text.strip().removeprefix("[").removesuffix("]"))
    except ValueError:
        raise InvalidValue(f"{quoted(text)} is not an IP address") from None
    if isinstance(address, ipaddress.IPv6Address):
        # Going through the bytes drops a zone such as %eth0, which means nothing elsewhere.
        return address.ipv4_mapped or ipaddress.IPv6Address(address.packed)
    return address


def address_key(address: Address) -> bytes:
    """Return bytes that sort as addresses do, so that a CIDR block is a range of keys."""
    return bytes([address.version]) + address.packed


def is_address(host: str) -> bool:
    """Whether a canonical host is an address. No top-level domain is a number."""
    return ":" in host or bool(_ENDS_IN_NUMBER.search(host))


@lru_cache(maxsize=16384)
def canonical_host(text: str) -> str:
    """Normalise a host name or an IP address.

    A name becomes lower-case punycode with no final dot. An address takes its shortest form,
    without brackets.
    """
    problem = InvalidValue(f"{quoted(text)} is not a host name or address")
    name = text.strip().lower()
    try:
        if not name.isascii():
            labels = idna.uts46_remap(name, std3_rules=False).split(".")
            name = ".".join(x if x.isascii() else idna.alabel(x).decode() for x in labels)
        name = name.removesuffix(".")
        if is_address(name):
            return str(parse_address(name))
    except ValueError:
        raise problem from None
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise problem
    return name


def decoded_host(host: str) -> str:
    """Decode a host's punycode: `xn--bcher-kva.example` becomes `bücher.example`."""
    return ".".join(map(_decoded_label, host.split("."))) if "xn--" in host else host


def _decoded_label(label: str) -> str:
    try:
        return idna.ulabel(label)
    except ValueError:
        return label


def parse_asn(text: str) -> int:
    match = _ASN.fullmatch(text.strip())
    if not match or int(match[1]) >= 2**32:
        raise InvalidValue(f"{quoted(text)} is not an AS number, such as 64500 or AS64500")
    return int(match[1])


def parse_organization(text: str) -> str:
    name = clean_label(text)
    if len(name) > MAX_ORGANIZATION_LENGTH:
        raise InvalidValue(f"it is over the limit of {MAX_ORGANIZATION_LENGTH:,} characters")
    return name
