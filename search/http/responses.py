"""What a server answered, or why it gave no usable answer."""

import time
import zlib
from collections.abc import AsyncIterator
from contextlib import suppress

import aiohttp

from search.values import InvalidValue
from search.values.media_types import parse_media_type
from search.values.text import printable, whole_number
from search.values.times import now, parse_time
from search.values.urls import Url

# A transfer is given up when this much of it takes longer than this.
SLOW_BYTES, SLOW_SECONDS = 16 * 1024, 30
_CHUNK_BYTES = 2**18
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_REFUSALS = {401, 403, 404, 410}
_NOT_FOR_GOOD = ("Retry-After", "CF-Mitigated")


class FetchError(Exception):
    """A request gave no usable answer. The message says why, and holds no secret."""


class NoAnswer(FetchError):
    """The server could not be reached, or its answer did not arrive."""


class Refused(FetchError):
    """The server answered for this very URL: it will not give it, or has no such thing."""

    def __init__(self, status: int) -> None:
        super().__init__(f"the server answered {status}")
        self.says_missing = status in {404, 410}


class RedirectRefused(FetchError):
    """The server answered, but only to point somewhere that we will not go."""


class OutOfBounds(RedirectRefused):
    """It points to a sound URL, which the caller did not allow."""

    def __init__(self, target: Url, server_ip: str | None) -> None:
        super().__init__(f"it redirects to {target._replace(query='')}, which is out of bounds")
        self.target, self.server_ip = target, server_ip


class Response:
    def __init__(self, url: Url, raw: aiohttp.ClientResponse) -> None:
        self.url = url
        """After any redirects."""
        self.status = raw.status
        self.headers = raw.headers
        self.ip: str | None = getattr(raw, "peer_ip", None)
        self._raw = raw

    def require_ok(self) -> None:
        if self.status == 401 and "Authorization" in self._raw.request_info.headers:
            # That says that our password is out of date, and nothing about the file.
            raise FetchError("the server answered 401, and so does not accept the password")
        if self.status in _REFUSALS and not any(map(self.headers.get, _NOT_FOR_GOOD)):
            raise Refused(self.status)
        if self.status != 200:
            raise FetchError(f"the server answered {self.status}")

    @property
    def size(self) -> int | None:
        return whole_number(self.headers.get("Content-Length", ""))

    @property
    def coding(self) -> str:
        """The content encoding, such as gzip. Empty for none."""
        coding = self.headers.get("Content-Encoding", "").strip().lower()
        return {"identity": "", "none": "", "x-gzip": "gzip"}.get(coding, coding)

    @property
    def media_type(self) -> str | None:
        with suppress(InvalidValue):
            return parse_media_type(self.headers.get("Content-Type", ""))
        return None

    @property
    def modified(self) -> int | None:
        with suppress(InvalidValue):
            return parse_time(self.headers.get("Last-Modified", "")).seconds
        return None

    @property
    def retry_after_seconds(self) -> float | None:
        header = self.headers.get("Retry-After", "").strip()
        if header.isascii() and header.isdigit():
            return float(header)
        with suppress(InvalidValue):
            return parse_time(header).seconds - now()
        return None

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yield the body as it was sent. If it is cut short, `Client.open` raises."""
        # Only time spent waiting for the server counts, not the time that the caller takes.
        waited, received, asked = 0.0, 0, time.monotonic()
        async for chunk in self._raw.content.iter_chunked(_CHUNK_BYTES):
            waited, received = waited + time.monotonic() - asked, received + len(chunk)
            if received >= SLOW_BYTES:
                waited, received = 0.0, 0
            elif waited > SLOW_SECONDS and not self._raw.content.is_eof():
                raise FetchError(f"it is too slow: {received:,} bytes in {waited:.0f} seconds")
            yield chunk
            asked = time.monotonic()

    async def decoded_chunks(self) -> AsyncIterator[bytes]:
        """Yield the body without its content encoding, in pieces that stay small."""
        if not self.coding:
            async for chunk in self.chunks():
                yield chunk
            return
        if self.coding not in {"gzip", "deflate"}:
            raise FetchError(f"the answer is compressed as {printable(self.coding)}, unasked")
        # The decoders of aiohttp and urllib3 take a gzip stream that was cut short for a whole one,
        # and the standard library's cannot be fed from an event loop.
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            async for chunk in self.chunks():
                while chunk := chunk.lstrip(b"\0\r\n") if inflater.eof else chunk:
                    if inflater.eof:
                        # A gzip stream may have several members, each with its own end.
                        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
                    while not inflater.eof and (piece := inflater.decompress(chunk, _CHUNK_BYTES)):
                        yield piece
                        chunk = inflater.unconsumed_tail
                    chunk = inflater.unused_data
        except zlib.error as error:
            raise FetchError("the answer's compression is broken") from error
        if not inflater.eof:
            raise FetchError("the answer was cut short")
