"""Finding the hashes in text as people have it: bare, in CSV or JSON, or from sha256sum."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from django.conf import settings

from search.ingest.context import Context, Unreadable
from search.ingest.source import Source
from search.values import InvalidValue
from search.values.hashes import kind_of_hash

_BYTES_PER_HASH = 2000
_CELL = re.compile(r"""[^\s,;|"'`\[\]{}()=\u200b\ufeff]+""")
_LABEL = re.compile(r"(?:(?:sha-?256|sha-?1|md5):|0x|\\)", re.IGNORECASE)
_CHECKSUM = re.compile(r"\\?([0-9a-f]{32,}) [ *](.+)|\\?[\w-]+ ?\(.*\) ?= ?(\S+)", re.IGNORECASE)
_HEADING = re.compile(r"(?<![a-z])(?:sha-?256|sha-?1|md5|hash|checksum|digest)", re.IGNORECASE)
# Long enough that it was meant as a hash, and has lost, gained or changed a digit.
_NEARLY = re.compile(r"[0-9a-f]{24,}|(?=.{32,64}$)[0-9a-f]*[a-z][0-9a-f]*", re.IGNORECASE)
_DIGITS = re.compile("[0-9a-fA-F]{8}")


class Input(NamedTuple):
    text: str
    """A hash as it was written, or else whatever stood in the place of one."""
    line: int | None = None


def read_hash_file(name: str, stream: io.BufferedIOBase) -> list[Input]:
    """In any encoding or compression that an import takes."""
    limit = settings.MAX_LOOKUP_HASHES * _BYTES_PER_HASH
    try:
        data = Source(name, stream, Context(lambda message: None)).as_utf8().read(limit + 1)
    except Unreadable as error:
        raise InvalidValue(str(error)) from None
    if len(data) > limit:
        raise InvalidValue(f"it is over the limit of {limit // 10**6:,} MB")
    if data.startswith(b"PK\3\4"):
        raise InvalidValue("it is a workbook or an archive; save the hashes as CSV or text")
    return read_hash_text(data.decode(errors="replace"))


def read_hash_text(text: str) -> list[Input]:
    return within_limit(_inputs(text))


def within_limit(inputs: Iterable[Input]) -> list[Input]:
    found = list(islice(inputs, settings.MAX_LOOKUP_HASHES + 1))
    if len(found) > settings.MAX_LOOKUP_HASHES:
        raise InvalidValue(
            f"it passes the limit of {settings.MAX_LOOKUP_HASHES:,} hashes; "
            "split it, or raise FILESEARCH_MAX_LOOKUP_HASHES"
        )
    return found


def _inputs(text: str) -> Iterator[Input]:
    is_first = True
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.strip()
        cells = [line] if kind_of_hash(line) else _cells(line)
        if not cells or line.startswith(("#", "sep=")):
            continue
        hashes = list(filter(_NEARLY.fullmatch, cells))
        if not hashes and not (is_first and _HEADING.search(line) and not _DIGITS.search(line)):
            yield Input(line, number)
        yield from (Input(cell, number) for cell in hashes)
        is_first = False


def _cells(line: str) -> list[str]:
    checksum = _CHECKSUM.fullmatch(line)
    # A file's name may have a hash in it, which is not one to look up.
    if checksum and not any(map(kind_of_hash, line.split()[1:] if checksum[1] else ())):
        return [checksum[1] or checksum[3]]
    return [cell[m.end() :] if (m := _LABEL.match(cell)) else cell for cell in _CELL.findall(line)]
