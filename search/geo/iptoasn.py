"""Read an iptoasn table: `start end asn country description`, tab-separated, perhaps gzipped."""

import gzip
import socket
from bisect import bisect_right
from pathlib import Path

from search.values import InvalidValue
from search.values.hosts import Address, address_key
from search.values.record import HostFacts


class Table:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            is_gzipped = file.read(2) == b"\x1f\x8b"
        opener = gzip.open if is_gzipped else open
        self._ranges: list[tuple[bytes, bytes, HostFacts]] = []
        networks: dict[str, HostFacts] = {}
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    start, end, network = line.rstrip("\n").split("\t", 2)
                    if network not in networks:
                        networks[network] = _facts(network)
                    self._ranges.append((_key(start), _key(end), networks[network]))
                except (ValueError, OSError, OverflowError):
                    raise InvalidValue(
                        f"it is not an mmdb file, and line {number} is not an iptoasn row "
                        "(start, end, AS number, country and owner, between tabs)"
                    ) from None
        if not self._ranges:
            raise InvalidValue("it is empty")
        self._ranges.sort(key=lambda row: row[0])

    def __call__(self, address: Address) -> HostFacts:
        key = address_key(address)
        index = bisect_right(self._ranges, key, key=lambda row: row[0]) - 1
        if index >= 0 and key <= self._ranges[index][1]:
            return self._ranges[index][2]
        return HostFacts()


def _facts(network: str) -> HostFacts:
    asn, country_code, owner = network.split("\t", 2)
    return HostFacts(None, country_code, int(asn), owner) if int(asn) else HostFacts()


def _key(text: str) -> bytes:
    """Return the same bytes as `address_key`, but faster, since a table has a million addresses."""
    if text.isdigit():
        return b"\x04" + int(text).to_bytes(4)
    if ":" in text:
        return b"\x06" + socket.inet_pton(socket.AF_INET6, text)
    return b"\x04" + socket.inet_pton(socket.AF_INET, text)
