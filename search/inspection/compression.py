"""Decompress gzip, bzip2, xz and zstd a piece at a time, in bounded memory."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from typing import IO, cast

from search.inspection.limits import Unreadable
from search.inspection.stream import CHUNK_BYTES, Stream, chunks_of
from search.values.compression import zstd

WITH_LARGE_WINDOW = ("xz", "zstd")
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)


def compression_of(head: bytes) -> str | None:
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def decompress(name: str, stream: Stream, window_bytes: int) -> Iterator[bytes]:
    source = cast(IO[bytes], stream)
    try:
        if name == "xz":
            yield from _from_xz(stream, window_bytes)
        elif name == "zstd":
            log = window_bytes.bit_length() - 1
            options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: log}
            yield from chunks_of(zstd.ZstdFile(source, options=options).read1)
        else:
            yield from chunks_of((gzip if name == "gzip" else bz2).open(source, "rb").read1)
    except EOFError:
        raise Unreadable(f"its {name} stream is cut short") from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if "memory" in str(error).lower():
            raise Unreadable(f"its {name} stream needs over {window_bytes >> 20} MB") from None
        raise Unreadable(f"its {name} stream is broken") from None


def _from_xz(stream: Stream, window_bytes: int) -> Iterator[bytes]:
    """`lzma.open` takes no limit on memory, and a stream may ask for gigabytes."""
    data = b""
    while data or (data := stream.read(CHUNK_BYTES)):
        decompressor = lzma.LZMADecompressor(memlimit=window_bytes)
        if not (data := data.lstrip(b"\0")):
            continue  # Padding between streams.
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or stream.read(CHUNK_BYTES)):
                raise EOFError
            yield decompressor.decompress(data, CHUNK_BYTES)
            data = b""
        data = decompressor.unused_data
