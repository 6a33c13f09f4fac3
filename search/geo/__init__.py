"""Look up the country and network owner of an IP address, in local files only."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import iptocc
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from search.geo import iptoasn, mmdb
from search.values import InvalidValue
from search.values.countries import country_names
from search.values.hosts import MAX_ORGANIZATION_LENGTH, Address, parse_address
from search.values.record import HostFacts
from search.values.text import clean_label

Source = Callable[[Address], HostFacts]


def locate(ip: str) -> HostFacts:
    """Look up an address in the operator's databases, then in the built-in table of countries."""
    address = parse_address(ip)
    answers = [source(address) for source in sources()]
    codes = [*(answer.country_code for answer in answers), iptocc.country_code(ip)]
    # Registries also use codes that are no country, such as EU and ZZ.
    country_code = next((code for code in codes if code in country_names()), None)
    asn = next((answer.asn for answer in answers if answer.asn), None)
    owner = next((a.organization for a in answers if a.organization and a.asn in (None, asn)), "")
    return HostFacts(ip, country_code, asn, clean_label(owner)[:MAX_ORGANIZATION_LENGTH] or None)


def sources() -> list[Source]:
    """Return the databases in FILESEARCH_GEO_FILES. A file that has changed is opened again."""
    opened = []
    for name in settings.GEO_FILES:
        path = Path(name).expanduser()
        try:
            opened.append(_open(path, path.stat().st_mtime_ns))
        except (OSError, EOFError, InvalidValue) as error:
            cause = getattr(error, "strerror", None) or error
            raise ImproperlyConfigured(f"FILESEARCH_GEO_FILES names {name}: {cause}.") from error
    return opened


@lru_cache(maxsize=16)
def _open(path: Path, modified_ns: int) -> Source:
    return mmdb.open_source(path) or iptoasn.Table(path)
