"""Request one file, and turn the response into a record."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.conf import settings

from search.crawl.directories import DirectoryReader
from search.crawl.scope import Scope
from search.http.client import Client
from search.http.responses import FetchError, Refused, Response
from search.inspection.limits import MAX_UNHASHED_BYTES, TOO_LARGE
from search.listings.entries import EXTENSION, Entry, is_named_like_a_page
from search.values.fingerprint import BINARY, Fingerprinter
from search.values.inspection import Inspection
from search.values.record import HostFacts, Record, Refusal
from search.values.text import decode
from search.values.times import now
from search.values.urls import Url

if TYPE_CHECKING:
    from search.crawl.inspecting import CrawlInspector

MAX_FILE_SECONDS = 3600

_HANDOVER_SECONDS = 0.001
# Apache goes by any of the extensions, as in page.html.en.
_PAGE_NAME = re.compile(rb"^[^.]*$|\.[sx]?html?(?:\.|$)", re.IGNORECASE)
_NOT_FOUND = re.compile(rb"<(?:title|h1)[^>]*>[^<]*(?:not found|\b404\b)", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|!--|html|head|body)", re.IGNORECASE)
_GZIP_MAGIC = b"\x1f\x8b"
_EXTENSIONS_BY_ENCODING = {
    "gzip": (b"gz", b"tgz", b"gzip", b"taz", b"svgz", b"emz", b"wmz"),
    "br": (b"br",),
    "zstd": (b"zst", b"tzst"),
    "compress": (b"z",),
    "x-compress": (b"z",),
}


class IsDirectory(Exception):
    """An entry that was listed without a final slash turned out to be a directory."""

    def __init__(self, url: Url) -> None:
        self.url = url


class UnexpectedPage(FetchError):
    """An error page, a sign-in page or a script's output came in place of the file."""


class UnreadableBody(FetchError):
    """The server sent the file, but its bytes could not be hashed."""


class Soft404(UnexpectedPage):
    """The server sent a "not found" page with status 200."""


def refusal_in(error: Exception) -> Refusal:
    """Return the refusal to store for an unlisted file whose request raised this error."""
    is_denied = isinstance(error, Refused) and not error.says_missing
    return Refusal.DENIED if is_denied else Refusal.MISSING


def as_listed(entry: Entry, ip: str | None) -> Record:
    """Return a record that holds only what the listing says about the file."""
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
    def __init__(
        self,
        client: Client,
        scope: Scope,
        on_bytes: Callable[[int], None],
        inspector: "CrawlInspector | None" = None,
        before_reading: Callable[[int], None] = lambda size_bytes: None,
    ) -> None:
        self._inspector, self._before_reading = inspector, before_reading
        self._client, self._scope, self._on_bytes = client, scope, on_bytes
        self._directories = DirectoryReader(client, scope)

    @asynccontextmanager
    async def _open(self, entry: Entry, **options: Any) -> AsyncIterator[Response]:
        """Request a file. Raises `IsDirectory` if the server answers with a listing."""
        async with self._client.open(entry.url, self._scope.may_follow, **options) as response:
            if not response.url.name and response.url.path == entry.url.path + b"/":
                raise IsDirectory(response.url)
            if not _may_be_listing(entry, response):
                yield response
                return
        page = (await self._directories.read(entry.url)).page
        if is_named_like_a_page(entry.name):
            # A script that lists its own folder is a file. A folder's heading ends in its name.
            ending = decode(entry.url.path)
            if page.is_announced and any(h.rstrip("/ \n").endswith(ending) for h in page.headings):
                raise IsDirectory(entry.url.as_directory())
        elif page.is_announced or (page.is_listing and not EXTENSION.search(entry.name)):
            raise IsDirectory(entry.url)
        async with self._client.open(entry.url, self._scope.may_follow, **options) as response:
            yield response

    async def describe(self, entry: Entry, *, trusts_head: bool = True) -> Record:
        """Return a record from the response headers alone.

        Many servers mishandle HEAD, so its refusal is never believed. Some also allow HEAD where
        they deny GET: pass `trusts_head=False` where the answer decides whether a file is exposed.
        """
        if trusts_head:
            async with self._open(entry, method="HEAD") as response:
                if response.status == 200:
                    return _from_headers(entry, response)
        async with self._open(entry) as response:
            return _from_headers(entry, response)

    async def probe(self, entry: Entry, stored: Record | None, *, trusts_head: bool) -> Record:
        """Ask whether a file that no listing names still answers. `stored` is its indexed record.

        If a web page comes, its start is read, since it may be the server's answer to every path.
        """
        if trusts_head:
            request = self._client.open(entry.url, self._scope.may_follow, method="HEAD")
            async with request as response:
                is_plain = response.media_type != "text/html" and response.url.name
                if response.status == 200 and is_plain:
                    return _from_headers(entry, response)
        async with self._open(entry) as response:
            if response.status == 200 and response.media_type == "text/html":
                if stored and stored.hashes.sha256 and response.size == stored.size:
                    entry = replace(entry, size=stored.size)
                else:
                    start = await anext(response.decoded_chunks(), b"")
                    _reject_catch_all_page(entry, response, start, stored)
            return _from_headers(entry, response)

    async def measure(self, entry: Entry) -> Record:
        """Download the file and return a record with its hashes, unless it is over the limit.

        If the crawl inspects, so does this, and of a file over the limit it reads the start.
        """
        fingerprinter, limit = Fingerprinter(), settings.MAX_HASH_BYTES
        inspector, read = self._inspector, None

        async def hashed(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
            async for chunk in chunks:
                fingerprinter.update(chunk)
                self._on_bytes(len(chunk))
                yield chunk

        try:
            async with self._open(entry, seconds=MAX_FILE_SECONDS) as response:
                record = _from_headers(entry, response)
                is_raw = _is_unencoded(entry, response) or _is_mislabelled(entry, response)
                body = hashed(response.chunks() if is_raw else response.decoded_chunks())
                is_too_large = (response.size or 0) > limit
                most = min(limit, MAX_UNHASHED_BYTES) if is_too_large else limit
                if inspector or not is_too_large:
                    self._before_reading(min(record.size or 0, most))
                try:
                    if inspector:
                        read = await inspector.read(entry.url, body, most)
                    while not is_too_large and await anext(body, None) is not None:
                        is_too_large = fingerprinter.size > limit
                except FetchError as error:
                    raise UnreadableBody(str(error)) from error
                if is_too_large or fingerprinter.size > limit:
                    if isinstance(read, Inspection):
                        record.set_inspection(replace(read, gap=TOO_LARGE))
                    return record
        finally:
            # Pause, so that a request that is waiting for this connection is sent first. A read
            # that exhausts the budget pauses too, so that finished reads are stored before it
            # stops the crawl.
            await asyncio.sleep(_HANDOVER_SECONDS)
        hashes, size, mime = fingerprinter.result(entry.name)
        _reject_unexpected_page(entry, response, size, fingerprinter.head)
        if not _is_unencoded(entry, response):
            _reject_uncertain_encoding(entry, size, fingerprinter.head if is_raw else b"")
        # With no length and no chunks, only the listing can show that a body ended early.
        is_delimited = response.size is not None or "Transfer-Encoding" in response.headers
        if not is_delimited and _size_matches(entry, size) is False:
            raise UnreadableBody("the answer was cut short")
        if mime == BINARY and record.mime and not record.mime.startswith("text/"):
            mime = record.mime
        record = replace(
            record, hashes=hashes, size=size, size_is_exact=True, mime=mime, is_measured=True
        )
        if inspector and isinstance(read, list):
            read = await inspector.inspect_held(entry.url, read, hashes.sha256 or b"")
        if isinstance(read, Inspection):
            record.set_inspection(read)
        return record


def _from_headers(entry: Entry, response: Response) -> Record:
    response.require_ok()
    size = response.size if _is_unencoded(entry, response) else None
    _reject_unexpected_page(entry, response, size)
    record = as_listed(entry, response.ip)
    record.mime, record.is_answer = response.media_type, True
    if size is not None:
        record.size, record.size_is_exact = size, True
    if response.modified is not None:
        record.modified, record.modified_is_exact = response.modified, True
    return record


def _reject_catch_all_page(
    entry: Entry, response: Response, start: bytes, stored: Record | None
) -> None:
    """Raise if the response is a page that the server sends for any path. `start` is its start."""
    if _NOT_FOUND.search(start):
        raise Soft404("the server sent a page that says it is not found")
    may_be_page = b"." in entry.name or (stored and stored.mime == "text/html")
    is_generated = response.modified is None and response.url.name
    if is_generated or (_WEB_PAGE.match(start) and not may_be_page):
        raise UnexpectedPage("the server sent a web page in its place")


def _may_be_listing(entry: Entry, response: Response) -> bool:
    """Whether a web page came for a name that a directory could have."""
    return (
        response.status == 200
        and response.media_type == "text/html"
        and response.url.path == entry.url.path
        and not entry.url.query
        and not (is_named_like_a_page(entry.name) and response.modified is not None)
        and (
            entry.size is None or entry.may_be_directory or not _size_matches(entry, response.size)
        )
    )


def _is_unencoded(entry: Entry, response: Response) -> bool:
    """Whether the body is certainly the file's own bytes, whatever Content-Encoding says."""
    has_listed_size = entry.size_is_exact and _size_matches(entry, response.size)
    return not response.coding or bool(has_listed_size)


def _is_mislabelled(entry: Entry, response: Response) -> bool:
    """Whether Content-Encoding only reflects the name, as when a.tar.gz is labelled gzip."""
    endings = _EXTENSIONS_BY_ENCODING.get(response.coding, ())
    has_other_size = entry.size_is_exact and _size_matches(entry, response.size) is False
    return not has_other_size and any(part in endings for part in entry.name.lower().split(b"."))


def _reject_uncertain_encoding(entry: Entry, size: int, undecoded_head: bytes) -> None:
    """Raise if it is unclear whether the bytes that were hashed are the file's own."""
    matches, is_packed_twice = _size_matches(entry, size), False
    with suppress(zlib.error):
        inner = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(undecoded_head, 2)
        is_packed_twice = inner == _GZIP_MAGIC
    is_confirmed = matches and entry.size_is_exact
    # A file such as a.gz.sha256 is labelled gzip for its name, or has really been compressed.
    is_named_gzip = entry.name.lower().rpartition(b".")[2] in _EXTENSIONS_BY_ENCODING["gzip"]
    may_be_plain = undecoded_head.startswith(_GZIP_MAGIC) and not is_named_gzip
    if matches is False or ((is_packed_twice or may_be_plain) and not is_confirmed):
        raise UnreadableBody("the server compressed it unasked, and its own bytes cannot be told")


def _reject_unexpected_page(
    entry: Entry, response: Response, size: int | None, head: bytes = b""
) -> None:
    """Raise if the response is a web page and evidently not the listed file."""
    matches = _size_matches(entry, size)
    if (
        response.media_type != "text/html"
        or matches
        or (size is None and entry.size is not None and not head)
    ):
        return
    if (
        matches is False
        or response.url.path != entry.url.path
        or not _PAGE_NAME.search(entry.name)
        or (response.modified is None and _NOT_FOUND.search(head))
    ):
        raise UnexpectedPage("the server sent a web page in its place")


def _size_matches(entry: Entry, size: int | None) -> bool | None:
    """Whether a size agrees with the listed size, or None if either is unknown."""
    if entry.size is None or size is None:
        return None
    if entry.size_is_exact:
        return size == entry.size
    # A listing rounds up or down to a whole unit at worst, and its unit may be 1000 or 1024.
    unit = 1 << 10 * max(1, (entry.size.bit_length() - 1) // 10)
    return abs(size - entry.size) <= unit + entry.size / 10
