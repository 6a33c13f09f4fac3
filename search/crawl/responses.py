"""What a server answered, or why it gave no usable answer."""

import zlib
from collections.abc import AsyncIterator
from contextlib import suppress

import aiohttp

from search.values import InvalidValue
from search.values.media_types import parse_media_type
from search.values.text import printable, whole_number
from search.values.times import parse_time
from search.values.urls import Url

_CHUNK_BYTES = 2**18
_REFUSALS = {401, 403, 404, 410}
_NOT_FOR_GOOD = ("Retry-After", "CF-Mitigated")


class FetchError(Exception):
    """A request gave no usable answer. The message says why, and holds no secret."""


class Refused(FetchError):
    """The server answered for this very URL: it will not give it, or has no such thing."""


class RedirectRefused(FetchError):
    """The server answered, but only to point somewhere that we will not go."""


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
            raise Refused(f"the server answered {self.status}")
        if self.status != 200:
            raise FetchError(f"the server answered {self.status}")

    @property
    def size(self) -> int | None:
        return whole_number(self.headers.get("Content-Length", ""))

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

    def chunks(self) -> AsyncIterator[bytes]:
        """The body as it was sent. If it is cut short, `Client.open` raises."""
        return self._raw.content.iter_chunked(_CHUNK_BYTES)

    async def decoded_chunks(self) -> AsyncIterator[bytes]:
        """The body without its content encoding, in pieces that stay small however it expands."""
        encoding = self.headers.get("Content-Encoding", "identity").strip().lower()
        if encoding in {"identity", ""}:
            async for chunk in self.chunks():
                yield chunk
            return
        if encoding not in {"gzip", "x-gzip", "deflate"}:
            raise FetchError(f"the page is compressed as {printable(encoding)}, unasked")
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            async for chunk in self.chunks():
                while piece := inflater.decompress(chunk, _CHUNK_BYTES):
                    yield piece
                    chunk = inflater.unconsumed_tail
                if inflater.eof:
                    return
        except zlib.error as error:
            raise FetchError("the page's compression is broken") from error
        raise FetchError("the page was cut short")
