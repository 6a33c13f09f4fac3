"""Read a file on a server, with range requests where the server allows them."""

import asyncio
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import IO, Any

from search.http.client import Client
from search.http.options import ConnectionOptions, Credentials
from search.http.responses import FetchError
from search.values.urls import Url

_FIRST_BLOCK_BYTES = 2**16
_ALWAYS_WHOLE_BYTES = 2**20
_LARGEST_BLOCK_BYTES = 2**24
_MAX_DOWNLOAD_BYTES = 8 * 2**30


def _is_no_downgrade(source: Url, target: Url) -> bool:
    """Allow a redirect to any host, as package servers use, but not from https to http."""
    return (source.scheme, target.scheme) != ("https", "http")


@contextmanager
def open_remote(
    url: Url, credentials: Credentials | None, *, whole: bool
) -> Iterator[tuple[IO[bytes], bool]]:
    """Yield a seekable file, and whether all of it has been downloaded."""
    with asyncio.Runner() as runner, tempfile.SpooledTemporaryFile(_LARGEST_BLOCK_BYTES) as spool:
        stack = AsyncExitStack()
        client = runner.run(
            stack.enter_async_context(Client(ConnectionOptions(credentials=credentials)))
        )
        try:
            ranged = _RangedFile(runner, client, url)
            is_whole = runner.run(ranged.start(spool, whole))
            if is_whole is None:
                is_whole = runner.run(ranged.start(spool, whole=True))
            spool.seek(0)
            yield spool if is_whole else io.BufferedReader(ranged), bool(is_whole)
        finally:
            runner.run(stack.aclose())


class _RangedFile(io.RawIOBase):
    def __init__(self, runner: asyncio.Runner, client: Client, url: Url) -> None:
        self._runner, self._client, self._url = runner, client, url
        self._position = self._size = 0
        self._blocks: list[tuple[int, bytes]] = []
        """The first block, and the latest."""

    async def start(self, spool: IO[bytes], whole: bool) -> bool | None:
        """Ask for the first block. Return whether all of the file has gone into `spool`.

        None means that the server's ranges cannot be used, as when it does not give the total.
        """
        headers = {} if whole else {"Range": f"bytes=0-{_FIRST_BLOCK_BYTES - 1}"}
        async with self._client.open(self._url, _is_no_downgrade, headers=headers) as response:
            if response.status != 206:
                response.require_ok()
            # A range of what a server compresses on the way is of no use.
            is_packed = bool(response.coding) and not self._url.name.endswith(
                (b".gz", b".tgz", b".zst")
            )
            is_open_ended = response.headers.get("Content-Range", "").endswith("/*")
            if response.status == 206 and not whole and (is_packed or is_open_ended):
                return None
            async for chunk in response.decoded_chunks() if is_packed else response.chunks():
                spool.write(chunk)
                if spool.tell() > _MAX_DOWNLOAD_BYTES:
                    raise FetchError("it is over the limit of 8 GB")
            if response.status == 200:
                return True
            self._url, self._size = response.url, _total(response.headers, 0)
        spool.seek(0)
        self._blocks = [(0, spool.read(_FIRST_BLOCK_BYTES))]
        if spool.tell() < self._size <= _ALWAYS_WHOLE_BYTES:
            spool.write(await self._fetch(spool.tell(), self._size))
        return spool.tell() == self._size

    async def _fetch(self, start: int, length: int) -> bytes:
        headers = {"Range": f"bytes={start}-{min(start + length, self._size) - 1}"}
        async with self._client.open(self._url, _is_no_downgrade, headers=headers) as response:
            if response.status != 206 or _total(response.headers, start) not in (self._size, 0):
                raise FetchError("it changed, or stopped answering, while it was being read")
            block = bytearray()
            async for chunk in response.chunks():
                block += chunk
                if len(block) > length:
                    break
        if not block:
            raise FetchError("the answer was cut short")
        return bytes(block)

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        holds = [(at, data) for at, data in self._blocks if at <= self._position < at + len(data)]
        if not holds:
            # Blocks grow while reading runs straight on. A zip is read backwards from its end.
            at, data = self._blocks[-1]
            length = len(data) * 4 if self._position == at + len(data) else 0
            length = min(max(length, len(buffer), _FIRST_BLOCK_BYTES), _LARGEST_BLOCK_BYTES)
            start = max(0, min(self._position, self._size - _FIRST_BLOCK_BYTES))
            self._blocks[1:] = holds = [(start, self._runner.run(self._fetch(start, length)))]
        at, data = holds[0]
        piece = memoryview(data)[self._position - at :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def _total(headers: Any, start: int) -> int:
    """The size of the whole file, or 0 where the server does not say."""
    form = rf"bytes {start}-[0-9]+/(?:([0-9]{{1,18}})|\*)"
    match = re.fullmatch(form, headers.get("Content-Range", ""), re.IGNORECASE)
    if not match:
        raise FetchError("the server answered with another range than the one asked for")
    return int(match[1] or 0)
