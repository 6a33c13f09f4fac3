"""Read MaxMind DB files, as GeoLite2, DB-IP, ip-location-db and IPinfo write them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import maxminddb

from search.values import InvalidValue
from search.values.hosts import Address, parse_asn
from search.values.record import HostFacts


def open_source(path: Path) -> Callable[[Address], HostFacts] | None:
    """Return a function that looks up addresses in the file, or None if it is not an mmdb file."""
    try:
        reader = maxminddb.open_database(path)
    except (maxminddb.InvalidDatabaseError, ValueError):
        return None
    highest_ip_version = reader.metadata().ip_version

    def look_up(address: Address) -> HostFacts:
        entry = reader.get(address) if address.version <= highest_ip_version else None
        return read_entry(entry) if isinstance(entry, dict) else HostFacts()

    return look_up


def read_entry(entry: dict[str, Any]) -> HostFacts:
    # `registered_country` is ignored: it locates the network's owner, not the server.
    country = entry.get("country_code") or entry.get("country")
    if isinstance(country, dict):
        country = country.get("iso_code")
    try:
        asn = parse_asn(str(entry.get("autonomous_system_number") or entry.get("asn")))
    except InvalidValue:
        asn = None
    owner = entry.get("autonomous_system_organization") or entry.get("as_name")
    return HostFacts(None, country or None, asn, owner or None)
