"""Suppressions, and checks on single URLs. `search.backends.suppression` applies them to rows."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from django.db import models
from django.utils import timezone

from search.models.names import lookup_key
from search.values import InvalidValue
from search.values.hashes import kind_of_hash
from search.values.hosts import canonical_host
from search.values.locations import location_key, location_keys
from search.values.text import decode, normal, quoted
from search.values.urls import DEFAULT_PORTS, Url, parse_url


class Suppression(models.Model):
    """One hidden host with its subdomains, URL with what is under it, or hash.

    It holds a name and not an id, so it also hides what is imported later.
    """

    class Kind(models.TextChoices):
        HOST = "host"
        URL = "url", "URL"
        HASH = "hash"

    target = models.TextField()
    kind = models.CharField(max_length=4, choices=Kind)
    reason = models.TextField()
    author = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    # Derived from `target`, for searching.
    key = models.BigIntegerField(unique=True, help_text="The same for any spelling of the target.")
    digest = models.BinaryField(null=True, db_index=True)
    host_name = models.CharField(max_length=253, null=True, db_index=True)
    first_subdomain = models.BinaryField(null=True, help_text="Of a range of reversed names.")
    last_subdomain = models.BinaryField(null=True)
    port = models.IntegerField(null=True, help_text="None for the default of either scheme.")
    directory = models.TextField(blank=True, help_text="With name and query, the URL as a file.")
    name = models.TextField(blank=True)
    query = models.TextField(blank=True)
    folder = models.TextField(
        blank=True, help_text="The URL as a directory, unless it has a query."
    )

    def __str__(self) -> str:
        return self.target

    @property
    def location_keys(self) -> list[str]:
        """For a suppressed URL, its keys as a file and as a folder."""
        origin = self.host_name or "", self.port
        as_file = location_key(*origin, self.directory, self.name, self.query)
        return [as_file, location_key(*origin, self.folder)] if self.folder else [as_file]


def _text(raw: bytes) -> str:
    return normal(decode(raw))


def parse_target(text: str) -> Suppression:
    """Return an unsaved suppression of a host name, a URL or a hash."""
    text = text.strip()
    if kind_of_hash(text):
        made = Suppression(kind=Suppression.Kind.HASH, target=text.lower())
        made.digest = bytes.fromhex(text)
    elif "://" in text:
        made = _for_url(parse_url(text))
    elif re.fullmatch("[0-9a-fA-F]{24,}", text):
        raise InvalidValue(f"{quoted(text)} is not a whole hash of 32, 40 or 64 hex digits")
    else:
        made = _for_host(text.removeprefix("*").removeprefix("."))
    parts = (made.digest, made.host_name, made.port, made.directory, made.name, made.query)
    made.key = lookup_key(ascii(parts).encode())
    return made


def _for_host(text: str) -> Suppression:
    try:
        name = canonical_host(text)
    except InvalidValue:
        raise InvalidValue(
            f"{quoted(text)} is not a host name, a whole hash, or a URL that starts with http"
        ) from None
    ending = f".{name}".encode()[::-1]
    return Suppression(
        kind=Suppression.Kind.HOST,
        target=name,
        host_name=name,
        first_subdomain=ending,
        last_subdomain=ending + b"\xff",
    )


def _for_url(url: Url) -> Suppression:
    directory, name, folder = url.directory, url.file_name, b""
    if not url.query:
        # With or without its slash, it is the same place.
        folder = url.as_directory().directory
        parent, _, name = folder[:-1].rpartition(b"/")
        directory = parent + b"/"
    return Suppression(
        kind=Suppression.Kind.URL,
        target=str(url),
        host_name=url.host,
        port=None if url.port in DEFAULT_PORTS.values() else url.port,
        directory=_text(directory),
        name=_text(name),
        query=url.query,
        folder=_text(folder),
    )


class Suppressed:
    """A snapshot of the suppressed hosts and URLs, for URLs that may not be in the index."""

    def __init__(self, rows: Iterable[Suppression] = ()) -> None:
        self._hosts: set[str | None] = set()
        self._keys_by_host: defaultdict[str | None, set[str]] = defaultdict(set)
        for row in rows:
            if row.kind == Suppression.Kind.HOST:
                self._hosts.add(row.host_name)
            elif row.kind == Suppression.Kind.URL:
                self._keys_by_host[row.host_name].update(row.location_keys)

    @classmethod
    def load(cls) -> "Suppressed":
        return cls(Suppression.objects.filter(digest=None))

    def __bool__(self) -> bool:
        return bool(self._hosts or self._keys_by_host)

    def hides_host(self, name: str) -> bool:
        labels = name.split(".") if self._hosts else []
        return any(".".join(labels[i:]) in self._hosts for i in range(len(labels)))

    def touches_host(self, name: str) -> bool:
        """Whether the host, or any URL on it, is suppressed."""
        return name in self._keys_by_host or self.hides_host(name)

    def hides(self, url: Url) -> bool:
        if keys := self._keys_by_host.get(url.host):
            parts = _text(url.directory), _text(url.file_name), url.query
            if not keys.isdisjoint(location_keys(url.host, url.port, *parts)):
                return True
        return self.hides_host(url.host)

    def is_named_in(self, message: str) -> bool:
        """Whether a message contains a suppressed URL."""
        for text in re.findall(r"https?://\S+", message) if self else ():
            with suppress(InvalidValue):
                if self.hides(parse_url(text.rstrip(':;,"'))):
                    return True
        return False
