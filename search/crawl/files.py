"""Finding out about one listed file."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from django.conf import settings

from search.crawl.http import Client
from search.crawl.responses import FetchError, Response
from search.crawl.scope import Scope
from search.listings.entries import Entry
from search.values.fingerprint import BINARY, Fingerprinter
from search.values.record import HostFacts, Record
from search.values.times import now
from search.values.urls import Url

MAX_FILE_SECONDS = 3600

_HANDOVER_SECONDS = 0.001
# Apache goes by any of the extensions, as in page.html.en.
_PAGE_NAME = re.compile(rb"^[^.]*$|\.[sx]?html?(?:\.|$)", re.IGNORECASE)
_NOT_FOUND = re.compile(rb"<(?:title|h1)[^>]*>[^<]*(?:not found|\b404\b)", re.IGNORECASE)


class IsDirectory(Exception):
    """What was listed without a slash turned out to be a directory."""

    def __init__(self, url: Url) -> None:
        self.url = url


class StandIn(FetchError):
    """An error page, a sign-in page or a script's output came in place of the file."""


class SaysMissing(StandIn):
    """An error page, though its status is 200."""


class Version(NamedTuple):
    """What tells, without reading a file, that it is the one that was hashed before."""

    size: int | None
    modified: int | None


def as_listed(entry: Entry, ip: str | None) -> Record:
    seen = now()
    return Record(
        url=entry.url,
        facts=HostFacts(ip=ip),
        size=entry.size,
        size_is_exact=entry.size_is_exact,
        modified=entry.modified,
        modified_is_exact=entry.modified_is_exact,
        first_seen=seen,
        last_seen=seen,
        source=str(entry.url),
    )


class FileReader:
    def __init__(self, client: Client, scope: Scope, on_bytes: Callable[[int], None]) -> None:
        self._client, self._scope, self._on_bytes = client, scope, on_bytes

    async def describe(self, entry: Entry) -> Record:
        """From the headers alone. Many servers mishandle HEAD, so its refusal is not believed."""
        async with self._client.open(entry.url, self._scope.may_follow, method="HEAD") as response:
            if response.status == 200:
                return _from_headers(entry, response)
        async with self._client.open(entry.url, self._scope.may_follow) as response:
            return _from_headers(entry, response)

    async def probe(self, entry: Entry, hashed_size: int | None) -> Record:
        """Whether a file that no listing vouches for still answers. A web page is looked into."""
        async with self._client.open(entry.url, self._scope.may_follow, method="HEAD") as response:
            if response.status == 200 and response.media_type != "text/html":
                return _from_headers(entry, response)
        async with self._client.open(entry.url, self._scope.may_follow) as response:
            if response.status == 200 and response.media_type == "text/html":
                if response.size is not None and response.size == hashed_size:
                    entry = replace(entry, size=hashed_size)
                elif _NOT_FOUND.search(await anext(response.chunks(), b"")):
                    raise SaysMissing("the server sent a page that says it is not found")
                elif response.modified is None and response.url.name:
                    raise StandIn("the server sent a web page in its place")
            return _from_headers(entry, response)

    async def measure(self, entry: Entry) -> Record:
        """From the content. A file over the limit comes back without hashes."""
        fingerprinter = Fingerprinter()
        try:
            async with self._client.open(
                entry.url, self._scope.may_follow, seconds=MAX_FILE_SECONDS
            ) as response:
                record = _from_headers(entry, response)
                if (response.size or 0) > settings.MAX_HASH_BYTES:
                    return record
                async for chunk in response.chunks():
                    fingerprinter.update(chunk)
                    self._on_bytes(len(chunk))
                    if fingerprinter.size > settings.MAX_HASH_BYTES:
                        return record
        finally:
            # Whoever waits for the connection gets to send first. A read that spends the budget
            # waits too, so that it cannot stop the crawl ahead of one that was already whole.
            await asyncio.sleep(_HANDOVER_SECONDS)
        hashes, size, mime = fingerprinter.result(entry.name)
        _refuse_stand_in(entry, response, size, fingerprinter.head)
        # With no length and no chunks, only the listing can show that a body ended early.
        is_delimited = response.size is not None or "Transfer-Encoding" in response.headers
        if not is_delimited and _size_fits(entry, size) is False:
            raise FetchError("the answer was cut short")
        if mime == BINARY and record.mime and not record.mime.startswith("text/"):
            mime = record.mime
        return replace(
            record, hashes=hashes, size=size, size_is_exact=True, mime=mime, is_measured=True
        )


def _from_headers(entry: Entry, response: Response) -> Record:
    if not response.url.name and response.url.path == entry.url.path + b"/":
        raise IsDirectory(response.url)
    response.require_ok()
    _refuse_stand_in(entry, response, response.size)
    record = as_listed(entry, response.ip)
    record.mime = response.media_type
    if response.size is not None:
        record.size, record.size_is_exact = response.size, True
    if response.modified is not None:
        record.modified, record.modified_is_exact = response.modified, True
    return record


def _refuse_stand_in(entry: Entry, response: Response, size: int | None, head: bytes = b"") -> None:
    fits = _size_fits(entry, size)
    if (
        response.media_type != "text/html"
        or fits
        or (size is None and entry.size is not None and not head)
    ):
        return
    if (
        fits is False
        or response.url.path != entry.url.path
        or not _PAGE_NAME.search(entry.name)
        or (response.modified is None and _NOT_FOUND.search(head))
    ):
        raise StandIn("the server sent a web page in its place")


def _size_fits(entry: Entry, size: int | None) -> bool | None:
    """Whether the listing agrees with a size. None when there is nothing to compare."""
    if entry.size is None or size is None:
        return None
    if entry.size_is_exact:
        return size == entry.size
    # A listing rounds up or down to a whole unit at worst, and its unit may be 1000 or 1024.
    unit = 1 << 10 * max(1, (entry.size.bit_length() - 1) // 10)
    return abs(size - entry.size) <= unit + entry.size / 10
