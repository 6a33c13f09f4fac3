"""Which addresses a URL that came through the site may reach."""

import errno
import ipaddress
import socket
from collections.abc import Sequence
from typing import Any

from search.values import InvalidValue
from search.values.hosts import Address, parse_address

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_PRIVATE_RANGES = [
    [ipaddress.ip_network(network) for network in alike.split()]
    for alike in ("127.0.0.0/8 ::1", "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7")
]


def networks_like(address: Address) -> list[Network]:
    """Loopback for a loopback address, the private ranges for a private one, or else itself."""
    alike = (ranges for ranges in _PRIVATE_RANGES if any(address in net for net in ranges))
    return next(alike, [ipaddress.ip_network(address)])


def is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, to which a gateway would deliver.
        carried = address.sixtofour or (address.teredo[1] if address.teredo else None)
        if address in _NAT64:
            carried = ipaddress.IPv4Address(address.packed[-4:])
        if carried:
            return is_public(carried)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


def is_allowed(address: Address, allowed: Sequence[Network]) -> bool:
    return is_public(address) or any(address in network for network in allowed)


def why_refused(address: Address | None) -> str:
    return (
        f"{address} is not a public address; to allow it, "
        "put its network in FILESEARCH_ALLOW_NETWORKS"
    )


def check_host(host: str, allowed: Sequence[Network]) -> None:
    """Raise `InvalidValue` if the guard would refuse every address that a host has now.

    This only gives early notice. A name that does not resolve passes, since it may do so later.
    """
    try:
        addresses = [parse_address(str(info[4][0])) for info in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return
    if not any(is_allowed(address, allowed) for address in addresses):
        raise InvalidValue(why_refused(addresses[0]))


class Guard:
    """Makes the sockets. Each address is judged as it is used, not by an earlier look-up."""

    def __init__(self, allowed: Sequence[Network]) -> None:
        self._allowed = allowed
        self.refused: Address | None = None

    def __call__(self, address_info: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (host, *_) = address_info
        address = parse_address(host)
        if not is_allowed(address, self._allowed):
            self.refused = address
            raise OSError(errno.EPERM, "the address is not allowed")
        return socket.socket(family, kind, protocol)
