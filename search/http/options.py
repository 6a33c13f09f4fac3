"""How to reach a server: connections, pace, credentials and trust."""

import os
import re
import ssl
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote_to_bytes

from search.http.guard import Network
from search.values import InvalidValue
from search.values.urls import Url, parse_url


@dataclass(frozen=True)
class Credentials:
    """For basic authentication. They are sent to the server that they are for, and no other."""

    server: Url
    header: str = field(repr=False)

    @classmethod
    def of(cls, server: Url, user: bytes, password: bytes) -> Self:
        return cls(server, f"Basic {b64encode(user + b':' + password).decode()}")

    def are_for(self, url: Url) -> bool:
        return url[:3] == self.server[:3] or is_upgrade(self.server, url)


def credentials_in(text: str) -> Credentials | None:
    """Those of a URL written as https://user:password@host/."""
    match = re.match(r"\s*\w+://([^:/?#]*):?([^/?#]*)@", text)
    if not match:
        return None
    user, password = (unquote_to_bytes(os.fsencode(part)) for part in match.groups())
    return Credentials.of(parse_url(text), user, password)


def is_upgrade(source: Url, target: Url) -> bool:
    return (source.scheme, target.scheme) == ("http", "https") and source.host == target.host


@dataclass(frozen=True)
class ConnectionOptions:
    """How to reach a server."""

    connections: int = 1
    requests_per_second: float | None = None
    credentials: Credentials | None = None
    tls: ssl.SSLContext | bool = True
    """False verifies no certificate."""
    private_networks: Sequence[Network] | None = None
    """The only ones that may be reached, beside public addresses. None allows any."""
    attempts: int = 4
    """How often a request is made, if the server keeps asking us to come back later."""


def tls_context(ca_pem: str) -> ssl.SSLContext:
    """Trusts that CA as well as the system's."""
    context = ssl.create_default_context()
    try:
        if ca_pem:
            context.load_verify_locations(cadata=ca_pem.encode("ascii", "ignore").decode())
    except (ssl.SSLError, ValueError):
        raise InvalidValue("it is not a certificate in PEM form") from None
    if "PRIVATE KEY" in ca_pem:
        raise InvalidValue("it holds a private key; give the certificate alone")
    return context
